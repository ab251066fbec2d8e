#include <cmath>
#include <protozero/pbf_writer.hpp>

#include "import/files.h"

namespace ocellus::test {
namespace {

using enum ErrorCode;
using Names = std::vector<std::string>;

constexpr int64_t kFloat = 1, kInt64 = 7, kString = 8, kFloat16 = 10;

/// A protobuf message. The field numbers below are those of onnx.proto.
struct Message {
  Message& number(uint32_t field, int64_t value) {
    protozero::pbf_writer(bytes).add_int64(field, value);
    return *this;
  }
  Message& real(uint32_t field, float value) {
    protozero::pbf_writer(bytes).add_float(field, value);
    return *this;
  }
  Message& string(uint32_t field, const std::string& value) {
    protozero::pbf_writer(bytes).add_string(field, value);
    return *this;
  }
  Message& nested(uint32_t field, const Message& value) { return string(field, value.bytes); }
  Message& packed(uint32_t field, const Dims& values) {
    protozero::pbf_writer(bytes).add_packed_int64(field, values.begin(), values.end());
    return *this;
  }

  std::string bytes;
};

Message integers(const char* name, const Dims& values) { return Message().string(1, name).packed(8, values); }
Message integer(const char* name, int64_t value) { return Message().string(1, name).number(3, value); }
Message real(const char* name, float value) { return Message().string(1, name).real(2, value); }
Message word(const char* name, const char* value) { return Message().string(1, name).string(4, value); }

/// A model from the input "x" to the output "y".
class Onnx {
 public:
  explicit Onnx(const Shape& shape, int64_t elementType = kFloat) {
    Message dimensions;
    for (const int64_t size : shape)
      dimensions.nested(1, size == kUnknown ? Message().string(2, "n") : Message().number(1, size));
    const Message type = Message().nested(1, Message().number(1, elementType).nested(2, dimensions));
    graph_.nested(11, Message().string(1, "x").nested(2, type)).nested(12, Message().string(1, "y"));
  }

  Onnx& initializer(const char* name, const Shape& shape, int64_t type, Message data) {
    graph_.nested(5, data.string(8, name).packed(1, shape).number(2, type));
    return *this;
  }
  Onnx& floats(const char* name, const Shape& shape, const std::vector<double>& values) {
    const Tensor tensor = tensorOf(shape, values);
    return initializer(name, shape, kFloat,
                       Message().string(9, {reinterpret_cast<const char*>(tensor.data()), tensor.byteSize()}));
  }
  Onnx& list(const char* name, const Dims& values) {
    return initializer(name, {std::ssize(values)}, kInt64, Message().packed(7, values));
  }

  Onnx& node(const char* type, const Names& inputs, const std::vector<Message>& attributes = {},
             const Names& outputs = {"y"}, const char* domain = "") {
    Message node = Message().string(4, type).string(7, domain);
    for (const std::string& name : inputs) node.string(1, name);
    for (const std::string& name : outputs) node.string(2, name);
    for (const Message& attribute : attributes) node.nested(5, attribute);
    graph_.nested(1, node);
    return *this;
  }

  File file(int64_t opset = 13, const char* domain = "") const {
    const Message model =
        Message().number(1, 8).nested(7, graph_).nested(8, Message().string(1, domain).number(2, opset));
    return {model.bytes.begin(), model.bytes.end()};
  }

 private:
  Message graph_;
};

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
  EXPECT_TRUE(
      loadFailsWith(Onnx({2}).initializer("c", {2}, kFloat, Message().number(14, 1)).node("Add", {"x", "c"}).file(),
                    Unsupported, "external"));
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

TEST(OnnxImport, RefusesWhatItWouldOtherwiseIgnore) {
  const std::pair<File, const char*> cases[] = {
      {Onnx({2}).node("Relu", {"x"}, {integer("novel", 1)}).file(), "Relu with the attribute 'novel'"},
      {Onnx({2}).list("pads", {1, 1}).node("Pad", {"x", "pads"}, {word("mode", "wrap")}).file(), "mode='wrap'"},
      {Onnx({2}).node("Dropout", {"x"}, {}, {"kept", "y"}).file(), "a further output of Dropout"},
      {Onnx({1}, kInt64).node("Unsqueeze", {"x", "x"}).file(), "axes computed at run time"},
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
