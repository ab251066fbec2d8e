// Operators that combine the elements along axes, and what is built on them.
#include <cmath>

#include "import/common_translations.h"
#include "import/onnx/conversions.h"
#include "import/onnx/operator.h"
#include "ops/checks.h"
#include "ops/einsum.h"
#include "ops/index_composites.h"
#include "ops/linear_algebra.h"
#include "ops/matmul.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;
using enum Function;

/// Before opset 13, all axes from `axis` on count as one.
template <ValueId (*Normalize)(Builder&, ValueId, int64_t)>
ValueId overAxis(Op& op) {
  const ValueId x = op.input(0);
  const size_t axis = normalizeAxis(op.integer("axis", op.opset < 13 ? 1 : -1), op.b.rank(x));
  if (op.opset >= 13 || axis + 1 == op.b.rank(x)) return Normalize(op.b, x, static_cast<int64_t>(axis));
  return reshape(op.b, Normalize(op.b, flatten(op.b, x, axis), 1), shapeOf(op.b, x));
}

ValueId hardmax(Builder& b, ValueId x, int64_t axis) {
  const ValueId winners = argReduce(b, x, Reduction::Max, axis, true);
  return cast(b, apply(b, Equal, {winners, coordinates(b, x, axis)}), b.dtype(x));
}

Dims reducedAxes(Op& op) {
  const Dims axes = op.axes(1);
  return op.flag("noop_with_empty_axes") || !axes.empty() ? axes : Dims::range(0, op.b.rank(op.input(0)));
}

ValueId reduceOver(Op& op, ValueId x, Reduction kind = Reduction::Sum) {
  return reduce(op.b, x, kind, reducedAxes(op), op.flag("keepdims", true));
}

template <Reduction Kind>
ValueId reduction(Op& op) {
  return reduceOver(op, op.input(0), Kind);
}

ValueId reduceL2(Op& op) {
  return inReals(op.b, op.input(0), [&](ValueId x) { return apply(op.b, Sqrt, {reduceOver(op, square(op.b, x))}); });
}

ValueId reduceLogSum(Op& op) {
  return inReals(op.b, op.input(0), [&](ValueId x) { return apply(op.b, Log, {reduceOver(op, x)}); });
}

ValueId reduceLogSumExp(Op& op) {
  return inReals(op.b, op.input(0),
                 [&](ValueId x) { return logSumExp(op.b, x, reducedAxes(op), op.flag("keepdims", true)); });
}

template <Reduction Kind>
ValueId argExtreme(Op& op) {
  return argReduce(op.b, op.input(0), Kind, op.integer("axis", 0), op.flag("keepdims", true),
                   op.flag("select_last_index"));
}

template <Function F>
ValueId runningTotals(Op& op) {
  return cumulate(op.b, op.input(0), F, op.constantInteger(1, "an axis"), op.flag("exclusive"), op.flag("reverse"));
}

ValueId lpNormalization(Op& op) {
  Builder& b = op.b;
  const ValueId x = op.input(0);
  const Dims axes{op.integer("axis", -1)};
  const int64_t p = op.integer("p", 2);
  if (p != 1 && p != 2) unsupported("p=", p);
  const ValueId norm = p == 1 ? reduce(b, apply(b, Abs, {x}), Reduction::Sum, axes, true)
                              : apply(b, Sqrt, {sumOfSquares(b, x, axes, true)});
  return apply(b, Divide, {x, apply(b, Select, {applyScalar(b, Equal, norm, 0), b.scalar(1, b.dtype(x)), norm})});
}

ValueId meanVarianceNormalization(Op& op) {
  Builder& b = op.b;
  const ValueId x = op.input(0);
  const Dims axes = op.find("axes") ? op.dims("axes", Dims::range(0, b.rank(x))) : Dims{0, 2, 3};
  const ValueId centred = apply(b, Subtract, {x, reduce(b, x, Reduction::Mean, axes, true)});
  const ValueId deviation = apply(b, Sqrt, {reduce(b, square(b, centred), Reduction::Mean, axes, true)});
  return apply(b, Divide, {centred, applyScalar(b, Add, deviation, op.real("epsilon", 1e-9))});
}

ValueId gemm(Op& op) {
  Builder& b = op.b;
  requireRank(b.tensor(op.input(1)), 2, "the second matrix");
  const ValueId left = op.flag("transA") && b.rank(op.input(0)) > 1 ? swapLastAxes(b, op.input(0)) : op.input(0);
  const ValueId product = matMul(b, left, op.input(1), kNone, op.flag("transB"));
  const double alpha = op.real("alpha", 1);
  const double beta = op.real("beta", 1);
  const auto scaleAndAdd = [&](ValueId x) {
    x = affine(b, x, alpha, 0);
    if (op.tensorIndex(2) == -1 || beta == 0) return x;
    return apply(b, Add, {x, affine(b, cast(b, op.input(2), b.dtype(x)), beta, 0)});
  };
  return alpha == std::trunc(alpha) && beta == std::trunc(beta) ? scaleAndAdd(product)
                                                                : inReals(b, product, scaleAndAdd);
}

/// Each row meets every group, since a copy of the chosen weights for each row would not fit in memory.
ValueId groupedMatMul(Op& op) {
  Builder& b = op.b;
  ValueId all = transpose(b, matMul(b, op.input(0), op.input(1), kNone, op.flag("transB")), {1, 0, 2});
  if (op.tensorIndex(3) != -1) all = apply(b, Add, {all, op.input(3)});
  return gather(b, all, op.input(2), 1, 1);
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"ArgMax", argExtreme<Reduction::Max>},
    {"ArgMin", argExtreme<Reduction::Min>},
    {"CumProd", runningTotals<Multiply>},
    {"CumSum", runningTotals<Add>},
    {"Det", [](Op& op) { return determinant(op.b, op.input(0)); }},
    {"Einsum", [](Op& op) { return einsum(op.b, op.string("equation", ""), op.inputs()); }},
    {"Gemm", gemm},
    {"GroupedMatMul", groupedMatMul},
    {"Hardmax", overAxis<hardmax>},
    {"LogCumSumExp", [](Op& op) { return cumulate(op.b, op.input(0), LogAddExp, op.integer("axis", 0)); }},
    {"LogSoftmax", overAxis<logSoftmax>},
    {"LpNormalization", lpNormalization},
    {"MatMul", [](Op& op) { return matMul(op.b, op.input(0), op.input(1)); }},
    {"MeanVarianceNormalization", meanVarianceNormalization},
    {"ReduceL1", [](Op& op) { return reduceOver(op, apply(op.b, Abs, {op.input(0)})); }},
    {"ReduceL2", reduceL2},
    {"ReduceLogSum", reduceLogSum},
    {"ReduceLogSumExp", reduceLogSumExp},
    {"ReduceMax", reduction<Reduction::Max>},
    {"ReduceMean", reduction<Reduction::Mean>},
    {"ReduceMin", reduction<Reduction::Min>},
    {"ReduceProd", reduction<Reduction::Product>},
    {"ReduceSum", reduction<Reduction::Sum>},
    {"ReduceSumSquare", [](Op& op) { return reduceOver(op, square(op.b, op.input(0))); }},
    {"Softmax", overAxis<softmax>},
};

}  // namespace

Table reductionOperators() { return kOperators; }

}  // namespace ocellus::onnx
