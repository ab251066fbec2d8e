#include <cmath>

#include "base/arithmetic.h"
#include "support/tensors.h"
#include "tensor/strides.h"

namespace ocellus::test {
namespace {

using enum ErrorCode;

// `Index(3)` must not compile, while `Index{3}` is a position on one axis.
static_assert(!std::is_constructible_v<Index, int>);
static_assert(!std::is_constructible_v<Index, size_t>);

TEST(Index, IsBuiltFromARankOrAList) {
  EXPECT_EQ(Index::ofRank(3), (Index{0, 0, 0}));
  EXPECT_EQ(Index::ofRank(0).rank(), 0U);
  EXPECT_EQ(Index{3}.rank(), 1U);
  EXPECT_EQ(Index{3}.at(0), 3);
  EXPECT_TRUE(failsWith(LimitExceeded, "dimensions", [] { Index::ofRank(kMaxRank + 1); }));
}

TEST(Index, ChecksTheAxisForReadingAndWriting) {
  Index index{4, 5};
  index.at(1) = 7;
  EXPECT_EQ(index, (Index{4, 7}));
  EXPECT_TRUE(failsWith(InvalidInput, "no axis 2", [&] { index.at(2) = 1; }));
  EXPECT_TRUE(failsWith(InvalidInput, "no axis 2", [&] { std::as_const(index).at(2); }));
}

TEST(Index, ReversesACopy) {
  const Index index{1, 2, 3};
  EXPECT_EQ(index.copy_reverse(), (Index{3, 2, 1}));
  EXPECT_EQ(index, (Index{1, 2, 3}));
}

TEST(Index, VisitsAShapeInRowMajorOrder) {
  const auto offsets = [](const Shape& shape) {
    std::vector<int64_t> seen;
    forEachIndex(shape, [&](const Index& at, size_t ordinal) {
      EXPECT_EQ(ordinal, seen.size());
      seen.push_back(at.offset({10, 1}));
    });
    return seen;
  };
  EXPECT_EQ(offsets({2, 3}), (std::vector<int64_t>{0, 1, 2, 10, 11, 12}));
  EXPECT_EQ(offsets({}).size(), 1U);
  EXPECT_EQ(offsets({2, 0}).size(), 0U);
}

TEST(Dims, SlicesPermutesAndPrints) {
  const Dims dims{5, 6, 7};
  EXPECT_EQ(dims.slice(1, 3), (Dims{6, 7}));
  EXPECT_EQ(dims.permuted({2, 0, 1}), (Dims{7, 5, 6}));
  EXPECT_EQ(inverse({2, 0, 1}), (Dims{1, 2, 0}));
  EXPECT_TRUE(isIdentity(Dims::range(0, 3)));
  EXPECT_NE(dims, (Dims{5, 6}));
  EXPECT_EQ(text(dims), "[5, 6, 7]");
}

TEST(Dims, RefusesAxesThatAreNotThere) {
  const Dims dims{5, 6};
  EXPECT_TRUE(failsWith(InvalidModel, "[5, 6] has too few axes", [&] { dims[2]; }));
  EXPECT_TRUE(failsWith(InvalidModel, "too few axes", [&] { dims.slice(1, 0); }));
  EXPECT_TRUE(failsWith(InvalidModel, "too few axes", [&] { dims.slice(1, 3); }));
  EXPECT_TRUE(failsWith(InvalidModel, "too few axes", [&] { dims.permuted({-1, 0}); }));
  EXPECT_TRUE(failsWith(InvalidModel, "too few axes", [] { Dims().back(); }));
}

TEST(Shape, CountsElementsWithoutOverflow) {
  EXPECT_EQ(elementCount({}), 1);
  EXPECT_EQ(elementCount({2, 3}), 6);
  EXPECT_EQ(elementCount({2, kUnknown}), kUnknown);
  EXPECT_TRUE(failsWith(LimitExceeded, "", [] { elementCount(Shape::filled(4, 1 << 20)); }));
  EXPECT_EQ(elementCount({4000, 0, 3000}), 0);
  EXPECT_TRUE(failsWith(LimitExceeded, "empty", [] { elementCount({0, int64_t{1} << 61}); }));
}

TEST(Shape, BroadcastsKnownAndUnknownSizes) {
  EXPECT_EQ(broadcastShapes({3, 1}, {2, 1, 4}), (Shape{2, 3, 4}));
  EXPECT_EQ(broadcastShapes({kUnknown, kUnknown, 1, 1}, {5, 1, kUnknown, 0}), (Shape{5, kUnknown, kUnknown, 0}));
  EXPECT_TRUE(failsWith(InvalidModel, "do not broadcast", [] { broadcastShapes({2}, {3}); }));
  EXPECT_EQ(agreedSize(kUnknown, 0, "sizes"), 0);
  EXPECT_TRUE(failsWith(InvalidModel, "sizes differ", [] { agreedSize(1, 2, "sizes"); }));
}

TEST(Shape, NormalizesAxes) {
  EXPECT_EQ(normalizeAxes({-1, 0}, 3), (Dims{2, 0}));
  EXPECT_TRUE(failsWith(InvalidModel, "out of range", [] { normalizeAxis(3, 3); }));
  EXPECT_TRUE(failsWith(InvalidModel, "out of range", [] { normalizeAxis(-4, 3); }));
  EXPECT_TRUE(failsWith(InvalidModel, "twice", [] { normalizeAxes({2, -1}, 3); }));
  const AxisSplit split({2, 3, 4, 5}, 1, 3);
  EXPECT_EQ(std::tuple(split.outer, split.size, split.inner), std::tuple(2U, 12U, 5U));
}

TEST(Strides, AreDensePitchedOrBroadcast) {
  EXPECT_EQ(denseStrides({2, 3, 4}), (Dims{12, 4, 1}));
  EXPECT_EQ(pitchedStrides({2, 3, 4}, 10), (Dims{30, 10, 1}));
  EXPECT_EQ(broadcastStrides({3, 1}, {1, 1}, 3), (Dims{0, 1, 0}));
  EXPECT_EQ(offsetOfOrdinal(5, {2, 3, 4}, {30, 10, 1}, 2), 50);
  EXPECT_TRUE(sameWalk({1, 3}, {9, 1}, {3, 1}));
  EXPECT_FALSE(sameWalk({2, 3}, {9, 1}, {3, 1}));
}

TEST(Strides, MergeOnlyWhereEverySetIsContiguous) {
  Shape extent{2, 1, 3, 4};
  Dims strides[] = {{12, 12, 4, 1}, {30, 30, 10, 1}};
  mergeAxes(extent, strides, 3);
  EXPECT_EQ(extent, (Shape{1, 6, 4}));
  EXPECT_EQ(strides[0], (Dims{0, 4, 1}));
  EXPECT_EQ(strides[1], (Dims{0, 10, 1}));
}

TEST(DType, CastsTruncateWrapAndNeverTrap) {
  using enum DType;
  EXPECT_EQ(convertScalar({.real = -2.7}, Float32, Int32).integer, -2);
  EXPECT_EQ(convertScalar({.real = NAN}, Float32, Int64).integer, 0);
  EXPECT_EQ(convertScalar({.real = 1e30}, Float32, Int64).integer, INT64_MAX);
  EXPECT_EQ(convertScalar({.real = 0.25}, Float32, Bool).integer, 1);
  EXPECT_EQ(convertScalar({.integer = 256}, Int32, Bool).integer, 1);
  EXPECT_EQ(convertScalar({.integer = 200}, Int32, Int8).integer, -56);
  EXPECT_EQ(convertScalar({.integer = 16777217}, Int32, Float32).real, 16777216);
}

TEST(Tensor, ChecksPositions) {
  const Tensor tensor = counting({2, 3});
  EXPECT_EQ(tensor.at({1, 2}), 5);
  EXPECT_TRUE(failsWith(InvalidInput, "outside axis 1", [&] { tensor.at({0, 3}); }));
  EXPECT_TRUE(failsWith(InvalidInput, "outside axis 0", [&] { tensor.at({-1, 0}); }));
  EXPECT_TRUE(failsWith(InvalidInput, "rank 1", [&] { tensor.at({0}); }));
}

TEST(Tensor, ViewsShareDataAndClonesDoNot) {
  const Tensor tensor = counting({2, 3});
  const Tensor clone = tensor.clone();
  const Tensor view = tensor.reshaped({6});
  tensor.setReal(4, -1);
  EXPECT_EQ(view.real(4), -1);
  EXPECT_EQ(clone.real(4), 4);
  EXPECT_TRUE(clone.isSoleOwner());
  EXPECT_FALSE(view.isSoleOwner());
  EXPECT_EQ(text(tensor), "float32[2, 3]");
  EXPECT_TRUE(failsWith(InvalidModel, "cannot reshape", [&] { tensor.reshaped({5}); }));
}

TEST(Tensor, ChecksTheBytesThatItIsMadeFrom) {
  const uint8_t bytes[] = {0x00, 0x3c, 0x00, 0xc0};
  EXPECT_TRUE(isClose(Tensor::widened({2}, bytes, Half::Float16), tensorOf({2}, {1, -2}), 0));
  EXPECT_TRUE(isClose(Tensor::widened({2}, bytes, Half::Bfloat16), tensorOf({2}, {0x1p-7, -2}), 0));
  EXPECT_EQ(Tensor::copyOf(DType::Int16, {2}, bytes).toDims(), (Dims{0x3c00, -0x4000}));
  EXPECT_TRUE(failsWith(InvalidModel, "needs 8 bytes", [&] { Tensor::copyOf(DType::Int32, {2}, bytes); }));
  EXPECT_TRUE(failsWith(InvalidModel, "negative", [&] { Tensor::copyOf(DType::Int8, {-2, -2}, bytes); }));
  EXPECT_TRUE(failsWith(LimitExceeded, "", [] { Tensor::allocate(DType::Float32, {1 << 30}); }));
}

}  // namespace
}  // namespace ocellus::test
