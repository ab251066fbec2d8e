#include "import/onnx_writer.h"

namespace ocellus::test {
namespace {

using enum ErrorCode;

constexpr const char* kMicrosoft = "com.microsoft";

/// The queries are zeros, so each result is the mean of the values that its query sees.
Onnx withZeroQueries(const Shape& shape) {
  Onnx model(shape);
  model.node("Sub", {"x", "x"}, {}, {"zeros"});
  return model;
}

File causalAttention(const char* output, const std::vector<Message>& more = {}) {
  std::vector<Message> attributes{integer("is_causal", 1), integer("q_num_heads", 1), integer("kv_num_heads", 1)};
  attributes.insert(attributes.end(), more.begin(), more.end());
  return withZeroQueries({1, kUnknown, 1})
      .floats("past", {1, 1, 1, 1}, {2})
      .node("Attention", {"zeros", "x", "x", "", "past", "past"}, attributes, {"means", "keys", "values", "scores"})
      .node("Identity", {output})
      .file(25);
}

TEST(OnnxAttention, ACausalMaskStartsAfterThePast) {
  const Tensor x = tensorOf({1, 2, 1}, {10, 30});
  EXPECT_TRUE(gives(causalAttention("means"), x, tensorOf({1, 2, 1}, {6, 14})));
  EXPECT_TRUE(gives(causalAttention("keys"), x, tensorOf({1, 1, 3, 1}, {2, 10, 30})));
  EXPECT_TRUE(gives(causalAttention("scores", {integer("qk_matmul_output_mode", 3), integer("left_window_size", 1)}), x,
                    tensorOf({1, 1, 2, 3}, {0.5, 0.5, 0, 0, 0.5, 0.5})));
  EXPECT_TRUE(loadFailsWith(causalAttention("scores", {integer("qk_matmul_output_mode", 4)}), Unsupported, "mode=4"));
  expectCorruptCopiesToBeHandled(causalAttention("scores", {integer("qk_matmul_output_mode", 3)}));
}

File groupedAttention(int64_t lastPosition, const char* output, const Message& attribute = real("scale", 1)) {
  return withZeroQueries({1, 1, 1})
      .floats("cache", {1, 1, 3, 1}, {2, 77, 99})
      .list("last", {lastPosition})
      .list("total", {2})
      .node("Concat", {"zeros", "zeros"}, {integer("axis", 2)}, {"queries"})
      .node("GroupQueryAttention", {"queries", "x", "x", "cache", "cache", "last", "total"},
            {integer("num_heads", 2), integer("kv_num_heads", 1), attribute}, {"means", "keys", "values"}, kMicrosoft)
      .node("Identity", {output})
      .file();
}

TEST(OnnxAttention, GroupedAttentionWritesIntoACacheWithRoomToSpare) {
  const Tensor x = tensorOf({1, 1, 1}, {10});
  EXPECT_TRUE(gives(groupedAttention(1, "means"), x, tensorOf({1, 1, 2}, {6, 6})));
  EXPECT_TRUE(gives(groupedAttention(1, "values"), x, tensorOf({1, 1, 3, 1}, {2, 10, 99})));
  EXPECT_TRUE(failsWith(InvalidInput, "index 3", [&] { runOn(*loadBytes(groupedAttention(3, "means")), {x}); }));
  EXPECT_TRUE(loadFailsWith(groupedAttention(1, "means", integer("smooth_softmax", 1)), Unsupported, "smooth_softmax"));
  expectCorruptCopiesToBeHandled(groupedAttention(1, "means"));
}

TEST(OnnxAttention, AVectorMaskHasEndsAndThenPerhapsStarts) {
  const auto masked = [](const Dims& bounds) {
    return withZeroQueries({kUnknown, 3, 1})
        .list("mask", bounds)
        .node("MultiHeadAttention", {"zeros", "x", "x", "", "mask"}, {integer("num_heads", 1)}, {"y"}, kMicrosoft)
        .file();
  };
  const Tensor x = tensorOf({1, 3, 1}, {2, 10, 30});
  EXPECT_TRUE(gives(masked({2}), x, tensorOf({1, 3, 1}, {6, 6, 6})));
  EXPECT_TRUE(gives(masked({3, 1}), x, tensorOf({1, 3, 1}, {20, 20, 20})));
  expectCorruptCopiesToBeHandled(masked({3, 1}));
}

TEST(OnnxAttention, LinearAttentionCarriesItsState) {
  const File file =
      Onnx({1, kUnknown, 1})
          .floats("past", {1, 1, 1, 1}, {5})
          .node("LinearAttention", {"x", "x", "x", "past"},
                {word("update_rule", "linear"), integer("q_num_heads", 1), integer("kv_num_heads", 1)}, {"y", "state"})
          .file(27);
  EXPECT_TRUE(gives(file, tensorOf({1, 2, 1}, {1, 2}), tensorOf({1, 2, 1}, {6, 20})));
  expectCorruptCopiesToBeHandled(file);
}

TEST(OnnxAttention, ALayerNormGivesItsStatistics) {
  const auto giving = [](const Names& outputs) {
    return Onnx({1, 2})
        .floats("scale", {2}, {5, 10})
        .node("LayerNormalization", {"x", "scale"}, {real("epsilon", 16)}, outputs)
        .file(17);
  };
  const Tensor x = tensorOf({1, 2}, {1, 7});
  EXPECT_TRUE(gives(giving({"y"}), x, tensorOf({1, 2}, {-3, 6})));
  EXPECT_TRUE(gives(giving({"", "y"}), x, tensorOf({1, 1}, {4})));
  EXPECT_TRUE(gives(giving({"", "", "y"}), x, tensorOf({1, 1}, {0.2})));
}

}  // namespace
}  // namespace ocellus::test
