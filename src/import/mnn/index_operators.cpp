// Operators that produce or consume positions, which are int32.
#include "import/mnn/operator.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/index_composites.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/search.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using Type = wire::OpType;
using enum Function;

int64_t optionalAxis(const Op& op, size_t input, int64_t otherwise) {
  return op.inputCount() > input ? op.constantInteger(input, "an axis") : otherwise;
}

ValueId gatherSlices(Op& op) {
  const wire::Axis* stored = op.wire.parameters_as_Axis();
  return gather(op.b, op.input(0), op.input(1), stored ? stored->value() : optionalAxis(op, 2, 0));
}

/// With shared axes, the converter has added the start of each batch entry to its indices.
ValueId gatherPoints(Op& op) {
  Builder& b = op.b;
  const ValueId x = op.input(0);
  const int64_t shared = orDefaults(op.wire.parameters_as_Axis()).value();
  if (shared == 0) return gatherNd(b, x, op.input(1));
  const int64_t end = shared + b.known(sizeOfAxis(b, op.input(1), -1), "the length of an index").integer(0);
  const ValueId strides = cumulate(b, sliceAxis(b, shapeOf(b, x), 0, shared, end), Multiply, 0, true, true);
  const ValueId rows =
      reduce(b, apply(b, Multiply, {cast(b, op.input(1), DType::Int64), strides}), Reduction::Sum, {-1}, false);
  return gather(b, reshape(b, x, concat(b, {b.list({-1}), sliceAxis(b, shapeOf(b, x), 0, end, INT32_MAX)}, 0)), rows,
                0);
}

Update updateOf(const Op& op) {
  const wire::Binary* stored = op.wire.parameters_as_Binary();
  return updateFor(stored ? stored->function() : -1);
}

ValueId scatterPoints(Op& op) {
  Builder& b = op.b;
  const ValueId updates = op.input(1);
  const ValueId x = op.inputCount() > 3 ? op.input(3) : expand(b, b.scalar(0, b.dtype(updates)), op.input(2));
  return op.taggedLike(1, scatterNd(b, x, op.input(0), updates, updateOf(op)));
}

ValueId best(Op& op) {
  const Ranking ranking =
      topK(op.b, op.input(0), op.input(1), optionalAxis(op, 2, -1), orDefaults(op.wire.parameters_as_TopK()).largest());
  return op.many({ranking.values, asInt32(op.b, ranking.positions)});
}

/// Caffe's gives the best positions as floats, and after them perhaps their values.
ValueId caffeArgMax(Op& op, const wire::ArgExtreme& stored) {
  constexpr int32_t kNoAxis = 10'000;
  Builder& b = op.b;
  if (op.wire.type() == Type::ArgMin || stored.softmax_threshold() != 0) unsupported("Caffe's conventions");
  const bool whole = stored.axis() == kNoAxis;
  const ValueId x = whole ? unsqueeze(b, flatten(b, op.input(0), 1), {1}) : op.input(0);
  int64_t axis = whole ? 2 : stored.axis();
  if (axis == 0) {
    // The oldest files mean the last axis that has a choice.
    if (!isStatic(b.shape(x))) throw NotYetKnown("a size");
    axis = static_cast<int64_t>(b.rank(x)) - 1;
    while (axis > 1 && b.shape(x)[axis] == 1) --axis;
  }
  const Ranking ranking = topK(b, x, b.list({stored.top_k()}), axis);
  ValueId result = cast(b, ranking.positions, DType::Float32);
  if (stored.with_values() != 0) result = concat(b, {result, ranking.values}, whole ? 1 : axis);
  return whole ? unsqueeze(b, result, Dims::range(3, b.rank(op.input(0)))) : result;
}

ValueId argExtreme(Op& op) {
  const wire::ArgExtreme& stored = orDefaults(op.wire.parameters_as_ArgExtreme());
  if (op.layoutOf(0) == Layout::NC4HW4) return caffeArgMax(op, stored);
  const Reduction kind = op.wire.type() == Type::ArgMax ? Reduction::Max : Reduction::Min;
  return asInt32(op.b, argReduce(op.b, op.input(0), kind, stored.axis(), false));
}

/// Two results are TensorFlow's, and more are ONNX's. Both are sorted.
ValueId distinct(Op& op) {
  Builder& b = op.b;
  const Distinct found = unique(b, reshapeTo(b, op.input(0), {-1}), 0, true);
  if (op.outputCount() <= 2) return op.many({found.values, asInt32(b, found.places)});
  return op.many({found.values, asInt32(b, found.firsts), asInt32(b, found.places), asInt32(b, found.counts)});
}

ValueId wherePositive(Op& op) {
  const ValueId zero = op.b.scalar(0, op.b.dtype(op.input(0)));
  return asInt32(op.b, nonZero(op.b, apply(op.b, Less, {zero, op.input(0)})));
}

ValueId difference(Op& op) {
  Builder& b = op.b;
  const ValueId x = reshapeTo(b, op.input(0), {-1});
  const ValueId matches = asInt32(b, apply(b, Equal, {unsqueeze(b, x, {1}), reshapeTo(b, op.input(1), {-1})}));
  return compress(b, x, applyScalar(b, Equal, reduce(b, matches, Reduction::Sum, {1}, false), 0), 0);
}

ValueId unravel(Op& op) {
  Builder& b = op.b;
  const ValueId sizes = reshapeTo(b, op.input(1), {-1, 1});
  const ValueId strides = cumulate(b, sizes, Multiply, 0, true, true);
  const ValueId places =
      apply(b, FloorModulo, {apply(b, FloorDivide, {reshapeTo(b, op.input(0), {-1}), strides}), sizes});
  return b.rank(op.input(0)) == 0 ? squeeze(b, places, {1}) : places;
}

ValueId evenlySpaced(Op& op) {
  Builder& b = op.b;
  const ValueId gaps = applyScalar(b, Maximum, applyScalar(b, Subtract, cast(b, op.input(2), DType::Float32), 1), 1);
  const ValueId step = apply(b, Divide, {apply(b, Subtract, {op.input(1), op.input(0)}), gaps});
  return apply(b, Add, {op.input(0), apply(b, Multiply, {cast(b, iota(b, op.input(2)), DType::Float32), step})});
}

ValueId identityLike(Op& op) {
  Builder& b = op.b;
  const ValueId x = op.input(0);
  const ValueId wanted = op.inputCount() > 1 ? asInt64List(b, op.input(1)) : b.list({0});
  return expand(b, cast(b, apply(b, Equal, {diagonalNumbers(b, x), wanted}), b.dtype(x)), shapeOf(b, x));
}

/// A negative count keeps all diagonals on its side.
ValueId bandPart(Op& op) {
  Builder& b = op.b;
  const auto reach = [&](size_t i) {
    const ValueId count = asInt64List(b, op.input(i));
    return apply(b, Select, {applyScalar(b, Less, count, 0), b.list({INT32_MAX}), count});
  };
  return band(b, op.input(0), apply(b, Negate, {reach(1)}), reach(2));
}

/// The ids are sorted, and an id that is skipped gives zeros.
ValueId segmentMean(Op& op) {
  Builder& b = op.b;
  const ValueId x = op.input(0);
  const ValueId ids = op.input(1);
  const ValueId count = applyScalar(b, Add, sliceAxis(b, ids, 0, -1, INT32_MAX), 1);
  const auto totals = [&](ValueId values) { return reduceSegments(b, values, ids, count, Update::Add, b.scalar(0)); };
  const ValueId members = applyScalar(b, Maximum, totals(expand(b, b.scalar(1), shapeOf(b, ids))), 1);
  return apply(b, Divide, {totals(x), alongAxis(b, members, 0, b.rank(x))});
}

ValueId reverseEach(Op& op) {
  const wire::ReverseSequence& stored = orDefaults(op.wire.parameters_as_ReverseSequence());
  return reverseSequences(op.b, op.input(0), op.input(1), stored.batch_axis(), stored.time_axis());
}

constexpr Translation<Type, Op> kOperators[] = {
    {Type::ArgMax, argExtreme},
    {Type::ArgMin, argExtreme},
    {Type::EyeLike, identityLike},
    {Type::Gather, gatherSlices},
    {Type::GatherElements,
     [](Op& op) { return gatherElements(op.b, op.input(0), op.input(1), optionalAxis(op, 2, 0)); }},
    {Type::GatherND, gatherPoints},
    {Type::GatherV2, gatherSlices},
    {Type::LinSpace, evenlySpaced},
    {Type::MatrixBandPart, bandPart},
    {Type::OneHot,
     [](Op& op) {
       return oneHot(op.b, op.input(0), op.input(1), orDefaults(op.wire.parameters_as_OneHot()).axis(), op.input(2),
                     op.input(3));
     }},
    {Type::Reverse, [](Op& op) { return reverse(op.b, op.input(0), op.constantList(1, "axes")); }},
    {Type::ReverseSequence, reverseEach},
    {Type::ScatterElements,
     [](Op& op) {
       return scatterElements(op.b, op.input(0), op.input(1), op.input(2), optionalAxis(op, 3, 0), updateOf(op));
     }},
    {Type::ScatterNd, scatterPoints},
    {Type::Segment, segmentMean},
    {Type::SetDiff1D, difference},
    {Type::TopKV2, best},
    {Type::Unique, distinct},
    {Type::UnravelIndex, unravel},
    {Type::Where, wherePositive},
};

}  // namespace

Update updateFor(int32_t code) {
  switch (code) {
    case -1: return Update::Replace;
    case 0: return Update::Add;
    case 2: return Update::Multiply;
    case 8: return Update::Min;
    case 9: return Update::Max;
    default: unsupported("updates by the function ", code);
  }
}

Table indexOperators() { return kOperators; }

}  // namespace ocellus::mnn
