// The composites, against values worked out by hand.
#include <cmath>

#include "ops/math_composites.h"
#include "ops/reference_fixture.h"
#include "ops/shape_composites.h"

namespace ocellus::test {
namespace {

using namespace ops;
using Composites = ReferenceFixture;

TEST_F(Composites, Arithmetic) {
  const ValueId x = given({3}, {-4, 1, 2});
  EXPECT_TRUE(is(applyToAll(b, Function::Subtract, {x, b.scalar(1), b.scalar(2)}), {3}, {-7, -2, -1}));
  EXPECT_TRUE(is(reciprocal(b, x), {3}, {-0.25, 1, 0.5}));
  EXPECT_TRUE(is(affine(b, x, 2, 1), {3}, {-7, 3, 5}));
  EXPECT_TRUE(is(hardSigmoid(b, x, 0.25, 0.625), {3}, {0, 0.875, 1}));
  EXPECT_TRUE(is(elu(b, x, 2), {3}, {2 * std::expm1(-4.0), 1, 2}));
  EXPECT_TRUE(is(sumOfSquares(b, x, {0}, false), {}, {21}));
  EXPECT_TRUE(
      is(logSoftmax(b, given({3}, {1000, 1000, 0}), 0), {3}, {-std::log(2.0), -std::log(2.0), -1000 - std::log(2.0)}));
}

TEST_F(Composites, Normalizations) {
  const ValueId x = given({2, 2}, {1, 7, 2, 2});
  const ValueId scale = given({2}, {2, 3});
  EXPECT_TRUE(is(scaleChannels(b, x, 0, scale, kNone), {2, 2}, {2, 14, 6, 6}));
  EXPECT_TRUE(is(batchNorm(b, x, 1, scale, given({2}, {10, 20}), given({2}, {1, 2}), given({2}, {15, 3}), 1), {2, 2},
                 {10, 27.5, 10.5, 20}));
  EXPECT_TRUE(is(standardize(b, x, {1}, 7), {2, 2}, {-0.75, 0.75, 0, 0}));
  EXPECT_TRUE(is(standardize(b, x, {1}, 0, false), {2, 2}, {0.2, 1.4, 1, 1}));
}

TEST_F(Composites, LocalResponse) {
  const ValueId x = given({1, 3, 1}, {1, 2, 3});
  EXPECT_TRUE(is(normalizeLocally(b, x, 1, {3, 3, 1, 2}), {1, 3, 1}, {1.0 / 7, 2.0 / 16, 3.0 / 15}));
  EXPECT_TRUE(is(normalizeLocally(b, x, 1, {2, 2, 0.5, 0}), {1, 3, 1}, {1 / std::sqrt(5.0), 2 / std::sqrt(13.0), 1}));
}

TEST_F(Composites, LayoutsAndFlattening) {
  const ValueId last = toChannelsLast(b, counted({1, 2, 1, 3}));
  EXPECT_TRUE(is(last, {1, 1, 3, 2}, {0, 3, 1, 4, 2, 5}));
  EXPECT_TRUE(is(toChannelsFirst(b, last), {1, 2, 1, 3}, {0, 1, 2, 3, 4, 5}));
  EXPECT_TRUE(is(swapLastAxes(b, counted({1, 2, 2})), {1, 2, 2}, {0, 2, 1, 3}));
  EXPECT_EQ(b.shape(flatten(b, open({2, 3, 4}), 2)), (Shape{6, 4}));
  EXPECT_EQ(b.shape(flatten(b, open({2, 3}), 0)), (Shape{1, 6}));
  EXPECT_EQ(unitAxes(b, last), (Dims{0, 1}));
  EXPECT_THROW(unitAxes(b, open({1, kUnknown})), NotYetKnown);
}

TEST_F(Composites, StackingAndSplitting) {
  EXPECT_TRUE(is(stack(b, {counted({2}), given({2}, {8, 9})}, -1), {2, 2}, {0, 8, 1, 9}));
  EXPECT_TRUE(is(unstack(b, counted({2, 3}), 1, 3)[2], {2}, {2, 5}));
  const int64_t lengths[] = {1, -1, 2};
  const Values parts = split(b, counted({5}), 0, lengths);
  EXPECT_TRUE(is(parts[0], {1}, {0}));
  EXPECT_TRUE(is(parts[1], {2}, {1, 2}));
  EXPECT_TRUE(is(parts[2], {2}, {3, 4}));
  EXPECT_TRUE(is(splitEvenly(b, counted({5}), 0, 2)[1], {2}, {3, 4}));
  EXPECT_TRUE(
      failsWith(ErrorCode::InvalidModel, "differ", [&] { split(b, counted({5}), 0, std::span(lengths).first(1)); }));
}

TEST_F(Composites, TensorFlowSlices) {
  const ValueId x = counted({2, 3});
  const auto strided = [&](const Dims& begin, const Dims& end, const Dims& steps, const SliceMasks& masks) {
    return stridedSlice(b, x, b.list(begin), b.list(end), b.list(steps), masks);
  };
  EXPECT_TRUE(is(sliceBySize(b, x, b.list({1, 1}), b.list({1, -1})), {1, 2}, {4, 5}));
  // x[:, ::-1], x[-1], and x[None, ..., 1].
  EXPECT_TRUE(is(strided({1, 0}, {1, 0}, {1, -1}, {.begin = 3, .end = 3}), {2, 3}, {2, 1, 0, 5, 4, 3}));
  EXPECT_TRUE(is(strided({-1}, {0}, {1}, {.shrink = 1}), {3}, {3, 4, 5}));
  EXPECT_TRUE(is(strided({0, 0, 1}, {0, 0, 2}, {1, 1, 1}, {.ellipsis = 2, .newAxis = 1, .shrink = 4}), {1, 2}, {1, 4}));
  EXPECT_TRUE(
      is(padByPairs(b, given({1, 1}, {5}), b.list({1, 0, 0, 1}), PadMode::Constant, kNone), {2, 2}, {0, 0, 5, 0}));
}

TEST_F(Composites, Blocks) {
  const ValueId x = counted({1, 1, 2, 4});
  EXPECT_TRUE(is(depthToSpace(b, x, 2, BlockOrder::DepthLast), {1, 2, 4, 1}, {0, 1, 4, 5, 2, 3, 6, 7}));
  EXPECT_TRUE(
      is(depthToSpace(b, counted({1, 1, 1, 8}), 2, BlockOrder::DepthFirst), {1, 2, 2, 2}, {0, 4, 1, 5, 2, 6, 3, 7}));
  EXPECT_TRUE(is(spaceToDepth(b, counted({1, 2, 4, 1}), 2), {1, 1, 2, 4}, {0, 1, 4, 5, 2, 3, 6, 7}));
}

TEST_F(Composites, SizesThatWereOpenAreWorkedOutForEachShape) {
  graph.outputs = splitEvenly(b, flatten(b, open({kUnknown, kUnknown, 2}), 1), 1, 2);
  const auto session = sessionOf(graph, referenceOptions());
  EXPECT_TRUE(isClose(runOn(*session, {counting({1, 3, 2})})[1], tensorOf({1, 3}, {3, 4, 5})));
  EXPECT_TRUE(isClose(runOn(*session, {counting({2, 1, 2})})[1], tensorOf({2, 1}, {1, 3})));
}

}  // namespace
}  // namespace ocellus::test
