// Elementwise operators.
#include <limits>

#include "import/common_translations.h"
#include "import/onnx/conversions.h"
#include "import/onnx/operator.h"

namespace ocellus::onnx {
namespace {

using namespace ops;
using namespace translations;
using enum Function;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

ValueId clip(Op& op) {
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
  if (op.inputCount() > 1) return cast(op.b, op.input(0), op.b.dtype(op.input(1)));
  return castTo(op.b, op.input(0), op.requiredInteger("to"));
}

ValueId power(Op& op) {
  Builder& b = op.b;
  const DType dtype = b.dtype(op.input(0));
  const DType wide = isFloat(dtype) || !isFloat(b.dtype(op.input(1))) ? dtype : DType::Float64;
  return cast(b, apply(b, Power, {cast(b, op.input(0), wide), cast(b, op.input(1), wide)}), dtype);
}

ValueId gelu(Op& op) {
  return apply(op.b, op.choice("approximate", {"none", "tanh"}) == 0 ? Gelu : GeluTanh, {op.input(0)});
}

ValueId swish(Op& op) {
  const ValueId x = op.input(0);
  return apply(op.b, Multiply, {x, apply(op.b, Sigmoid, {affine(op.b, x, op.real("alpha", 1), 0)})});
}

/// The activation of the first input, times the second.
template <ValueId (*Activation)(Op&)>
ValueId gated(Op& op) {
  return apply(op.b, Multiply, {Activation(op), op.input(1)});
}

ValueId celu(Op& op) {
  const double alpha = op.real("alpha", 1);
  return elu(op.b, op.input(0), alpha, 1 / alpha);
}

ValueId selu(Op& op) {
  return affine(op.b, elu(op.b, op.input(0), op.real("alpha", 1.6732632423543772)),
                op.real("gamma", 1.0507009873554805), 0);
}

ValueId softsign(Op& op) { return apply(op.b, Divide, {op.input(0), applyScalar(op.b, Add, kApply<Abs>(op), 1)}); }

/// `value` where x is above the threshold, else `otherwise`.
ValueId whereAbove(Builder& b, ValueId x, double threshold, ValueId value, ValueId otherwise) {
  return apply(b, Select, {apply(b, Less, {b.scalar(threshold, b.dtype(x)), x}), value, otherwise});
}

ValueId thresholdedRelu(Op& op) {
  const ValueId x = op.input(0);
  return whereAbove(op.b, x, op.real("alpha", 1), x, op.b.scalar(0, op.b.dtype(x)));
}

ValueId shrink(Op& op) {
  Builder& b = op.b;
  const double threshold = op.real("lambd", 0.5);
  const double bias = op.real("bias", 0);
  return inReals(b, op.input(0), [&](ValueId x) {
    const ValueId upper = whereAbove(b, x, threshold, affine(b, x, 1, -bias), b.scalar(0, b.dtype(x)));
    return apply(b, Select, {applyScalar(b, Less, x, -threshold), affine(b, x, 1, bias), upper});
  });
}

ValueId isInfinite(Op& op) {
  const bool negative = op.flag("detect_negative", true);
  const bool positive = op.flag("detect_positive", true);
  if (negative && positive) return kApply<IsInf>(op);
  // Nothing equals NaN.
  const double wanted = positive ? kInfinity : (negative ? -kInfinity : std::numeric_limits<double>::quiet_NaN());
  return applyScalar(op.b, Equal, op.input(0), wanted);
}

ValueId shiftBits(Op& op) {
  require(op.find("direction") != nullptr, "the attribute 'direction' is missing");
  return apply(op.b, op.choice("direction", {"LEFT", "RIGHT"}) == 0 ? ShiftLeft : ShiftRight, op.inputs());
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"Abs", kApply<Abs>},
    {"Acos", kApply<Acos>},
    {"Acosh", kApply<Acosh>},
    {"Add", kApply<Add>},
    {"And", kApply<And>},
    {"Asin", kApply<Asin>},
    {"Asinh", kApply<Asinh>},
    {"Atan", kApply<Atan>},
    {"Atanh", kApply<Atanh>},
    {"BitCast", [](Op& op) { return reinterpretAs(op.b, op.input(0), op.requiredInteger("to")); }},
    {"BitShift", shiftBits},
    {"BitwiseAnd", kApply<BitwiseAnd>},
    {"BitwiseNot", kApply<BitwiseNot>},
    {"BitwiseOr", kApply<BitwiseOr>},
    {"BitwiseXor", kApply<BitwiseXor>},
    {"Cast", castTensor},
    {"CastLike", castTensor},
    {"Ceil", kApply<Ceil>},
    {"Celu", celu},
    {"Clip", clip},
    {"Cos", kApply<Cos>},
    {"Cosh", kApply<Cosh>},
    {"Div", kApply<Divide>},
    {"Elu", [](Op& op) { return elu(op.b, op.input(0), op.real("alpha", 1)); }},
    {"Equal", kApply<Equal>},
    {"Erf", [](Op& op) { return inReals(op.b, op.input(0), [&](ValueId x) { return apply(op.b, Erf, {x}); }); }},
    {"Exp", kApply<Exp>},
    {"Expm1", kApply<Expm1>},
    {"Floor", kApply<Floor>},
    {"GeGLU", gated<gelu>},
    {"Gelu", gelu},
    {"Greater", kApplySwapped<Less>},
    {"GreaterOrEqual", kApplySwapped<LessEqual>},
    {"HardSigmoid", [](Op& op) { return hardSigmoid(op.b, op.input(0), op.real("alpha", 0.2), op.real("beta", 0.5)); }},
    {"HardSwish", kApply<HardSwish>},
    {"IsInf", isInfinite},
    {"IsNaN", kApply<IsNan>},
    {"LeakyRelu", [](Op& op) { return applyScalar(op.b, Prelu, op.input(0), op.real("alpha", 0.01)); }},
    {"Less", kApply<Less>},
    {"LessOrEqual", kApply<LessEqual>},
    {"Log", kApply<Log>},
    {"Log1p", kApply<Log1p>},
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
    {"Relu", kRelu},
    {"Round", kApply<RoundHalfEven>},
    {"Selu", selu},
    {"Shrink", shrink},
    {"Sigmoid", kApply<Sigmoid>},
    {"Sign", kApply<Sign>},
    {"Sin", kApply<Sin>},
    {"Sinh", kApply<Sinh>},
    {"Softplus", kApply<Softplus>},
    {"Softsign", softsign},
    {"Sqrt", kApply<Sqrt>},
    {"Sub", kApply<Subtract>},
    {"Sum", kApplyToAll<Add>},
    {"SwiGLU", gated<swish>},
    {"Swish", swish},
    {"Tan", kApply<Tan>},
    {"Tanh", kApply<Tanh>},
    {"ThresholdedRelu", thresholdedRelu},
    {"Where", kApply<Select>},
    {"Xor", kApply<Xor>},
};

}  // namespace

Table mathOperators() { return kOperators; }

}  // namespace ocellus::onnx
