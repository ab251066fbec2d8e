// Layer norm, attention and rotary embedding: known results, and the kernels against the reference code.
#include "ops/attention.h"

#include <cmath>
#include <limits>

#include "ops/layer_norm.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/reference_fixture.h"
#include "ops/rotary.h"
#include "ops/view.h"
#include "support/differential.h"

namespace ocellus::test {
namespace {

using namespace ops;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

class TransformerPrimitives : public ReferenceFixture {
 protected:
  /// Three equal scores for each of `queries` queries, so that a result is the mean of the values seen.
  ValueId meansOfSeen(int64_t queries, const AttentionOptions& options) {
    return attention(b, b.constant(Tensor::zeros(DType::Float32, {1, 1, queries, 1})), counted({1, 1, 3, 1}),
                     given({1, 1, 3, 1}, {2, 10, 30}), options);
  }
};

TEST_F(TransformerPrimitives, LayerNormAndRmsNorm) {
  const ValueId x = given({2, 2}, {1, 7, -3, 3});
  EXPECT_TRUE(is(layerNorm(b, x, -1, given({2}, {2, 3}), given({2}, {10, 20}), 16), {2, 2}, {8.8, 21.8, 8.8, 21.8}));
  EXPECT_TRUE(is(layerNorm(b, x, 0, kNone, kNone, 8, false), {2, 2}, {0.2, 1.4, -0.6, 0.6}));
}

TEST_F(TransformerPrimitives, AttentionWeighsValuesByScaledAndCappedProducts) {
  const ValueId query = given({1, 1, 1, 4}, {2, 0, 0, 0});
  const ValueId key = given({1, 1, 2, 4}, {0, 1, 1, 1, std::log(3), 1, 1, 1});
  const ValueId value = given({1, 1, 2, 1}, {0, 1});
  EXPECT_TRUE(is(attention(b, query, key, value, {}), {1, 1, 1, 1}, {0.75}));
  EXPECT_TRUE(is(attention(b, query, key, value, {.scale = 1}), {1, 1, 1, 1}, {0.9}));
  EXPECT_TRUE(is(attention(b, query, key, value, {.scale = 100, .cap = std::log(4)}), {1, 1, 1, 1}, {0.8}));
}

TEST_F(TransformerPrimitives, AttentionSeesOnlyItsWindow) {
  EXPECT_TRUE(is(meansOfSeen(3, {.after = 0}), {1, 1, 3, 1}, {2, 6, 14}));
  EXPECT_TRUE(is(meansOfSeen(2, {.before = 1, .after = 0, .firstPositions = b.list({1})}), {1, 1, 2, 1}, {6, 20}));
  EXPECT_TRUE(is(meansOfSeen(2, {.after = 0, .firstPositions = b.list({-1})}), {1, 1, 2, 1}, {0, 2}));
  EXPECT_TRUE(is(meansOfSeen(1, {.keyCounts = b.list({2})}), {1, 1, 1, 1}, {6}));
  EXPECT_TRUE(is(meansOfSeen(1, {.after = INT64_MAX, .firstPositions = b.list({INT64_MAX}), .keyCounts = b.list({99})}),
                 {1, 1, 1, 1}, {14}));
  EXPECT_TRUE(is(meansOfSeen(2, {.mask = given({2, 3}, {1, 0, 1, 0, 0, 0}, DType::Bool)}), {1, 1, 2, 1}, {16, 0}));
}

TEST_F(TransformerPrimitives, AttentionRefusesSizesThatDisagree) {
  const auto fails = [&](const Shape& key, ValueId mask, std::string_view words) {
    return failsWith(ErrorCode::InvalidModel, words,
                     [&] { attention(b, open({1, 4, 3, 8}), open(key), open(key), {.mask = mask}); });
  };
  EXPECT_TRUE(fails({1, 3, 5, 8}, kNone, "cannot share"));
  EXPECT_TRUE(fails({1, 2, 5, 7}, kNone, "depths"));
  EXPECT_TRUE(fails({1, 2, 5, 8}, open({2, 1, 3, 5}), "does not broadcast"));
}

TEST_F(TransformerPrimitives, RotationPairsHalvesOrNeighbours) {
  const ValueId x = given({1, 5}, {1, 2, 3, 4, 5});
  const ValueId cosines = given({2}, {0, -1});
  const ValueId sines = given({2}, {1, 0});
  EXPECT_TRUE(is(rotate(b, x, cosines, sines, RotaryPairs::Halves), {1, 5}, {-3, -2, 1, -4, 5}));
  EXPECT_TRUE(is(rotate(b, x, cosines, sines, RotaryPairs::Neighbours), {1, 5}, {-2, 1, -3, -4, 5}));
}

TEST(TransformerKernels, LayerNorm) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const Shape shape{random.between(1, 90), random.between(1, 4), random.between(2, 70)};
    const size_t axis = random.between(1, 2);
    const Shape normalized = shape.slice(axis, 3);
    const Tensors inputs{random.tensor(shape, 3), random.tensor(normalized), random.tensor(normalized)};
    const Kernels kernels = expectSameAsReference(inputs, [&](Builder& b, const Values& in) {
      return Values{layerNorm(b, in[0], static_cast<int64_t>(axis), seed % 2 == 0 ? in[1] : kNone,
                              seed % 3 == 0 ? in[2] : kNone, 1e-3, seed % 5 != 0)};
    });
    EXPECT_EQ(kernels, Kernels{"layer_norm"});
  }
}

TEST(TransformerKernels, LayerNormKeepsSmallDifferencesBetweenLargeValues) {
  const Tensor x = Random(1).tensor({3, 256});
  for (size_t i = 0; i < x.count(); ++i) x.floats()[i] += 800;
  expectSameAsReference(
      {x}, [](Builder& b, const Values& in) { return Values{standardize(b, in[0], {1}, 1e-5)}; }, 1e-3);
}

TEST(TransformerKernels, AttentionReadsAnyLayoutInPlace) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const bool isLong = seed % 15 == 0;
    const int64_t batch = isLong ? 1 : random.between(1, 2);
    const int64_t keyHeads = isLong ? 1 : random.between(1, 2);
    const int64_t heads = keyHeads * (isLong ? 1 : random.between(1, 3));
    const int64_t queries = random.coin() ? random.between(1, 3) : random.between(4, 30);
    const int64_t keys = isLong ? random.between(260, 300) : random.between(1, 30);
    const int64_t depth = isLong ? 28 : random.pick({1, 4, 7, 12});
    const int64_t valueDepth = random.pick({2, 4, 11, isLong ? 8 : 36});
    const std::array<Shape, 3> shapes{
        {{batch, heads, queries, depth}, {batch, keyHeads, keys, depth}, {batch, keyHeads, keys, valueDepth}}};
    std::array<Dims, 3> orders;
    Tensors inputs;
    for (size_t i = 0; i < 3; ++i) {
      orders[i] = random.pick<Dims>({{0, 1, 2, 3}, {0, 2, 1, 3}, {0, 2, 1, 3}, {2, 0, 1, 3}, {0, 1, 3, 2}});
      inputs.push_back(random.tensor(shapes[i].permuted(orders[i]), 2));
    }
    inputs.push_back(random.tensor(random.pick<Shape>({{keys}, {batch, 1, queries, keys}, {heads, queries, 1}}), 3));
    const auto numbers = [&](int64_t low, int64_t high) {
      return Tensor::list(Dims{random.between(low, high), random.between(low, high)}.slice(0, batch));
    };
    inputs.push_back(numbers(-2, keys));
    inputs.push_back(numbers(0, keys + 2));

    const Kernels kernels = expectSameAsReference(inputs, [&](Builder& b, const Values& in) {
      const AttentionOptions options{random.pick({0.0, 0.7}),          random.pick({0.0, 0.0, 1.5}),
                                     random.pick({kNone, in[3]}),      random.pick<int64_t>({-1, -1, 0, 13}),
                                     random.pick<int64_t>({-1, 0, 3}), random.pick({kNone, in[4]}),
                                     random.pick({kNone, in[5]})};
      const auto arranged = [&](size_t i) { return transpose(b, in[i], inverse(orders[i])); };
      return Values{joinHeads(b, attention(b, arranged(0), arranged(1), arranged(2), options))};
    });
    EXPECT_EQ(kernels, Kernels{"attention"});
  }
}

TEST(TransformerKernels, AttentionAgreesOnUndefinedRows) {
  for (const ZeroRows zeroRows : {ZeroRows::None, ZeroRows::FullyMasked, ZeroRows::AllUndefined}) {
    for (const int64_t depth : {3, 4}) {
      const Tensors inputs{Random(1).tensor({1, 1, 3, depth}), Random(2).tensor({1, 1, 2, depth}),
                           tensorOf({3, 2}, {-kInfinity, -kInfinity, kInfinity, 0, kNan, -kInfinity})};
      expectSameAsReference(inputs, [&](Builder& b, const Values& in) {
        return Values{attention(b, in[0], in[1], in[1], {.mask = in[2], .zeroRows = zeroRows})};
      });
    }
  }
}

TEST(TransformerKernels, AttentionToNoKeysGivesZeros) {
  expectSameAsReference({Random(1).tensor({1, 2, 5, 4}), Random(2).tensor({1, 2, 0, 4})},
                        [](Builder& b, const Values& in) { return Values{attention(b, in[0], in[1], in[1], {})}; });
}

}  // namespace
}  // namespace ocellus::test
