// Elementwise operators, reductions and random numbers.
#include <algorithm>
#include <bit>
#include <cmath>

#include "import/common_translations.h"
#include "import/tflite/complex.h"
#include "import/tflite/constants.h"
#include "import/tflite/operator.h"
#include "ops/random.h"
#include "ops/shape_composites.h"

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
  if (op.b.rank(op.input(0)) == 0) return op.input(0);
  const Dims axes = distinctAxes(op.constantList(1, "axes"), op.b.rank(op.input(0)));
  return reduce(op.b, op.input(0), Kind, axes, orDefaults(op.wire.options_as_KeepAxes()).value());
}

template <Reduction Kind>
ValueId argExtreme(Op& op) {
  return op.asOutput(argReduce(op.b, op.input(0), Kind, op.constantInteger(1, "an axis"), false));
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

ValueId multiply(Op& op) {
  return isComplex(op.storedInput(0)) ? complexProduct(op.b, op.input(0), op.input(1))
                                      : arithmetic(op, Multiply, op.wire.options_as_Mul());
}

ValueId convert(Op& op) {
  Builder& b = op.b;
  const wire::ElementType type = op.storedOutput().type();
  if (type == op.storedInput(0).type()) return op.input(0);
  const ValueId x = isComplex(op.storedInput(0)) ? realPart(b, op.input(0)) : op.input(0);
  if (isComplex(op.storedOutput())) return complexOf(b, cast(b, x, DType::Float32), b.scalar(0));
  if (const int bits = packedBitsOf(type); bits != 0) unsupported("a result of ", bits, " bits");
  if (type == wire::ElementType::Float16) return apply(b, RoundToFloat16, {op.asOutput(x)});
  return type == wire::ElementType::Bfloat16 ? apply(b, RoundToBfloat16, {op.asOutput(x)}) : op.asOutput(x);
}

/// The range is moved a little, so that zero is one of its levels.
ValueId fakeQuant(Op& op) {
  const wire::FakeQuant& options = orDefaults(op.wire.options_as_FakeQuant());
  require(options.bits() >= 2 && options.bits() <= 16, "it quantises to ", options.bits(), " bits");
  require(options.low() < options.high(), "its range is empty");
  const auto steps = static_cast<float>((1 << options.bits()) - (options.narrow() ? 2 : 1));
  const float scale = (options.high() - options.low()) / steps;
  const float zero = std::round(std::clamp(-options.low() / scale, 0.0F, steps));
  const float low = -zero * scale;
  const ValueId above = applyScalar(op.b, Subtract, clamp(op.b, op.input(0), low, (steps - zero) * scale), low);
  return affine(op.b, apply(op.b, RoundHalfAway, {affine(op.b, above, 1 / scale, 0)}), scale, low);
}

/// A vector as the condition chooses along the first axis.
ValueId selectRows(Op& op) {
  Builder& b = op.b;
  const size_t rank = b.rank(op.input(1));
  const ValueId condition = b.rank(op.input(0)) == 1 && rank > 1 ? alongAxis(b, op.input(0), 0, rank) : op.input(0);
  return apply(b, Select, {condition, op.input(1), op.input(2)});
}

ValueId shiftRight(Op& op) {
  const auto bits = static_cast<double>(8 * elementSize(op.b.dtype(op.input(0))));
  return apply(op.b, ShiftRight, {op.input(0), clamp(op.b, op.input(1), 0, bits - 1)});
}

ValueId runningSum(Op& op) {
  const wire::RunningSum& options = orDefaults(op.wire.options_as_RunningSum());
  return cumulate(op.b, op.input(0), Add, op.constantInteger(1, "an axis"), options.exclusive(), options.reverse());
}

/// Two zeros ask for new numbers after each load.
Seed seedOf(const Op& op) {
  const wire::Seeds& seeds = orDefaults(op.wire.options_as_Seeds());
  if (seeds.first() == 0 && seeds.second() == 0) return std::nullopt;
  return static_cast<uint64_t>(seeds.first()) ^ std::rotl(static_cast<uint64_t>(seeds.second()), 32);
}

constexpr Translation<wire::Builtin, Op> kOperators[] = {
    {ABS, kApply<Abs>},
    {ADD, [](Op& op) { return arithmetic(op, Add, op.wire.options_as_Add()); }},
    {ADD_N, kApplyToAll<Add>},
    {ARG_MAX, argExtreme<Reduction::Max>},
    {ARG_MIN, argExtreme<Reduction::Min>},
    {ATAN2, kApply<Atan2>},
    {BITWISE_XOR, kApply<BitwiseXor>},
    {CAST, convert},
    {CEIL, kApply<Ceil>},
    {COS, kApply<Cos>},
    {CUMSUM, runningSum},
    {DEQUANTIZE, changeRepresentation},
    {DIV, [](Op& op) { return arithmetic(op, Divide, op.wire.options_as_Div()); }},
    {ELU, [](Op& op) { return elu(op.b, op.input(0), 1); }},
    {EQUAL, kApply<Equal>},
    {EXP, kApply<Exp>},
    {FAKE_QUANT, fakeQuant},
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
    {MUL, multiply},
    {MULTINOMIAL, [](Op& op) { return op.asOutput(multinomial(op.b, op.input(0), op.input(1), seedOf(op))); }},
    {NEG, kApply<Negate>},
    {NOT_EQUAL, [](Op& op) { return apply(op.b, Not, {apply(op.b, Equal, op.inputs())}); }},
    {POW, kApply<Power>},
    {PRELU, kApply<Prelu>},
    {QUANTIZE, changeRepresentation},
    {RANDOM_STANDARD_NORMAL, [](Op& op) { return randomNormal(op.b, op.input(0), seedOf(op)); }},
    {RANDOM_UNIFORM, [](Op& op) { return randomUniform(op.b, op.input(0), seedOf(op)); }},
    {REDUCE_ALL, reduction<Reduction::Min>},
    {REDUCE_ANY, reduction<Reduction::Max>},
    {REDUCE_MAX, reduction<Reduction::Max>},
    {REDUCE_MIN, reduction<Reduction::Min>},
    {REDUCE_PROD, reduction<Reduction::Product>},
    {RELU, kRelu},
    {RELU_0_TO_1, [](Op& op) { return clamp(op.b, op.input(0), 0, 1); }},
    {RELU_N1_TO_1, [](Op& op) { return clamp(op.b, op.input(0), -1, 1); }},
    {RELU6, [](Op& op) { return clamp(op.b, op.input(0), 0, 6); }},
    {RIGHT_SHIFT, shiftRight},
    {ROUND, kApply<RoundHalfEven>},
    {RSQRT, kApply<Rsqrt>},
    {SELECT, selectRows},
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
