#include <cmath>

#include "import/onnx_writer.h"

namespace ocellus::test {
namespace {

using enum ErrorCode;

Message words(const char* name, const Names& values) {
  Message attribute = Message().string(1, name);
  for (const std::string& value : values) attribute.string(9, value);
  return attribute;
}

File twoWayRnn(const Names& activations, int64_t hiddenSize = 1) {
  return Onnx({1, kUnknown, 1})
      .floats("w", {2, 1, 1}, {1, 1})
      .floats("r", {2, 1, 1}, {2, 1})
      .floats("b", {2, 2}, {0, 0, 3, -4})
      .node("RNN", {"x", "w", "r", "b"},
            {word("direction", "bidirectional"), integer("layout", 1), integer("hidden_size", hiddenSize),
             words("activations", activations), real("activation_alpha", 0.5)})
      .file(14);
}

TEST(OnnxNeural, ARecurrentLayerHasActivationsForEachDirection) {
  EXPECT_TRUE(
      gives(twoWayRnn({"Relu", "LeakyRelu"}), tensorOf({1, 2, 1}, {3, -1}), tensorOf({1, 2, 2, 1}, {3, 1, 5, -1})));
  EXPECT_TRUE(loadFailsWith(twoWayRnn({"Relu", "Novel"}), Unsupported, "the activation 'Novel'"));
  EXPECT_TRUE(loadFailsWith(twoWayRnn({"Relu"}), InvalidModel, "1 activations, not 2"));
  EXPECT_TRUE(loadFailsWith(twoWayRnn({"Relu", "Relu"}, 2), InvalidModel, "the recurrent weight"));
  expectCorruptCopiesToBeHandled(twoWayRnn({"Relu", "Tanh"}));
}

TEST(OnnxNeural, UnpoolingRestoresASizeThatThePoolRoundedDown) {
  const std::vector<Message> window{integers("kernel_shape", {2}), integers("strides", {2})};
  const File file = Onnx({1, 2, kUnknown})
                        .node("MaxPool", {"x"}, window, {"maxima", "indices"})
                        .node("Shape", {"x"}, {}, {"shape"})
                        .node("MaxUnpool", {"maxima", "indices", "shape"}, window)
                        .file();
  EXPECT_TRUE(gives(file, tensorOf({1, 2, 3}, {1, 2, 9, 4, 3, 9}), tensorOf({1, 2, 3}, {0, 2, 0, 4, 0, 0})));
  const File ambiguous = Onnx({1, 1, 1})
                             .initializer("indices", {1, 1, 1}, kInt64, Message().packed(7, {1}))
                             .list("shape", {1, 1, 3})
                             .node("MaxUnpool", {"x", "indices", "shape"}, window)
                             .file();
  EXPECT_TRUE(loadFailsWith(ambiguous, Unsupported, "output_shape"));
}

TEST(OnnxNeural, SuppressionGivesAsManyRowsAsBoxesSurvive) {
  const File file = Onnx({1, 1, 3})
                        .floats("boxes", {1, 3, 4}, {0, 0, 2, 2, 0, 0, 2, 1, 5, 5, 6, 6})
                        .list("limit", {INT64_MAX})
                        .floats("threshold", {1}, {0.25})
                        .node("NonMaxSuppression", {"boxes", "x", "limit", "threshold", "threshold"})
                        .file();
  EXPECT_TRUE(gives(file, tensorOf({1, 1, 3}, {1, 2, 3}), tensorOf({2, 3}, {0, 0, 2, 0, 0, 1}, DType::Int64)));
  EXPECT_TRUE(gives(file, tensorOf({1, 1, 3}, {0, 0, 0}), tensorOf({0, 3}, {}, DType::Int64)));
}

TEST(OnnxNeural, ResizesWithAFilterAndBeyondARegion) {
  const File smoothed = Onnx({4})
                            .list("sizes", {2})
                            .node("Resize", {"x", "", "", "sizes"},
                                  {word("mode", "linear"), integer("antialias", 1), integer("exclude_outside", 1)})
                            .file(19);
  EXPECT_TRUE(gives(smoothed, tensorOf({4}, {7, 0, 14, 0}), tensorOf({2}, {5, 6})));
  const File cropped = Onnx({3})
                           .floats("region", {2}, {0.25, 1.25})
                           .list("sizes", {3})
                           .node("Resize", {"x", "region", "", "sizes"},
                                 {word("mode", "linear"), word("coordinate_transformation_mode", "tf_crop_and_resize"),
                                  real("extrapolation_value", -1)})
                           .file(19);
  EXPECT_TRUE(gives(cropped, counting({3}), tensorOf({3}, {0.5, 1.5, -1})));
  expectCorruptCopiesToBeHandled(cropped);
}

TEST(OnnxNeural, ADeformableConvolutionReadsBetweenPixels) {
  const File file = Onnx({1, 1, 2, 2})
                        .floats("w", {1, 1, 1, 2}, {1, 10})
                        .floats("offsets", {1, 4, 2, 1}, {0.5, 0, 0, 0, 0, 0, 0, 0.5})
                        .node("DeformConv", {"x", "w", "offsets"})
                        .file(19);
  EXPECT_TRUE(gives(file, counting({1, 1, 2, 2}), tensorOf({1, 1, 2, 1}, {11, 17})));
  expectCorruptCopiesToBeHandled(file);
}

TEST(OnnxNeural, ACausalConvolutionTakesChunksOfAnyLength) {
  const File file = Onnx({1, 1, kUnknown})
                        .floats("w", {1, 1, 2}, {10, 1})
                        .floats("past", {1, 1, 2}, {1, 2})
                        .node("CausalConvWithState", {"x", "w", "", "past"}, {integer("dilation", 2)}, {"out", "state"})
                        .node("Concat", {"out", "state"}, {integer("axis", 2)})
                        .file(29);
  EXPECT_TRUE(gives(file, tensorOf({1, 1, 1}, {3}), tensorOf({1, 1, 3}, {13, 2, 3})));
  EXPECT_TRUE(gives(file, tensorOf({1, 1, 0}, {}), tensorOf({1, 1, 2}, {1, 2})));
}

TEST(OnnxNeural, AShortTimeTransformWithAHannWindow) {
  const File file = Onnx({1, kUnknown, 1})
                        .list("size", {4})
                        .list("step", {2})
                        .node("HannWindow", {"size"}, {}, {"window"})
                        .node("STFT", {"x", "step", "window"})
                        .file(17);
  EXPECT_TRUE(gives(file, counting({1, 7, 1}), tensorOf({1, 2, 3, 2}, {4, 0, -2, 1, 0, 0, 8, 0, -4, 1, 0, 0})));
}

TEST(OnnxNeural, GroupNormalizationScalesGroupsOrChannelsByOpset) {
  const auto model = [](const std::vector<double>& scales, int64_t opset) {
    return Onnx({1, 4})
        .floats("s", {std::ssize(scales)}, scales)
        .node("GroupNormalization", {"x", "s", "s"}, {integer("num_groups", 2), real("epsilon", 0)})
        .file(opset);
  };
  EXPECT_TRUE(gives(model({1, 3}, 18), counting({1, 4}), tensorOf({1, 4}, {0, 2, 0, 6})));
  EXPECT_TRUE(gives(model({1, 2, 3, 4}, 21), counting({1, 4}), tensorOf({1, 4}, {0, 4, 0, 8})));
}

TEST(OnnxNeural, AMeanLossIsWeightedAndLeavesOutIgnoredLabels) {
  const File file = Onnx({3, 2})
                        .list("labels", {1, -100, 0})
                        .floats("weights", {2}, {1, 3})
                        .node("NegativeLogLikelihoodLoss", {"x", "labels", "weights"}, {integer("ignore_index", -100)})
                        .file();
  EXPECT_TRUE(gives(file, tensorOf({3, 2}, {0, -1, -INFINITY, 0, -5, 0}), tensorOf({}, {2})));
}

}  // namespace
}  // namespace ocellus::test
