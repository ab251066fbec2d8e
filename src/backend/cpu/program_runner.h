#pragma once

#include "backend/cpu/lowering.h"
#include "kernels/map.h"

namespace ocellus::cpu {

/// An operand as a matrix. A stride of 0 broadcasts; `columnStride` is 0 or 1.
struct Matrix {
  const float* data;
  size_t rowStride;
  size_t columnStride;

  Matrix at(size_t row, size_t column) const {
    return {data + row * rowStride + column * columnStride, rowStride, columnStride};
  }
};

/// Runs a Float32 program one instruction at a time, over blocks that stay in the first cache.
class ProgramRunner {
 public:
  explicit ProgramRunner(const Program& program = {});

  bool empty() const { return instructions_.empty(); }
  size_t scratchFloats() const;
  /// A guess, for dividing work.
  double cyclesPerElement() const { return static_cast<double>(instructions_.size()); }

  /// The output may be one of the operands.
  void run(std::span<const Matrix> operands, Rows output, size_t rows, size_t columns, float* scratch) const;

 private:
  struct Compiled {
    /// Null where there is only the scalar `function`.
    kernels::MapKernel kernel;
    Function function;
    size_t arity;
    std::array<Register, 3> arguments;
    size_t result;
  };

  void runBlock(std::span<const Matrix> operands, size_t row, size_t column, kernels::Map block, float* scratch) const;

  std::vector<Compiled> instructions_;
};

/// Whether any instruction from `first` on reads the register.
bool isReadFrom(const Program& program, size_t first, Register source);

}  // namespace ocellus::cpu
