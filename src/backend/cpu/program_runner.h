#pragma once

#include "backend/cpu/lowering.h"
#include "backend/cpu/map_steps.h"

namespace ocellus::cpu {

/// An operand as a matrix. Strides count elements, and one of 0 broadcasts; `columnStride` is 0 or 1.
struct Matrix {
  const void* data;
  size_t rowStride;
  size_t columnStride;
  size_t elementSize = sizeof(float);

  Matrix after(size_t elements) const {
    return {static_cast<const uint8_t*>(data) + elements * elementSize, rowStride, columnStride, elementSize};
  }
  Matrix at(size_t row, size_t column) const { return after(row * rowStride + column * columnStride); }
};

/// Runs a program one instruction at a time, over blocks that stay in the first cache.
class ProgramRunner {
 public:
  struct Output {
    void* data;
    size_t pitch;
  };

  /// Without `operandTypes`, all operands are Float32.
  explicit ProgramRunner(const Program& program = {}, std::span<const DType> operandTypes = {});

  bool empty() const { return steps_.empty(); }
  /// Some of it is no faster than reference code.
  bool isSlow() const { return std::ranges::any_of(steps_, &MapStep::isSlow); }
  size_t scratchFloats() const { return registerCount_ * registerFloats_; }
  /// A guess, for dividing work.
  double cyclesPerElement() const;

  /// The output may be one of the operands.
  void run(std::span<const Matrix> operands, Output output, size_t rows, size_t columns, float* scratch) const;

 private:
  void runBlock(std::span<const Matrix> operands, size_t row, size_t column, const kernels::Map& block,
                float* scratch) const;

  std::vector<MapStep> steps_;
  size_t registerCount_ = 0;
  size_t registerFloats_ = 0;
};

}  // namespace ocellus::cpu
