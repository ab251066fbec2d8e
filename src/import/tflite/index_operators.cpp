// Operators that produce or consume positions.
#include <algorithm>
#include <limits>

#include "import/tflite/operator.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/index_composites.h"
#include "ops/indexing.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/search.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::tflite {
namespace {

using namespace ops;
using enum wire::Builtin;
using enum Function;

ValueId gatherSlices(Op& op) {
  const wire::Gather& options = orDefaults(op.wire.options_as_Gather());
  int64_t batchAxes = options.batch_axes();
  if (batchAxes < 0) batchAxes += static_cast<int64_t>(op.b.rank(op.input(1)));
  return gather(op.b, op.input(0), op.input(1), options.axis(), batchAxes);
}

ValueId zeroLike(Builder& b, ValueId x) { return b.scalar(0, b.dtype(x)); }

/// A key that the table lacks gives zeros. The second result says which were found.
ValueId lookUpKeys(Op& op) {
  Builder& b = op.b;
  const ValueId meets = cast(b, apply(b, Equal, {unsqueeze(b, op.input(0), {1}), op.input(1)}), DType::Uint8);
  const ValueId found = reduce(b, meets, Reduction::Max, {1}, false);
  const ValueId rows = gather(b, op.input(2), argReduce(b, meets, Reduction::Max, 1, false), 0);
  const ValueId kept = alongAxis(b, cast(b, found, DType::Bool), 0, b.rank(rows));
  return op.many({apply(b, Select, {kept, rows, zeroLike(b, rows)}), found});
}

/// The ids are the elements of a sparse tensor, whose last axis is combined.
ValueId lookUpSparse(Op& op) {
  enum Input : uint8_t { kIds, kPositions, kShape, kWeights, kTable };
  Builder& b = op.b;
  const ValueId rows = gather(b, op.input(kTable), op.input(kIds), 0);
  const ValueId weights = alongAxis(b, op.input(kWeights), 0, b.rank(rows));
  const ValueId buckets = sliceAxis(b, op.input(kPositions), 1, 0, -1);
  const auto total = [&](ValueId terms) {
    const ValueId rest = sliceAxis(b, shapeOf(b, terms), 0, 1, INT64_MAX);
    const ValueId shape = concat(b, {sliceAxis(b, asInt64List(b, op.input(kShape)), 0, 0, -1), rest}, 0);
    // The rank of a scatter follows from the width of its indices.
    const int64_t width = static_cast<int64_t>(listLength(b.tensor(op.input(kShape)), "a shape")) - 1;
    return scatterNd(b, expand(b, b.scalar(0), shape), reshapeTo(b, buckets, {-1, width}), terms, Update::Add);
  };
  const ValueId sum = total(apply(b, Multiply, {rows, weights}));
  const wire::Combiner combiner = orDefaults(op.wire.options_as_SparseLookup()).combiner();
  if (combiner == wire::Combiner::Sum) return sum;
  require(combiner == wire::Combiner::Mean || combiner == wire::Combiner::RootOfSquares, "the combiner is unknown");
  const ValueId norm = combiner == wire::Combiner::Mean ? total(weights) : apply(b, Sqrt, {total(square(b, weights))});
  return apply(b, Select, {applyScalar(b, Equal, norm, 0), sum, apply(b, Divide, {sum, norm})});
}

ValueId sparseToDense(Op& op) {
  Builder& b = op.b;
  const ValueId dense = expand(b, reshapeTo(b, op.input(3), {}), op.input(1));
  const ValueId points = reshapeTo(b, op.input(0), {-1, static_cast<int64_t>(b.rank(dense))});
  return scatterNd(b, dense, points, expand(b, op.input(2), sizeOfAxis(b, points, 0)));
}

ValueId scatterIntoZeros(Op& op) {
  Builder& b = op.b;
  const ValueId updates = op.input(1);
  return scatterNd(b, expand(b, zeroLike(b, updates), op.input(2)), op.input(0), updates,
                   b.dtype(updates) == DType::Bool ? Update::Max : Update::Add);
}

ValueId sumSortedSegments(Op& op) {
  Builder& b = op.b;
  const ValueId ids = op.input(1);
  const ValueId largest = reduce(b, concat(b, {b.list({-1}), asInt64List(b, ids)}, 0), Reduction::Max, {0}, true);
  return reduceSegments(b, op.input(0), ids, applyScalar(b, Add, largest, 1), Update::Add, zeroLike(b, op.input(0)));
}

/// An empty maximum or minimum of floats is finite.
ValueId combineSegments(const Op& op, Update update) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  const DType dtype = op.b.dtype(op.input(0));
  Scalar start = identityOf(functionOf(update).value_or(Add), dtype);
  start.real = std::clamp(start.real, -kLargest, kLargest);
  const Tensor empty = Tensor::allocate(dtype, {});
  empty.store(0, start);
  return reduceSegments(op.b, op.input(0), op.input(1), op.input(2), update, op.b.constant(empty));
}

ValueId largest(Op& op) {
  const Ranking best = topK(op.b, op.input(0), op.input(1), -1);
  return op.many({best.values, op.asOutput(best.positions, 1)});
}

ValueId distinct(Op& op) {
  requireRank(op.b.tensor(op.input(0)), 1, "the input");
  const Distinct found = unique(op.b, op.input(0), 0, false);
  return op.many({found.values, op.asOutput(found.places, 1)});
}

/// Counts the boundaries that are not above x.
ValueId bucketize(Op& op) {
  Builder& b = op.b;
  const auto* stored = orDefaults(op.wire.options_as_Boundaries()).values();
  const ValueId boundaries =
      b.constant(Tensor::copyOf(DType::Float32, {static_cast<int64_t>(countOf(stored))}, bytesOf(stored)));
  const DType dtype = b.dtype(op.input(0)) == DType::Float64 ? DType::Float64 : DType::Float32;
  const ValueId below = apply(b, Less, {unsqueeze(b, cast(b, op.input(0), dtype), {-1}), cast(b, boundaries, dtype)});
  return reduce(b, cast(b, apply(b, Not, {below}), DType::Int32), Reduction::Sum, {-1}, false);
}

ValueId reverseEach(Op& op) {
  const wire::ReverseSequence& options = orDefaults(op.wire.options_as_ReverseSequence());
  return reverseSequences(op.b, op.input(0), op.input(1), options.batch_axis(), options.time_axis());
}

constexpr Translation<wire::Builtin, Op> kOperators[] = {
    {BUCKETIZE, bucketize},
    {DYNAMIC_UPDATE_SLICE, [](Op& op) { return updateSlice(op.b, op.input(0), op.input(1), op.input(2)); }},
    {EMBEDDING_LOOKUP, [](Op& op) { return gather(op.b, op.input(1), op.input(0), 0); }},
    {EMBEDDING_LOOKUP_SPARSE, lookUpSparse},
    {GATHER, gatherSlices},
    {GATHER_ND, [](Op& op) { return gatherNd(op.b, op.input(0), op.input(1)); }},
    {HASHTABLE_LOOKUP, lookUpKeys},
    {MATRIX_DIAG, [](Op& op) { return diagonalMatrix(op.b, op.input(0)); }},
    {MATRIX_SET_DIAG, [](Op& op) { return withDiagonal(op.b, op.input(0), op.input(1)); }},
    {ONE_HOT,
     [](Op& op) {
       return oneHot(op.b, op.input(0), op.input(1), orDefaults(op.wire.options_as_OneHot()).value(), op.input(2),
                     op.input(3));
     }},
    {REVERSE_SEQUENCE, reverseEach},
    {REVERSE_V2, [](Op& op) { return reverse(op.b, op.input(0), op.constantList(1, "axes")); }},
    {SCATTER_ND, scatterIntoZeros},
    {SEGMENT_SUM, sumSortedSegments},
    {SPARSE_TO_DENSE, sparseToDense},
    {TOPK_V2, largest},
    {UNIQUE, distinct},
    {UNSORTED_SEGMENT_MAX, [](Op& op) { return combineSegments(op, Update::Max); }},
    {UNSORTED_SEGMENT_MIN, [](Op& op) { return combineSegments(op, Update::Min); }},
    {UNSORTED_SEGMENT_PROD, [](Op& op) { return combineSegments(op, Update::Multiply); }},
    {UNSORTED_SEGMENT_SUM, [](Op& op) { return combineSegments(op, Update::Add); }},
    {WHERE, [](Op& op) { return nonZero(op.b, op.input(0)); }},
};

}  // namespace

Table indexOperators() { return kOperators; }

}  // namespace ocellus::tflite
