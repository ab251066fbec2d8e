#include "ops/index_composites.h"

#include "base/error.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

using enum Function;

ValueId asInt64(Builder& b, ValueId number) { return reshapeTo(b, cast(b, number, DType::Int64), {}); }

ValueId zeroUnless(Builder& b, ValueId condition, ValueId x) {
  return apply(b, Select, {condition, x, b.scalar(0, b.dtype(x))});
}

void requireMatrices(Builder& b, ValueId x) { require(b.rank(x) >= 2, b.tensor(x), " holds no matrices"); }

/// These two are Int32, whose comparisons are the quicker.
ValueId columnsOf(Builder& b, ValueId x) { return cast(b, coordinates(b, x, -1), DType::Int32); }

/// Per row, the column in which a diagonal meets it.
ValueId columnsOfDiagonal(Builder& b, ValueId x, ValueId number) {
  requireMatrices(b, x);
  const auto saturated = [&](ValueId value) { return clamp(b, value, INT32_MIN, INT32_MAX); };
  return cast(b, saturated(apply(b, Add, {coordinates(b, x, -2), saturated(asInt64(b, number))})), DType::Int32);
}

/// The last two axes as one.
ValueId flattenMatrices(Builder& b, ValueId x) {
  const size_t rank = b.rank(x);
  return reshape(b, x, concat(b, {sliceAxis(b, shapeOf(b, x), 0, 0, -2), sizeOfAxes(b, x, rank - 2, rank)}, 0));
}

/// Where the main diagonal lies in a flattened matrix.
ValueId diagonalPositions(Builder& b, ValueId x) {
  requireMatrices(b, x);
  const ValueId width = sizeOfAxis(b, x, -1);
  return apply(b, Multiply, {iota(b, apply(b, Minimum, {sizeOfAxis(b, x, -2), width})), applyScalar(b, Add, width, 1)});
}

}  // namespace

ValueId iota(Builder& b, ValueId count, size_t axis, size_t rank) {
  const ValueId line = range(b, b.scalar(0, DType::Int64), asInt64(b, count), b.scalar(1, DType::Int64));
  return unsqueeze(b, line, Dims::range(1, rank - axis));
}

ValueId coordinates(Builder& b, ValueId x, int64_t axis) {
  return iota(b, sizeOfAxis(b, x, axis), normalizeAxis(axis, b.rank(x)), b.rank(x));
}

ValueId oneHot(Builder& b, ValueId indices, ValueId depth, int64_t axis, ValueId on, ValueId off) {
  const size_t rank = b.rank(indices) + 1;
  const ValueId classes = iota(b, depth, normalizeAxis(axis, rank), rank);
  const ValueId meets = apply(b, Equal, {unsqueeze(b, cast(b, indices, DType::Int64), {axis}), classes});
  return apply(b, Select, {meets, reshapeTo(b, on, {}), reshapeTo(b, off, {})});
}

ValueId diagonalNumbers(Builder& b, ValueId x) {
  requireMatrices(b, x);
  return apply(b, Subtract, {coordinates(b, x, -1), coordinates(b, x, -2)});
}

ValueId band(Builder& b, ValueId x, ValueId lowest, ValueId highest) {
  if (lowest != kNone) x = zeroUnless(b, apply(b, LessEqual, {columnsOfDiagonal(b, x, lowest), columnsOf(b, x)}), x);
  return highest == kNone ? x
                          : zeroUnless(b, apply(b, LessEqual, {columnsOf(b, x), columnsOfDiagonal(b, x, highest)}), x);
}

ValueId diagonalOf(Builder& b, ValueId x) {
  const ValueId positions = diagonalPositions(b, x);
  return gather(b, flattenMatrices(b, x), positions, -1);
}

ValueId withDiagonal(Builder& b, ValueId x, ValueId diagonal) {
  const ValueId positions = diagonalPositions(b, x);
  return reshape(b, scatter(b, flattenMatrices(b, x), positions, diagonal, -1), shapeOf(b, x));
}

ValueId diagonalMatrix(Builder& b, ValueId diagonal) {
  const ValueId rows = unsqueeze(b, diagonal, {-1});
  return zeroUnless(b, apply(b, Equal, {coordinates(b, rows, -2), coordinates(b, diagonal, -1)}), rows);
}

ValueId reverse(Builder& b, ValueId x, const Dims& axes) {
  const ValueId last = b.list(Dims::filled(axes.size(), -1));
  return slice(b, x, axes, last, b.list(Dims::filled(axes.size(), INT64_MIN)), last);
}

ValueId reverseSequences(Builder& b, ValueId x, ValueId lengths, int64_t batchAxis, int64_t timeAxis) {
  requireRank(b.tensor(lengths), 1, "the lengths");
  Dims order = normalizeAxes({batchAxis, timeAxis}, b.rank(x));
  for (const int64_t axis : Dims::range(0, b.rank(x))) {
    if (!order.contains(axis)) order.append(axis);
  }
  const ValueId time = iota(b, sizeOfAxis(b, x, timeAxis));
  const ValueId last = applyScalar(b, Subtract, unsqueeze(b, cast(b, lengths, DType::Int64), {1}), 1);
  const ValueId source = apply(b, Select, {apply(b, LessEqual, {time, last}), apply(b, Subtract, {last, time}), time});
  return transpose(b, gather(b, transpose(b, x, order), source, 1, 1), inverse(order));
}

ValueId reduceSegments(Builder& b, ValueId x, ValueId ids, ValueId count, Update update, ValueId empty) {
  require(b.rank(ids) <= b.rank(x), "the ids ", b.tensor(ids), " do not fit ", b.tensor(x));
  // What is dropped goes to one more segment, in front.
  const ValueId shifted = applyScalar(b, Add, applyScalar(b, Maximum, cast(b, ids, DType::Int64), -1), 1);
  const ValueId rest = sliceAxis(b, shapeOf(b, x), 0, static_cast<int64_t>(b.rank(ids)), INT64_MAX);
  const ValueId start = expand(b, empty, concat(b, {applyScalar(b, Add, asInt64List(b, count), 1), rest}, 0));
  return sliceAxis(b, scatter(b, start, shifted, x, 0, update), 0, 1, INT64_MAX);
}

}  // namespace ocellus::ops
