#include <cmath>

#include "import/onnx_writer.h"

namespace ocellus::test {
namespace {

using enum ErrorCode;

File smallNetwork() {
  return Onnx({kUnknown, 2, 1, 2})
      .floats("w", {1, 2, 1, 2}, {1, 2, 3, -4})
      .floats("b", {1}, {0.5})
      .list("shape", {0, -1})
      .node("Conv", {"x", "w", "b"}, {integers("pads", {0, 1, 0, 0})}, {"conv"})
      .node("Neg", {"conv"}, {}, {"negated"})
      .node("Reshape", {"negated", "shape"})
      .file();
}

TEST(OnnxImport, RunsANetworkWithAnOpenBatch) {
  EXPECT_EQ(loadBytes(smallNetwork())->model().inputs[0].shape, (Shape{kUnknown, 2, 1, 2}));
  EXPECT_TRUE(gives(smallNetwork(), counting({2, 2, 1, 2}), tensorOf({2, 2}, {7.5, 3.5, 15.5, -4.5})));
}

TEST(OnnxImport, ReturnsTheTensorsThatAreAskedFor) {
  EXPECT_TRUE(
      gives(smallNetwork(), counting({1, 2, 1, 2}), tensorOf({1, 1, 1, 2}, {-7.5, -3.5}), {.outputs = {"conv"}}));
  EXPECT_TRUE(loadFailsWith(smallNetwork(), InvalidInput, "'other'", {.outputs = {"other"}}));
}

TEST(OnnxImport, ReadsEveryEncodingOfAnInitializer) {
  const std::pair<int64_t, Message> encodings[] = {
      {kFloat, Message().real(4, 1).real(4, -2)},
      {kFloat16, Message().packed(5, {0x3c00, 0xc000})},
      {kFloat16, Message().string(9, {"\x00\x3c\x00\xc0", 4})},
  };
  for (const auto& [type, data] : encodings) {
    EXPECT_TRUE(gives(Onnx({2}).initializer("c", {2}, type, data).node("Add", {"x", "c"}).file(), counting({2}),
                      tensorOf({2}, {1, -1})));
  }
  EXPECT_TRUE(
      loadFailsWith(Onnx({2}).initializer("c", {2}, kFloat, Message().real(4, 1)).node("Add", {"x", "c"}).file(),
                    InvalidModel, "needs 8 bytes"));
}

TEST(OnnxImport, ReadsSparseInitializers) {
  const auto model = [](const Shape& indexShape, const Dims& indices) {
    const Message values = Message().string(8, "c").packed(1, {2}).number(2, kFloat).real(4, 5).real(4, 7);
    const Message positions = Message().packed(1, indexShape).number(2, kInt64).packed(7, indices);
    return Onnx({1})
        .inGraph(15, Message().nested(1, values).nested(2, positions).packed(3, {2, 2}))
        .node("Add", {"x", "c"})
        .file();
  };
  EXPECT_TRUE(gives(model({2}, {1, 2}), counting({1}), tensorOf({2, 2}, {0, 5, 7, 0})));
  EXPECT_TRUE(gives(model({2, 2}, {0, 1, 1, 1}), counting({1}), tensorOf({2, 2}, {0, 5, 0, 7})));
  EXPECT_TRUE(loadFailsWith(model({2}, {1, 4}), InvalidModel, "index 4"));
}

TEST(OnnxImport, FollowsTheOpset) {
  Onnx softmax = Onnx({1, 2, 2}).node("Softmax", {"x"}, {integer("axis", 1)});
  const Tensor zeros = Tensor::zeros(DType::Float32, {1, 2, 2});
  EXPECT_TRUE(gives(softmax.file(11), zeros, tensorOf({1, 2, 2}, {0.25, 0.25, 0.25, 0.25})));
  EXPECT_TRUE(gives(softmax.file(13), zeros, tensorOf({1, 2, 2}, {0.5, 0.5, 0.5, 0.5})));
  EXPECT_TRUE(loadFailsWith(softmax.file(6), Unsupported, "opset 6"));
}

TEST(OnnxImport, GemmScalesAndTransposes) {
  const File file = Onnx({2, 1})
                        .floats("w", {2, 2}, {1, 2, 3, 4})
                        .floats("c", {1}, {1})
                        .node("Gemm", {"x", "w", "c"},
                              {integer("transA", 1), integer("transB", 1), real("alpha", 2), real("beta", 10)})
                        .file();
  EXPECT_TRUE(gives(file, tensorOf({2, 1}, {1, 10}), tensorOf({1, 2}, {52, 96})));
}

TEST(OnnxImport, AGroupedTransposedConvolutionOnOneAxis) {
  const File file = Onnx({1, 2, 1})
                        .floats("w", {2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8})
                        .node("ConvTranspose", {"x", "w"}, {integer("group", 2)})
                        .file();
  EXPECT_TRUE(gives(file, tensorOf({1, 2, 1}, {1, 10}), tensorOf({1, 4, 2}, {1, 2, 3, 4, 50, 60, 70, 80})));
}

TEST(OnnxImport, LocalResponseAveragesOverChannels) {
  const File file = Onnx({1, 2, 1, 1}).node("LRN", {"x"}, {integer("size", 3), real("alpha", 3)}).file();
  EXPECT_TRUE(
      gives(file, tensorOf({1, 2, 1, 1}, {1, std::sqrt(14.0)}), tensorOf({1, 2, 1, 1}, {0.125, std::sqrt(14.0) / 8})));
}

TEST(OnnxImport, AnOldNearestResizeRoundsUpOnlyWhenItShrinks) {
  const File file = Onnx({1, 1, 2, 4}).floats("scales", {4}, {1, 1, 1.5, 0.6}).node("Resize", {"x", "scales"}).file(10);
  EXPECT_TRUE(gives(file, counting({1, 1, 2, 4}), tensorOf({1, 1, 3, 2}, {0, 2, 0, 2, 4, 6})));
}

TEST(OnnxImport, ABackwardSliceFromBeforeTheAxisKeepsTheFirstElement) {
  const File file = Onnx({kUnknown})
                        .list("start", {-5})
                        .list("end", {INT64_MIN})
                        .list("step", {-1})
                        .node("Slice", {"x", "start", "end", "", "step"})
                        .file();
  EXPECT_TRUE(gives(file, tensorOf({2}, {7, 8}), tensorOf({1}, {7})));
  EXPECT_TRUE(gives(file, counting({6}), tensorOf({2}, {1, 0})));
}

TEST(OnnxImport, ListsAllThatIsMissingAtOnce) {
  const File file = Onnx({2})
                        .node("Relu", {"x"}, {}, {"a"})
                        .node("First", {"a"}, {}, {"b"})
                        .node("Relu", {"b"}, {}, {"c"})
                        .node("First", {"c"}, {}, {"d"})
                        .node("Relu", {"d"}, {}, {"y"}, "my.domain")
                        .file();
  EXPECT_TRUE(loadFailsWith(file, Unsupported, "First (at 'b' and 1 more); my.domain.Relu (at 'y')"));
  // What an output does not depend on is not missed.
  EXPECT_TRUE(gives(file, tensorOf({2}, {-1, 1}), tensorOf({2}, {0, 1}), {.outputs = {"a"}}));
}

TEST(OnnxImport, ListsAttributesThatLieBehindAMissingOperator) {
  const File file = Onnx({2})
                        .node("First", {"x"}, {}, {"a"})
                        .node("Relu", {"a"}, {integer("novel", 1)}, {"b"})
                        .node("Softmax", {"b"}, {integer("axis", 3)}, {"c"})
                        .node("Gelu", {"c"}, {word("approximate", "cubic")})
                        .file();
  // The axis may be right for what First gives.
  EXPECT_TRUE(loadFailsWith(file, Unsupported,
                            "First (at 'a'); Relu with the attribute 'novel' (at 'b'); Gelu with approximate='cubic'"));
}

TEST(OnnxImport, RefusesWhatItWouldOtherwiseIgnore) {
  const std::pair<File, const char*> cases[] = {
      {Onnx({2}).node("Relu", {"x"}, {integer("novel", 1)}).file(), "Relu with the attribute 'novel'"},
      {Onnx({2}).list("pads", {1, 1}).node("Pad", {"x", "pads"}, {word("mode", "fold")}).file(), "mode='fold'"},
      {Onnx({1}, kString).node("Identity", {"x"}).file(), "string"},
      {Onnx({2}).node("Binarizer", {"x"}, {}, {"y"}, "ai.onnx.ml").file(1, "ai.onnx.ml"), "ai.onnx.ml.Binarizer"},
  };
  for (const auto& [file, words] : cases) EXPECT_TRUE(loadFailsWith(file, Unsupported, words)) << words;
}

TEST(OnnxImport, RejectsAGraphThatMakesNoSense) {
  EXPECT_TRUE(loadFailsWith(Onnx({2}).node("Relu", {"later"}).file(), InvalidModel, "'later' is read before"));
  EXPECT_TRUE(
      loadFailsWith(Onnx({2}).node("Relu", {"x"}).node("Neg", {"x"}).file(), InvalidModel, "already has a value"));
  EXPECT_TRUE(loadFailsWith(Onnx({2}).node("Relu", {"x"}).file(1, "ai.onnx.ml"), InvalidModel, "no standard opset"));
}

TEST(OnnxImport, SurvivesDamage) {
  File fieldZero = smallNetwork();
  fieldZero.insert(fieldZero.end(), {0, 0});
  EXPECT_TRUE(loadFailsWith(fieldZero, InvalidModel, "damaged"));
  expectCutOffCopiesToBeRefused(smallNetwork());
  expectCorruptCopiesToBeHandled(smallNetwork());
}

}  // namespace
}  // namespace ocellus::test
