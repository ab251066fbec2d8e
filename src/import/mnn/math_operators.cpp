// Elementwise operators and reductions.
#include "import/common_translations.h"
#include "import/mnn/operator.h"
#include "ops/checks.h"
#include "ops/fourier.h"
#include "ops/linear_algebra.h"
#include "ops/patches.h"
#include "ops/random.h"
#include "ops/reduction.h"
#include "ops/view.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using namespace translations;
using Type = wire::OpType;
using enum Function;

/// A function's number in the file, and ours.
struct Code {
  int32_t number;
  Function function;
};

constexpr Code kUnary[] = {
    {0, Abs},    {1, Negate},   {2, Floor},  {3, Ceil},           {5, Sqrt},      {6, Rsqrt},
    {7, Exp},    {8, Log},      {9, Sin},    {10, Cos},           {11, Tan},      {12, Asin},
    {13, Acos},  {14, Atan},    {16, Log1p}, {17, Softplus},      {18, Acosh},    {19, Sinh},
    {20, Asinh}, {21, Atanh},   {22, Sign},  {23, RoundHalfAway}, {24, Cosh},     {25, Erf},
    {28, Expm1}, {29, Sigmoid}, {30, Tanh},  {31, HardSwish},     {32, GeluTanh}, {33, Gelu},
    {34, Silu},
};

constexpr Code kBinary[] = {
    {0, Add},        {1, Subtract},    {2, Multiply},     {3, Divide},     {4, Maximum},     {5, Minimum},
    {6, Power},      {7, Divide},      {8, Minimum},      {9, Maximum},    {12, Less},       {13, FloorDivide},
    {15, Equal},     {16, LessEqual},  {17, FloorModulo}, {20, Atan2},     {21, Or},         {23, BitwiseAnd},
    {24, BitwiseOr}, {25, BitwiseXor}, {26, Xor},         {27, ShiftLeft}, {28, ShiftRight},
};

ValueId applyCode(Builder& b, std::span<const Code> codes, int32_t number, const Values& arguments) {
  for (const Code& code : codes) {
    if (code.number == number) return apply(b, code.function, arguments);
  }
  unsupported("the function ", number);
}

/// Highest power first.
ValueId polynomial(Builder& b, ValueId x, std::span<const float> coefficients) {
  ValueId sum = b.scalar(coefficients[0]);
  for (const float next : coefficients.subspan(1)) sum = applyScalar(b, Add, apply(b, Multiply, {sum, x}), next);
  return sum;
}

/// Giles's approximation for float32, from "Approximating the erfinv function".
ValueId inverseErf(Builder& b, ValueId x) {
  static constexpr float kCentre[] = {2.81022636e-8F,  3.43273939e-7F,  -3.5233877e-6F, -4.39150654e-6F, 2.1858087e-4F,
                                      -1.25372503e-3F, -4.17768164e-3F, 0.246640727F,   1.50140941F};
  static constexpr float kTails[] = {-2.00214257e-4F, 1.00950558e-4F, 1.34934322e-3F, -3.67342844e-3F, 5.73950773e-3F,
                                     -7.6224613e-3F,  9.43887047e-3F, 1.00167406F,    2.83297682F};
  const ValueId w = apply(b, Negate, {apply(b, Log, {apply(b, Multiply, {affine(b, x, -1, 1), affine(b, x, 1, 1)})})});
  const ValueId centre = polynomial(b, applyScalar(b, Subtract, w, 2.5), kCentre);
  const ValueId tails = polynomial(b, applyScalar(b, Subtract, apply(b, Sqrt, {w}), 3), kTails);
  const ValueId finite = apply(b, Select, {applyScalar(b, Less, w, 5), centre, tails});
  return apply(b, Multiply, {x, apply(b, Select, {apply(b, IsInf, {w}), w, finite})});
}

ValueId binaryResult(Builder& b, int32_t number, ValueId x, ValueId y) {
  switch (number) {
    case 10: return apply(b, Less, {y, x});
    case 11: return apply(b, LessEqual, {y, x});
    case 14: return square(b, apply(b, Subtract, {x, y}));
    case 19: return apply(b, isFloat(b.dtype(x)) ? Remainder : FloorModulo, {x, y});
    case 22: return apply(b, Not, {apply(b, Equal, {x, y})});
    case 29: return apply(b, Multiply, {x, apply(b, Silu, {y})});
    default: return applyCode(b, kBinary, number, {x, y});
  }
}

ValueId binary(Op& op) {
  Builder& b = op.b;
  const wire::Binary& stored = orDefaults(op.wire.parameters_as_Binary());
  // The operands of a static model have as many elements as each other, or one, in whatever shape.
  const auto operand = [&](size_t i) {
    const bool differ = op.noteOfResult(0) && b.shape(op.input(0)) != b.shape(op.input(1));
    return differ ? reshapeTo(b, op.input(i), {-1}) : op.input(i);
  };
  // MNN's FLOORMOD truncates integers, and so stands for ONNX's fmod. Other frameworks mean what it says.
  constexpr int32_t kFloorModulo = 17;
  const bool truncates = stored.function() == kFloorModulo && !isFloat(b.dtype(op.input(0))) &&
                         op.scope.context().net.source_type() == wire::Framework::ONNX;
  const ValueId result = truncates ? kApply<Remainder>(op) : applyBinary(b, stored.function(), operand(0), operand(1));
  if (b.rank(op.input(1)) > b.rank(op.input(0))) op.resultLayout = op.layoutOf(1);
  if (stored.activation() > 1) unsupported("the activation ", stored.activation());
  return stored.activation() == 1 ? relu(b, result) : result;
}

ValueId eltwise(Op& op) {
  static constexpr Function kFunctions[] = {Multiply, Add, Maximum, Subtract};
  const wire::Eltwise& stored = orDefaults(op.wire.parameters_as_Eltwise());
  const auto kind = static_cast<size_t>(static_cast<uint8_t>(stored.kind()));
  if (kind >= std::size(kFunctions)) unsupported("the type ", kind);
  Values terms = op.inputs();
  const std::span<const float> coefficients = viewOf(stored.coefficients());
  if (!coefficients.empty() && (stored.kind() != wire::EltwiseKind::Sum || coefficients.size() != terms.size()))
    unsupported("coefficients");
  for (size_t i = 0, highest = 0; i < terms.size(); ++i) {
    if (op.b.rank(terms[i]) > op.b.rank(terms[highest])) op.resultLayout = op.layoutOf(highest = i);
  }
  for (size_t i = 0; i < coefficients.size(); ++i) terms[i] = affine(op.b, terms[i], coefficients[i], 0);
  return applyToAll(op.b, kFunctions[kind], terms);
}

ValueId castTensor(Op& op) {
  const wire::ElementType to = orDefaults(op.wire.parameters_as_Cast()).to();
  return cast(op.b, to == wire::ElementType::Bool ? cast(op.b, op.input(0), DType::Bool) : op.input(0), dtypeOf(to));
}

ValueId leakyRelu(Op& op) {
  const float slope = orDefaults(op.wire.parameters_as_Relu()).value();
  return slope == 0 ? relu(op.b, op.input(0)) : applyScalar(op.b, Prelu, op.input(0), slope);
}

ValueId clip(Op& op) {
  const wire::Clip& stored = orDefaults(op.wire.parameters_as_Clip());
  return clamp(op.b, op.input(0), stored.low(), stored.high());
}

ValueId prelu(Op& op) {
  const ValueId slopes = op.floats(orDefaults(op.wire.parameters_as_Prelu()).slopes());
  const bool shared = op.b.tensor(slopes).count() == 1;
  return apply(op.b, Prelu,
               {op.input(0), shared ? slopes : alongAxis(op.b, slopes, op.channelAxis(), op.b.rank(op.input(0)))});
}

ValueId reduction(Op& op) {
  const wire::Reduction& stored = orDefaults(op.wire.parameters_as_Reduction());
  const ValueId x = op.input(0);
  Dims axes = dimsOf(stored.axes());
  if (axes.empty() && op.inputCount() > 1) axes = op.constantList(1, "axes");
  axes = axes.empty() ? Dims::range(0, op.b.rank(x)) : distinctAxes(axes, op.b.rank(x));
  const auto over = [&](ValueId values, Reduction kind) {
    return reduce(op.b, values, kind, axes, stored.keep_axes());
  };
  using enum wire::ReductionKind;
  switch (stored.kind()) {
    case Sum: return over(x, Reduction::Sum);
    case SumOfMagnitudes: return over(apply(op.b, Abs, {x}), Reduction::Sum);
    case SumOfSquares: return over(square(op.b, x), Reduction::Sum);
    case Mean: return over(x, Reduction::Mean);
    case Max: return over(x, Reduction::Max);
    case Min: return over(x, Reduction::Min);
    case Product: return over(x, Reduction::Product);
    case Any:
    case All: {
      const ValueId truths = asInt32(op.b, cast(op.b, x, DType::Bool));
      return cast(op.b, over(truths, stored.kind() == Any ? Reduction::Max : Reduction::Min), op.b.dtype(x));
    }
    default: unsupported("the operation ", static_cast<int>(stored.kind()));
  }
}

ValueId selu(Op& op) {
  const wire::Selu& stored = orDefaults(op.wire.parameters_as_Selu());
  return applyScalar(op.b, Multiply, elu(op.b, op.input(0), stored.alpha()), stored.scale());
}

ValueId threshold(Op& op) {
  const ValueId limit = op.b.scalar(orDefaults(op.wire.parameters_as_Elu()).value());
  return cast(op.b, apply(op.b, Less, {limit, op.input(0)}), DType::Float32);
}

ValueId runningSum(Op& op) {
  const wire::CumSum& stored = orDefaults(op.wire.parameters_as_CumSum());
  return cumulate(op.b, op.input(0), Add, op.constantInteger(1, "an axis"), stored.exclusive(), stored.reverse());
}

ValueId cosineSimilarity(Op& op) {
  constexpr double kEpsilon = 1e-8;
  Builder& b = op.b;
  const Dims axes{op.constantInteger(2, "an axis")};
  const auto dot = [&](size_t i, size_t k) {
    return reduce(b, apply(b, Multiply, {op.input(i), op.input(k)}), Reduction::Sum, axes, false);
  };
  op.resultLayout = Layout::NCHW;
  const ValueId lengths = apply(b, Sqrt, {applyScalar(b, Add, apply(b, Multiply, {dot(0, 0), dot(1, 1)}), kEpsilon)});
  return apply(b, Divide, {dot(0, 1), lengths});
}

ValueId shortTimeTransform(Op& op) {
  Builder& b = op.b;
  const ValueId signal = b.rank(op.input(0)) == 2 ? unsqueeze(b, op.input(0), {2}) : op.input(0);
  const auto length = static_cast<int64_t>(listLength(b.tensor(op.input(2)), "the frame length"));
  const ValueId frames =
      scaleChannels(b, unfold(b, signal, 1, length, op.constantInteger(1, "the frame step")), 2, op.input(2), kNone);
  const bool oneSided = orDefaults(op.wire.parameters_as_Stft()).one_sided();
  return oneSided ? halfDft(b, frames, 2, kNone) : dft(b, frames, 2, kNone, false);
}

/// For a normal distribution, `low` is the mean and `high` the deviation.
ValueId randomNumbers(Op& op) {
  const wire::Random& stored = orDefaults(op.wire.parameters_as_Random());
  const uint64_t bits =
      uint64_t{static_cast<uint32_t>(stored.seed())} << 32 | static_cast<uint32_t>(stored.second_seed());
  const Seed seed = bits != 0 ? Seed(bits) : std::nullopt;
  const ValueId numbers =
      op.wire.type() == Type::RandomNormal
          ? affine(op.b, randomNormal(op.b, op.input(0), seed), stored.high(), stored.low())
          : affine(op.b, randomUniform(op.b, op.input(0), seed), stored.high() - stored.low(), stored.low());
  return cast(op.b, numbers, dtypeOf(stored.type()));
}

constexpr Translation<Type, Op> kOperators[] = {
    {Type::BinaryOp, binary},
    {Type::Cast, castTensor},
    {Type::CastLike, [](Op& op) { return cast(op.b, op.input(0), op.b.dtype(op.input(1))); }},
    {Type::CosineSimilarity, cosineSimilarity},
    {Type::CumProd,
     [](Op& op) { return cumulate(op.b, op.input(0), Multiply, orDefaults(op.wire.parameters_as_Axis()).value()); }},
    {Type::CumSum, runningSum},
    {Type::Det, [](Op& op) { return determinant(op.b, op.input(0)); }},
    {Type::ELU, [](Op& op) { return elu(op.b, op.input(0), orDefaults(op.wire.parameters_as_Elu()).value()); }},
    {Type::Eltwise, eltwise},
    {Type::PReLU, prelu},
    {Type::RandomNormal, randomNumbers},
    {Type::RandomUniform, randomNumbers},
    {Type::ReLU, leakyRelu},
    {Type::ReLU6, clip},
    {Type::Reduction, reduction},
    {Type::Select, [](Op& op) { return op.taggedLike(1, kApply<Select>(op)); }},
    {Type::Selu, selu},
    {Type::Sigmoid, kApply<Sigmoid>},
    {Type::Softmax,
     [](Op& op) { return softmax(op.b, op.input(0), orDefaults(op.wire.parameters_as_Axis()).value()); }},
    {Type::SpatialProduct, kApply<Multiply>},
    {Type::Stft, shortTimeTransform},
    {Type::TanH, kApply<Tanh>},
    {Type::Threshold, threshold},
    {Type::UnaryOp,
     [](Op& op) { return applyUnary(op.b, orDefaults(op.wire.parameters_as_Unary()).function(), op.input(0)); }},
};

}  // namespace

ValueId applyUnary(Builder& b, int32_t code, ValueId x) {
  switch (code) {
    case 4: return square(b, x);
    case 15: return reciprocal(b, x);
    case 26: return affine(b, apply(b, Erf, {x}), -1, 1);
    case 27: return inverseErf(b, x);
    default: return applyCode(b, kUnary, code, {x});
  }
}

ValueId applyBinary(Builder& b, int32_t code, ValueId x, ValueId y) {
  const ValueId result = binaryResult(b, code, x, y);
  return b.dtype(result) == DType::Bool ? asInt32(b, result) : result;
}

Table mathOperators() { return kOperators; }

}  // namespace ocellus::mnn
