// Gathers, scatters and searches, against values worked out by hand.
#include "ops/indexing.h"

#include <cmath>

#include "ops/index_composites.h"
#include "ops/reference_fixture.h"
#include "ops/search.h"
#include "ops/shape_composites.h"

namespace ocellus::test {
namespace {

using namespace ops;
using enum DType;
using enum ErrorCode;
using Positions = ReferenceFixture;

TEST_F(Positions, Gathers) {
  const ValueId x = counted({2, 2, 3});
  EXPECT_TRUE(is(gather(b, x, given({2, 1}, {2, 0}, Int32), 2, 1), {2, 2, 1}, {2, 5, 6, 9}));
  EXPECT_TRUE(is(gatherNd(b, x, given({2, 2}, {1, 0, 0, -1}, Int64)), {2, 3}, {6, 7, 8, 3, 4, 5}));
  EXPECT_TRUE(is(gatherNd(b, x, given({2, 2}, {1, 0, 0, -1}, Int64), 1), {2}, {3, 8}));
  EXPECT_TRUE(is(gatherElements(b, x, given({2, 1, 2}, {1, 0, -1, 1}, Int64), 1), {2, 1, 2}, {3, 1, 9, 10}));
  EXPECT_TRUE(failsWith(InvalidInput, "index -4", [&] { gatherElements(b, x, given({1, 1, 1}, {-4}, Int8), 2); }));
  EXPECT_TRUE(failsWith(InvalidModel, "does not fit", [&] { gatherElements(b, x, open({3, 1, 1}, Int64), 2); }));
  EXPECT_TRUE(failsWith(InvalidModel, "batch", [&] { gather(b, x, open({3, 1}, Int64), 2, 1); }));
  EXPECT_TRUE(failsWith(InvalidModel, "batch", [&] { gather(b, x, open({2, 2}, Int64), 1, 2); }));
}

TEST_F(Positions, Scatters) {
  const ValueId x = given({3}, {1, 2, 3});
  const auto twice = [&](Update update) { return scatter(b, x, b.list({1, -2}), given({2}, {5, 4}), 0, update); };
  EXPECT_TRUE(is(twice(Update::Replace), {3}, {1, 4, 3}));
  EXPECT_TRUE(is(twice(Update::Add), {3}, {1, 11, 3}));
  EXPECT_TRUE(is(twice(Update::Multiply), {3}, {1, 40, 3}));
  EXPECT_TRUE(is(twice(Update::Max), {3}, {1, 5, 3}));
  EXPECT_TRUE(is(twice(Update::Min), {3}, {1, 2, 3}));
  const ValueId matrix = counted({2, 3});
  EXPECT_TRUE(
      is(scatterNd(b, matrix, given({1, 1}, {1}, Int64), given({1, 3}, {7, 8, 9})), {2, 3}, {0, 1, 2, 7, 8, 9}));
  EXPECT_TRUE(is(scatterElements(b, matrix, given({1, 2}, {1, 0}, Int64), given({1, 2}, {7, 8}), 0), {2, 3},
                 {0, 8, 2, 7, 4, 5}));
  EXPECT_TRUE(is(updateSlice(b, matrix, given({2, 2}, {6, 7, 8, 9}), b.list({-1, 5})), {2, 3}, {0, 6, 7, 3, 8, 9}));
  EXPECT_TRUE(failsWith(InvalidInput, "index 3", [&] { scatter(b, x, b.list({3}), given({1}, {0}), 0); }));
  EXPECT_TRUE(failsWith(InvalidModel, "updates", [&] { scatter(b, x, b.list({0}), x, 0); }));
  EXPECT_TRUE(failsWith(InvalidModel, "does not fit", [&] { updateSlice(b, x, counted({4}), b.list({0})); }));
}

TEST_F(Positions, RankingIsStableAndPutsNanOnTop) {
  const ValueId x = given({5}, {2, NAN, 7, 2, -1});
  EXPECT_TRUE(is(topK(b, x, b.list({4}), 0).positions, {4}, {1, 2, 0, 3}, Int64));
  EXPECT_TRUE(is(sort(b, x, 0).values, {5}, {-1, 2, 2, 7, NAN}));
  EXPECT_TRUE(
      is(topK(b, given({3, 2}, {1, 6, 5, 2, 3, 4}, Uint8), b.list({2}), 0).values, {2, 2}, {5, 6, 3, 4}, Uint8));
  EXPECT_TRUE(failsWith(InvalidModel, "top 6 of 5", [&] { topK(b, x, b.list({6}), 0); }));
}

TEST_F(Positions, NonZeroAndCompress) {
  EXPECT_TRUE(is(nonZero(b, given({2, 3}, {0, 0.5, 0, NAN, 0, 1})), {3, 2}, {0, 1, 1, 0, 1, 2}, Int64));
  EXPECT_TRUE(is(nonZero(b, given({2, 1}, {0, 0})), {0, 2}, {}, Int64));
  EXPECT_TRUE(is(compress(b, counted({2, 3}), given({2}, {0, 1}, Bool), 1), {2, 1}, {1, 4}));
}

TEST_F(Positions, Unique) {
  const ValueId x = given({2, 4}, {3, 1, 3, 1, 0, 9, 0, 2});
  const Distinct sorted = unique(b, x, 1, true);
  EXPECT_TRUE(is(sorted.values, {2, 3}, {1, 1, 3, 2, 9, 0}));
  EXPECT_TRUE(is(sorted.firsts, {3}, {3, 1, 0}, Int64));
  EXPECT_TRUE(is(sorted.counts, {3}, {1, 1, 2}, Int64));
  EXPECT_TRUE(is(sorted.places, {4}, {2, 1, 2, 0}, Int64));
  EXPECT_TRUE(is(unique(b, x, 1, false).places, {4}, {0, 1, 0, 2}, Int64));
}

TEST_F(Positions, OneHotAndDiagonals) {
  EXPECT_TRUE(is(oneHot(b, b.list({1, -1, 2}), b.list({2}), 0, b.scalar(5), b.scalar(1)), {2, 3}, {1, 1, 1, 5, 1, 1}));
  const ValueId x = given({2, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_TRUE(is(band(b, x, b.list({1}), kNone), {2, 3}, {0, 2, 3, 0, 0, 6}));
  EXPECT_TRUE(is(band(b, x, b.list({-1}), b.list({0})), {2, 3}, {1, 0, 0, 4, 5, 0}));
  EXPECT_TRUE(is(diagonalOf(b, x), {2}, {1, 5}));
  EXPECT_TRUE(is(withDiagonal(b, x, given({2}, {8, 9})), {2, 3}, {8, 2, 3, 4, 9, 6}));
  EXPECT_TRUE(is(diagonalMatrix(b, given({1, 2}, {8, 9})), {1, 2, 2}, {8, 0, 0, 9}));
}

TEST_F(Positions, ReversalsAndSegments) {
  const ValueId x = counted({3, 2});
  EXPECT_TRUE(is(reverse(b, x, {0}), {3, 2}, {4, 5, 2, 3, 0, 1}));
  EXPECT_TRUE(is(reverseSequences(b, x, b.list({2, 3}), 1, 0), {3, 2}, {2, 5, 0, 3, 4, 1}));
  EXPECT_TRUE(failsWith(InvalidInput, "outside", [&] { reverseSequences(b, x, b.list({2, 4}), 1, 0); }));
  EXPECT_TRUE(
      is(reduceSegments(b, x, b.list({1, -3, 1}), b.list({2}), Update::Add, b.scalar(0)), {2, 2}, {0, 0, 4, 6}));
}

TEST_F(Positions, SpaceToBatchAndBack) {
  const ValueId pairs = given({2, 2}, {0, 0, 1, 0}, Int32);
  const ValueId batched = spaceToBatch(b, given({1, 2, 3, 1}, {1, 2, 3, 4, 5, 6}), {2, 2}, pairs);
  EXPECT_TRUE(is(batched, {4, 1, 2, 1}, {0, 2, 1, 3, 0, 5, 4, 6}));
  EXPECT_TRUE(is(batchToSpace(b, batched, {2, 2}, pairs), {1, 2, 3, 1}, {1, 2, 3, 4, 5, 6}));
}

}  // namespace
}  // namespace ocellus::test
