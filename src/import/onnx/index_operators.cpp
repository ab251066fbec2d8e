// Operators that read, write or find elements by their positions.
#include "import/common_translations.h"
#include "import/onnx/conversions.h"
#include "import/onnx/ngrams.h"
#include "import/onnx/operator.h"
#include "ops/checks.h"
#include "ops/index_composites.h"
#include "ops/search.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;
using enum Function;

ValueId filledLike(Builder& b, ValueId x, double value) {
  return expand(b, b.scalar(value, b.dtype(x)), shapeOf(b, x));
}

/// `write` scatters the updates into the data.
ValueId scatterWith(Op& op, FunctionRef<ValueId(ValueId data, ValueId updates, Update)> write) {
  static constexpr Update kUpdates[] = {Update::Replace, Update::Add, Update::Multiply, Update::Max, Update::Min};
  Builder& b = op.b;
  const size_t reduction = op.choice("reduction", {"none", "add", "mul", "max", "min", "mean"});
  if (reduction < std::size(kUpdates)) return write(op.input(0), op.input(2), kUpdates[reduction]);

  const DType dtype = b.dtype(op.input(0));
  const DType wide = isFloat(dtype) || dtype == DType::Uint64 ? dtype : DType::Int64;
  const ValueId data = cast(b, op.input(0), wide);
  const ValueId updates = cast(b, op.input(2), wide);
  const ValueId counts = write(filledLike(b, data, 1), filledLike(b, updates, 1), Update::Add);
  return cast(b, apply(b, isFloat(dtype) ? Divide : FloorDivide, {write(data, updates, Update::Add), counts}), dtype);
}

ValueId scatterAlongAxis(Op& op) {
  return scatterWith(op, [&](ValueId data, ValueId updates, Update update) {
    return scatterElements(op.b, data, op.input(1), updates, op.integer("axis", 0), update);
  });
}

ValueId scatterPoints(Op& op) {
  return scatterWith(op, [&](ValueId data, ValueId updates, Update update) {
    return scatterNd(op.b, data, op.input(1), updates, update);
  });
}

ValueId updateCache(Op& op) {
  Builder& b = op.b;
  const ValueId cache = op.input(0);
  const int64_t axis = op.integer("axis", -2);
  const bool hasStarts = op.tensorIndex(2) != -1;
  ValueId positions = iota(b, sizeOfAxis(b, op.input(1), axis));
  if (hasStarts) positions = apply(b, Add, {unsqueeze(b, op.input(2), {1}), positions});
  if (op.choice("mode", {"linear", "circular"}) == 1)
    positions = apply(b, FloorModulo, {positions, sizeOfAxis(b, cache, axis)});
  return scatter(b, cache, positions, op.input(1), axis, Update::Replace, hasStarts ? 1 : 0);
}

ValueId topValues(Op& op) {
  op.find("sorted");  // Without it, any order is right.
  const ValueId k = op.opset < 10 ? op.b.list({op.requiredInteger("k")}) : op.input(1);
  const Ranking top = topK(op.b, op.input(0), k, op.integer("axis", -1), op.flag("largest", true));
  return op.many({top.values, top.positions});
}

/// Without the attribute "axis", the first input counts as flat.
ValueId inputForAxis(Op& op) { return op.find("axis") ? op.input(0) : reshapeTo(op.b, op.input(0), {-1}); }

ValueId distinctValues(Op& op) {
  const Distinct found = unique(op.b, inputForAxis(op), op.integer("axis", 0), op.flag("sorted", true));
  return op.many({found.values, found.firsts, found.places, found.counts});
}

ValueId encodeOneHot(Op& op) {
  Builder& b = op.b;
  const ValueId depth = reshapeTo(b, cast(b, op.input(1), DType::Int64), {});
  ValueId indices = cast(b, op.input(0), DType::Int64);
  if (op.opset >= 11)
    indices = apply(b, Select, {applyScalar(b, Less, indices, 0), apply(b, Add, {indices, depth}), indices});
  const Values offAndOn = unstack(b, op.input(2), 0, 2);
  return oneHot(b, indices, depth, op.integer("axis", -1), offAndOn[1], offAndOn[0]);
}

ValueId triangle(Op& op) {
  const ValueId k = op.tensorIndex(1) != -1 ? op.input(1) : op.b.list({0});
  return op.flag("upper", true) ? band(op.b, op.input(0), k, kNone) : band(op.b, op.input(0), kNone, k);
}

ValueId eyeLike(Op& op) {
  Builder& b = op.b;
  requireRank(b.tensor(op.input(0)), 2, "the input");
  const ValueId ones = apply(b, Equal, {diagonalNumbers(b, op.input(0)), b.list({op.integer("k", 0)})});
  return op.find("dtype") ? castTo(b, ones, op.integer("dtype", 0)) : cast(b, ones, b.dtype(op.input(0)));
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"Compress", [](Op& op) { return compress(op.b, inputForAxis(op), op.input(1), op.integer("axis", 0)); }},
    {"EyeLike", eyeLike},
    {"Gather", [](Op& op) { return gather(op.b, op.input(0), op.input(1), op.integer("axis", 0)); }},
    {"GatherElements", [](Op& op) { return gatherElements(op.b, op.input(0), op.input(1), op.integer("axis", 0)); }},
    {"GatherND", [](Op& op) { return gatherNd(op.b, op.input(0), op.input(1), op.integer("batch_dims", 0)); }},
    {"NonZero", [](Op& op) { return swapLastAxes(op.b, nonZero(op.b, op.input(0))); }},
    {"OneHot", encodeOneHot},
    {"ReverseSequence",
     [](Op& op) {
       return reverseSequences(op.b, op.input(0), op.input(1), op.integer("batch_axis", 1), op.integer("time_axis", 0));
     }},
    {"Scatter", scatterAlongAxis},
    {"ScatterElements", scatterAlongAxis},
    {"ScatterND", scatterPoints},
    {"TensorScatter", updateCache},
    {"TfIdfVectorizer", countNgrams},
    {"TopK", topValues},
    {"Trilu", triangle},
    {"Unique", distinctValues},
};

}  // namespace

Table indexOperators() { return kOperators; }

}  // namespace ocellus::onnx
