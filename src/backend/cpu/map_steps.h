// A program as calls of elementwise kernels.
#pragma once

#include "graph/program.h"
#include "kernels/map.h"

namespace ocellus::cpu {

struct MapStep {
  /// Null where the function has only its scalar formula.
  kernels::MapKernel kernel;
  Function function;
  size_t arity;
  std::array<Register, 3> arguments;
  /// Of the last argument. Only a Select has another, Bool, before it.
  DType argumentType;
  DType resultType;
  /// The register that it writes.
  size_t result;

  DType typeOfArgument(size_t i) const { return function == Function::Select && i == 0 ? DType::Bool : argumentType; }
  /// It goes through the reference code's conversions for each element.
  bool isSlow() const;
  void run(kernels::Map& job) const;
};

/// Instruction i writes register i, and the registers after those hold arguments and results that are
/// converted to a type that has a kernel. Without `operandTypes`, all operands are Float32.
std::vector<MapStep> stepsOf(const Program& program, std::span<const DType> operandTypes);

/// Whether any instruction from `first` on reads the register.
bool isReadFrom(const Program& program, size_t first, Register source);

}  // namespace ocellus::cpu
