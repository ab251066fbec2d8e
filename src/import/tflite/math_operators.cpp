// Elementwise operators and reductions.
#include "import/common_translations.h"
#include "import/tflite/operator.h"

namespace ocellus::tflite {
namespace {

using namespace ops;
using namespace translations;
using enum wire::Builtin;
using enum Function;

ValueId arithmetic(Op& op, Function function, const wire::Activated* options) {
  return op.activate(apply(op.b, function, op.inputs()), orDefaults(options).activation());
}

template <Reduction Kind>
ValueId reduction(Op& op) {
  const Dims axes = distinctAxes(op.constantList(1, "axes"), op.b.rank(op.input(0)));
  return reduce(op.b, op.input(0), Kind, axes, orDefaults(op.wire.options_as_KeepAxes()).value());
}

template <Reduction Kind>
ValueId argExtreme(Op& op) {
  return cast(op.b, argReduce(op.b, op.input(0), Kind, op.constantInteger(1, "an axis"), false),
              op.declaredOutput().dtype());
}

ValueId l2Normalization(Op& op) {
  const ValueId norm = apply(op.b, Sqrt, {sumOfSquares(op.b, op.input(0), {-1}, true)});
  return op.activate(apply(op.b, Divide, {op.input(0), applyScalar(op.b, Maximum, norm, 1e-6)}),
                     orDefaults(op.wire.options_as_L2Norm()).activation());
}

/// The file's alpha multiplies the sum of the squares, not their mean.
ValueId localResponse(Op& op) {
  const wire::LocalResponse& options = orDefaults(op.wire.options_as_LocalResponse());
  const int64_t size = 2 * int64_t{options.radius()} + 1;
  return normalizeLocally(op.b, op.input(0), normalizeAxis(-1, op.b.rank(op.input(0))),
                          {size, options.alpha() * static_cast<double>(size), options.beta(), options.bias()});
}

/// Float16 and quantised tensors are held as their real numbers, and rounding follows from the output.
ValueId changeRepresentation(Op& op) {
  if (op.b.dtype(op.input(0)) != DType::Float32) unsupported("integers that have no scale");
  return op.input(0);
}

constexpr Translation<wire::Builtin, Op> kOperators[] = {
    {ABS, kApply<Abs>},
    {ADD, [](Op& op) { return arithmetic(op, Add, op.wire.options_as_Add()); }},
    {ADD_N, kApplyToAll<Add>},
    {ARG_MAX, argExtreme<Reduction::Max>},
    {ARG_MIN, argExtreme<Reduction::Min>},
    {CAST, [](Op& op) { return cast(op.b, op.input(0), op.declaredOutput().dtype()); }},
    {CEIL, kApply<Ceil>},
    {COS, kApply<Cos>},
    {DEQUANTIZE, changeRepresentation},
    {DIV, [](Op& op) { return arithmetic(op, Divide, op.wire.options_as_Div()); }},
    {ELU, [](Op& op) { return elu(op.b, op.input(0), 1); }},
    {EQUAL, kApply<Equal>},
    {EXP, kApply<Exp>},
    {FLOOR, kApply<Floor>},
    {FLOOR_DIV, kApply<FloorDivide>},
    {FLOOR_MOD, kApply<FloorModulo>},
    {GELU,
     [](Op& op) {
       return apply(op.b, orDefaults(op.wire.options_as_ApproximateGelu()).value() ? GeluTanh : Gelu, op.inputs());
     }},
    {GREATER, kApplySwapped<Less>},
    {GREATER_EQUAL, kApplySwapped<LessEqual>},
    {HARD_SWISH, kApply<HardSwish>},
    {L2_NORMALIZATION, l2Normalization},
    {LEAKY_RELU,
     [](Op& op) { return applyScalar(op.b, Prelu, op.input(0), orDefaults(op.wire.options_as_LeakyRelu()).value()); }},
    {LESS, kApply<Less>},
    {LESS_EQUAL, kApply<LessEqual>},
    {LOCAL_RESPONSE_NORMALIZATION, localResponse},
    {LOG, kApply<Log>},
    {LOG_SOFTMAX, [](Op& op) { return logSoftmax(op.b, op.input(0), -1); }},
    {LOGICAL_AND, kApply<And>},
    {LOGICAL_NOT, kApply<Not>},
    {LOGICAL_OR, kApply<Or>},
    {LOGISTIC, kApply<Sigmoid>},
    {MAXIMUM, kApply<Maximum>},
    {MEAN, reduction<Reduction::Mean>},
    {MINIMUM, kApply<Minimum>},
    {MUL, [](Op& op) { return arithmetic(op, Multiply, op.wire.options_as_Mul()); }},
    {NEG, kApply<Negate>},
    {NOT_EQUAL, [](Op& op) { return apply(op.b, Not, {apply(op.b, Equal, op.inputs())}); }},
    {POW, kApply<Power>},
    {PRELU, kApply<Prelu>},
    {QUANTIZE, changeRepresentation},
    {REDUCE_MAX, reduction<Reduction::Max>},
    {REDUCE_MIN, reduction<Reduction::Min>},
    {REDUCE_PROD, reduction<Reduction::Product>},
    {RELU, kRelu},
    {RELU6, [](Op& op) { return clamp(op.b, op.input(0), 0, 6); }},
    {RELU_0_TO_1, [](Op& op) { return clamp(op.b, op.input(0), 0, 1); }},
    {RELU_N1_TO_1, [](Op& op) { return clamp(op.b, op.input(0), -1, 1); }},
    {ROUND, kApply<RoundHalfEven>},
    {RSQRT, kApply<Rsqrt>},
    {SELECT_V2, kApply<Select>},
    {SIGN, kApply<Sign>},
    {SIN, kApply<Sin>},
    {SOFTMAX,
     [](Op& op) {
       return softmax(op.b, affine(op.b, op.input(0), orDefaults(op.wire.options_as_Softmax()).value(), 0), -1);
     }},
    {SQRT, kApply<Sqrt>},
    {SQUARE, [](Op& op) { return square(op.b, op.input(0)); }},
    {SQUARED_DIFFERENCE, [](Op& op) { return square(op.b, apply(op.b, Subtract, op.inputs())); }},
    {SUB, [](Op& op) { return arithmetic(op, Subtract, op.wire.options_as_Sub()); }},
    {SUM, reduction<Reduction::Sum>},
    {TANH, kApply<Tanh>},
};

}  // namespace

Table mathOperators() { return kOperators; }

}  // namespace ocellus::tflite
