#include "backend/cpu/map_steps.h"

#include <algorithm>
#include <optional>

#include "kernels/map_types.h"

namespace ocellus::cpu {
namespace {

using namespace kernels;
using enum DType;

MapKernel comparisonKernel(Function function, const ComparisonKernels& kernels) {
  switch (function) {
    case Function::Equal: return kernels.equal;
    case Function::Less: return kernels.less;
    case Function::LessEqual: return kernels.lessEqual;
    default: return nullptr;
  }
}

MapKernel floatKernel(Function function) {
  switch (function) {
    case Function::Abs: return mapAbs;
    case Function::Negate: return mapNegate;
    case Function::Floor: return mapFloor;
    case Function::RoundHalfEven: return mapRoundHalfEven;
    case Function::RoundHalfAway: return mapRoundHalfAway;
    case Function::Sqrt: return mapSqrt;
    case Function::Rsqrt: return mapRsqrt;
    case Function::Exp: return mapExp;
    case Function::Tanh: return mapTanh;
    case Function::Sigmoid: return mapSigmoid;
    case Function::Erf: return mapErf;
    case Function::Gelu: return mapGelu;
    case Function::GeluTanh: return mapGeluTanh;
    case Function::Silu: return mapSilu;
    case Function::HardSwish: return mapHardSwish;
    case Function::Add: return mapAdd;
    case Function::Subtract: return mapSubtract;
    case Function::Multiply: return mapMultiply;
    case Function::Divide: return mapDivide;
    case Function::Minimum: return mapMinimum;
    case Function::Maximum: return mapMaximum;
    case Function::Prelu: return mapPrelu;
    case Function::Clamp: return mapClamp;
    case Function::Ceil: return mapCeil;
    case Function::Sign: return mapSign;
    case Function::RoundToFloat16: return mapRoundToFloat16;
    case Function::RoundToBfloat16: return mapRoundToBfloat16;
    case Function::Log: return mapLog;
    case Function::Softplus: return mapSoftplus;
    case Function::Power: return mapPower;
    case Function::Sin: return mapSin;
    case Function::Cos: return mapCos;
    case Function::Tan: return mapTan;
    case Function::Atan: return mapAtan;
    case Function::IsNan: return mapIsNan;
    case Function::IsInf: return mapIsInf;
    default: return comparisonKernel(function, kFloatComparisons);
  }
}

MapKernel integerKernel(Function function, const IntegerKernels& kernels) {
  switch (function) {
    case Function::Add: return kernels.add;
    case Function::Subtract: return kernels.subtract;
    case Function::Multiply: return kernels.multiply;
    case Function::Minimum: return kernels.minimum;
    case Function::Maximum: return kernels.maximum;
    case Function::Clamp: return kernels.clamp;
    case Function::BitwiseAnd: return kernels.bitwiseAnd;
    default: return comparisonKernel(function, kernels.comparisons);
  }
}

MapKernel logicKernel(Function function) {
  switch (function) {
    case Function::Not: return mapNot;
    case Function::And: return mapAnd;
    case Function::Or: return mapOr;
    case Function::Xor: return mapXor;
    default: return nullptr;
  }
}

MapKernel kernelFor(Function function, DType dtype) {
  if (function == Function::Select) return selectKernel(elementSize(dtype));
  switch (dtype) {
    case Float32: return floatKernel(function);
    case Int32: return integerKernel(function, kInt32Kernels);
    case Int64: return integerKernel(function, kInt64Kernels);
    case Bool: return logicKernel(function);
    default: return nullptr;
  }
}

/// The type in which a function of such arguments is computed.
DType workingType(Function function, DType dtype) {
  if (logicKernel(function) != nullptr) return Bool;
  if (isFloat(dtype) || dtype == Uint64 || kernelFor(function, dtype) != nullptr) return dtype;
  return elementSize(dtype) < 4 && kernelFor(function, Int32) != nullptr ? Int32 : Int64;
}

/// If the next instruction is the only reader of this product, and adds to it: what it adds.
std::optional<Register> addendOf(const Program& program, size_t i) {
  if (program[i].function != Function::Multiply || program[i].dtype != Float32 || i + 1 == program.size())
    return std::nullopt;
  const auto& [function, dtype, arguments] = program[i + 1];
  const Register product = Register::result(i);
  if (function != Function::Add || (arguments[0] == product) == (arguments[1] == product)) return std::nullopt;
  if (isReadFrom(program, i + 2, product)) return std::nullopt;
  return arguments[arguments[0] == product ? 1 : 0];
}

class StepWriter {
 public:
  StepWriter(const Program& program, std::span<const DType> operandTypes)
      : program_(program), operandTypes_(operandTypes) {}

  std::vector<MapStep> write() {
    for (size_t i = 0; i < program_.size(); ++i) {
      const auto& [function, dtype, arguments] = program_[i];
      spare_ = program_.size();
      if (const std::optional<Register> addend = addendOf(program_, i)) {
        steps_.push_back({mapMultiplyAdd, function, 3, {arguments[0], arguments[1], *addend}, dtype, dtype, ++i});
      } else if (function == Function::Cast) {
        cast(arguments[0], typeOf(arguments[0]), dtype, i);
      } else {
        apply(program_[i], i);
      }
    }
    return std::move(steps_);
  }

 private:
  DType typeOf(Register source) const {
    if (!source.isOperand) return program_[source.index].dtype;
    return operandTypes_.empty() ? Float32 : operandTypes_[source.index];
  }

  /// A narrow integer is reached and left by way of Int32.
  Register cast(Register source, DType from, DType to, size_t result) {
    const bool hasNarrowEnd = elementSize(from) < 4 || (elementSize(to) < 4 && to != Bool);
    if (castKernel(from, to) == nullptr && hasNarrowEnd && castKernel(from, Int32) != nullptr) {
      return cast(cast(source, from, Int32, spare_++), Int32, to, result);
    }
    steps_.push_back({castKernel(from, to), Function::Cast, 1, {source}, from, to, result});
    return Register::result(result);
  }

  void apply(const Instruction& instruction, size_t result) {
    const Function function = instruction.function;
    const DType working = workingType(function, typeOf(instruction.used().back()));
    const MapKernel kernel = kernelFor(function, working);
    const DType gives = kernel != nullptr && infoOf(function).isPredicate ? Bool : working;
    MapStep step{kernel, function, infoOf(function).arity, instruction.arguments, working, gives, result};
    for (size_t i = 0; i < step.arity; ++i) {
      const DType have = typeOf(step.arguments[i]);
      if (have != step.typeOfArgument(i))
        step.arguments[i] = cast(step.arguments[i], have, step.typeOfArgument(i), spare_++);
    }
    if (gives != instruction.dtype) step.result = spare_++;
    steps_.push_back(step);
    if (gives != instruction.dtype) cast(Register::result(step.result), gives, instruction.dtype, result);
  }

  const Program& program_;
  std::span<const DType> operandTypes_;
  std::vector<MapStep> steps_;
  size_t spare_ = 0;
};

void runSlowly(const MapStep& step, const Map& job) {
  for (size_t row = 0; row < job.rows; ++row) {
    for (size_t column = 0; column < job.columns; ++column) {
      std::array<Scalar, 3> in;
      for (size_t i = 0; i < step.arity; ++i) {
        const Stream& stream = job.arguments[i];
        in[i] = loadScalar(step.argumentType, stream.data, row * stream.rowStride + (stream.step != 0 ? column : 0));
      }
      const Scalar result = evaluate(step.function, step.argumentType, in[0], in[1], in[2]);
      storeScalar(step.resultType, job.output, row * job.outputStride + column,
                  convertScalar(result, step.argumentType, step.resultType));
    }
  }
}

}  // namespace

bool MapStep::isSlow() const { return kernel == nullptr && (function == Function::Cast || argumentType == Uint64); }

void MapStep::run(Map& job) const {
  if (kernel != nullptr) return kernel(job);
  if (isSlow()) return runSlowly(*this, job);
  for (size_t i = arity; i < std::size(job.arguments); ++i) job.arguments[i] = job.arguments[0];
  if (argumentType == Int64) return mapInt64With(job, infoOf(function).onIntegers);
  (argumentType == Float32 ? mapFloatsWith : mapDoublesWith)(job, infoOf(function).onReals);
}

std::vector<MapStep> stepsOf(const Program& program, std::span<const DType> operandTypes) {
  return StepWriter(program, operandTypes).write();
}

bool isReadFrom(const Program& program, size_t first, Register source) {
  return std::ranges::any_of(std::span(program).subspan(first), [&](const Instruction& instruction) {
    return std::ranges::count(instruction.used(), source) != 0;
  });
}

}  // namespace ocellus::cpu
