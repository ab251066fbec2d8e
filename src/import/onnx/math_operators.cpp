// Elementwise operators and reductions.
#include <limits>

#include "import/common_translations.h"
#include "import/onnx/operator.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;
using namespace translations;
using enum Function;

ValueId clip(Op& op) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  Builder& b = op.b;
  const ValueId x = op.input(0);
  if (op.opset < 11) return clamp(b, x, op.real("min", -kInfinity), op.real("max", kInfinity));
  const ValueId low = op.optionalInput(1);
  const ValueId high = op.optionalInput(2);
  if (low != kNone && high != kNone) return apply(b, Clamp, {x, low, high});
  if (low != kNone) return apply(b, Maximum, {x, low});
  return high != kNone ? apply(b, Minimum, {x, high}) : x;
}

ValueId castTensor(Op& op) {
  // These concern only 8-bit floats.
  op.find("saturate");
  op.find("round_mode");
  return cast(op.b, op.input(0), op.inputCount() > 1 ? op.b.dtype(op.input(1)) : dtypeOf(op.requiredInteger("to")));
}

ValueId power(Op& op) {
  Builder& b = op.b;
  const DType dtype = b.dtype(op.input(0));
  const DType wide = isFloat(dtype) || !isFloat(b.dtype(op.input(1))) ? dtype : DType::Float64;
  return cast(b, apply(b, Power, {cast(b, op.input(0), wide), cast(b, op.input(1), wide)}), dtype);
}

/// Before opset 13, all axes from `axis` on count as one.
template <ValueId (*Normalize)(Builder&, ValueId, int64_t)>
ValueId overAxis(Op& op) {
  const ValueId x = op.input(0);
  const size_t axis = normalizeAxis(op.integer("axis", op.opset < 13 ? 1 : -1), op.b.rank(x));
  if (op.opset >= 13 || axis + 1 == op.b.rank(x)) return Normalize(op.b, x, static_cast<int64_t>(axis));
  return reshape(op.b, Normalize(op.b, flatten(op.b, x, axis), 1), shapeOf(op.b, x));
}

ValueId reduceOver(Op& op, ValueId x, Reduction kind) {
  Dims axes = op.axes(1);
  if (!op.flag("noop_with_empty_axes") && axes.empty()) axes = Dims::range(0, op.b.rank(x));
  return reduce(op.b, x, kind, axes, op.flag("keepdims", true));
}

template <Reduction Kind>
ValueId reduction(Op& op) {
  return reduceOver(op, op.input(0), Kind);
}

ValueId reduceSquares(Op& op) { return reduceOver(op, square(op.b, op.input(0)), Reduction::Sum); }

template <Reduction Kind>
ValueId argExtreme(Op& op) {
  return argReduce(op.b, op.input(0), Kind, op.integer("axis", 0), op.flag("keepdims", true),
                   op.flag("select_last_index"));
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"Abs", kApply<Abs>},
    {"Add", kApply<Add>},
    {"And", kApply<And>},
    {"ArgMax", argExtreme<Reduction::Max>},
    {"ArgMin", argExtreme<Reduction::Min>},
    {"Cast", castTensor},
    {"CastLike", castTensor},
    {"Ceil", kApply<Ceil>},
    {"Clip", clip},
    {"Cos", kApply<Cos>},
    {"Div", kApply<Divide>},
    {"Elu", [](Op& op) { return elu(op.b, op.input(0), op.real("alpha", 1)); }},
    {"Equal", kApply<Equal>},
    {"Erf", kApply<Erf>},
    {"Exp", kApply<Exp>},
    {"Floor", kApply<Floor>},
    {"Gelu",
     [](Op& op) {
       return apply(op.b, op.choice("approximate", {"none", "tanh"}) == 0 ? Gelu : GeluTanh, op.inputs());
     }},
    {"Greater", kApplySwapped<Less>},
    {"GreaterOrEqual", kApplySwapped<LessEqual>},
    {"HardSigmoid", [](Op& op) { return hardSigmoid(op.b, op.input(0), op.real("alpha", 0.2), op.real("beta", 0.5)); }},
    {"HardSwish", kApply<HardSwish>},
    {"LeakyRelu", [](Op& op) { return applyScalar(op.b, Prelu, op.input(0), op.real("alpha", 0.01)); }},
    {"Less", kApply<Less>},
    {"LessOrEqual", kApply<LessEqual>},
    {"Log", kApply<Log>},
    {"LogSoftmax", overAxis<logSoftmax>},
    {"Max", kApplyToAll<Maximum>},
    {"Mean",
     [](Op& op) { return applyScalar(op.b, Divide, kApplyToAll<Add>(op), static_cast<double>(op.inputCount())); }},
    {"Min", kApplyToAll<Minimum>},
    {"Mish", [](Op& op) { return apply(op.b, Multiply, {op.input(0), apply(op.b, Tanh, {kApply<Softplus>(op)})}); }},
    {"Mod", [](Op& op) { return apply(op.b, op.flag("fmod") ? Remainder : FloorModulo, op.inputs()); }},
    {"Mul", kApply<Multiply>},
    {"Neg", kApply<Negate>},
    {"Not", kApply<Not>},
    {"Or", kApply<Or>},
    {"PRelu", kApply<Prelu>},
    {"Pow", power},
    {"Reciprocal", [](Op& op) { return reciprocal(op.b, op.input(0)); }},
    {"ReduceL1", [](Op& op) { return reduceOver(op, apply(op.b, Abs, {op.input(0)}), Reduction::Sum); }},
    {"ReduceL2", [](Op& op) { return apply(op.b, Sqrt, {reduceSquares(op)}); }},
    {"ReduceMax", reduction<Reduction::Max>},
    {"ReduceMean", reduction<Reduction::Mean>},
    {"ReduceMin", reduction<Reduction::Min>},
    {"ReduceProd", reduction<Reduction::Product>},
    {"ReduceSum", reduction<Reduction::Sum>},
    {"ReduceSumSquare", reduceSquares},
    {"Relu", kRelu},
    {"Round", kApply<RoundHalfEven>},
    {"Sigmoid", kApply<Sigmoid>},
    {"Sign", kApply<Sign>},
    {"Sin", kApply<Sin>},
    {"Softmax", overAxis<softmax>},
    {"Softplus", kApply<Softplus>},
    {"Sqrt", kApply<Sqrt>},
    {"Sub", kApply<Subtract>},
    {"Sum", kApplyToAll<Add>},
    {"Tanh", kApply<Tanh>},
    {"Where", kApply<Select>},
};

}  // namespace

Table mathOperators() { return kOperators; }

}  // namespace ocellus::onnx
