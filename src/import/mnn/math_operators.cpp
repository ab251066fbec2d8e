// Elementwise operators and reductions.
#include "import/common_translations.h"
#include "import/mnn/operator.h"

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
    {0, Abs},      {1, Negate}, {2, Floor},      {3, Ceil},      {5, Sqrt},  {6, Rsqrt},          {7, Exp},
    {8, Log},      {9, Sin},    {10, Cos},       {17, Softplus}, {22, Sign}, {23, RoundHalfAway}, {25, Erf},
    {29, Sigmoid}, {30, Tanh},  {31, HardSwish}, {32, GeluTanh}, {33, Gelu}, {34, Silu},
};

constexpr Code kBinary[] = {
    {0, Add},    {1, Subtract},   {2, Multiply},     {3, Divide},  {4, Maximum}, {5, Minimum},
    {6, Power},  {7, Divide},     {8, Minimum},      {9, Maximum}, {12, Less},   {13, FloorDivide},
    {15, Equal}, {16, LessEqual}, {17, FloorModulo}, {21, Or},
};

ValueId applyCode(Op& op, std::span<const Code> codes, int32_t number) {
  for (const Code& code : codes) {
    if (code.number == number) return apply(op.b, code.function, op.inputs());
  }
  unsupported("the function ", number);
}

ValueId unary(Op& op) {
  switch (const int32_t number = orDefaults(op.wire.parameters_as_Unary()).function()) {
    case 4: return square(op.b, op.input(0));
    case 15: return reciprocal(op.b, op.input(0));
    default: return applyCode(op, kUnary, number);
  }
}

ValueId binaryResult(Op& op, int32_t number) {
  switch (number) {
    case 10: return kApplySwapped<Less>(op);
    case 11: return kApplySwapped<LessEqual>(op);
    case 14: return square(op.b, kApply<Subtract>(op));
    case 19: return apply(op.b, isFloat(op.b.dtype(op.input(0))) ? Remainder : FloorModulo, op.inputs());
    case 22: return apply(op.b, Not, {kApply<Equal>(op)});
    default: return applyCode(op, kBinary, number);
  }
}

ValueId binary(Op& op) {
  const wire::Binary& stored = orDefaults(op.wire.parameters_as_Binary());
  const ValueId result = binaryResult(op, stored.function());
  if (op.b.rank(op.input(1)) > op.b.rank(op.input(0))) op.resultLayout = op.layoutOf(1);
  if (op.b.dtype(result) == DType::Bool) return cast(op.b, result, DType::Int32);
  if (stored.activation() > 1) unsupported("the activation ", stored.activation());
  return stored.activation() == 1 ? relu(op.b, result) : result;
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
    default: unsupported("the operation ", static_cast<int>(stored.kind()));
  }
}

template <Reduction Kind>
ValueId argExtreme(Op& op) {
  if (op.layoutOf(0) == Layout::NC4HW4) unsupported("Caffe's conventions");
  return cast(op.b, argReduce(op.b, op.input(0), Kind, orDefaults(op.wire.parameters_as_ArgExtreme()).axis(), false),
              DType::Int32);
}

constexpr Translation<Type, Op> kOperators[] = {
    {Type::ArgMax, argExtreme<Reduction::Max>},
    {Type::ArgMin, argExtreme<Reduction::Min>},
    {Type::BinaryOp, binary},
    {Type::Cast, castTensor},
    {Type::ELU, [](Op& op) { return elu(op.b, op.input(0), orDefaults(op.wire.parameters_as_Elu()).value()); }},
    {Type::Eltwise, eltwise},
    {Type::PReLU, prelu},
    {Type::ReLU, leakyRelu},
    {Type::ReLU6, clip},
    {Type::Reduction, reduction},
    {Type::Select, [](Op& op) { return op.taggedLike(1, kApply<Select>(op)); }},
    {Type::Sigmoid, kApply<Sigmoid>},
    {Type::Softmax,
     [](Op& op) { return softmax(op.b, op.input(0), orDefaults(op.wire.parameters_as_Axis()).value()); }},
    {Type::TanH, kApply<Tanh>},
    {Type::UnaryOp, unary},
};

}  // namespace

Table mathOperators() { return kOperators; }

}  // namespace ocellus::mnn
