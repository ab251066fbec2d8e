#pragma once

#include "backend/cpu/program_runner.h"
#include "kernels/finish.h"

namespace ocellus::cpu {

/// An anchor's output with its bias and epilogue. The kernel does what it can in registers; the
/// rest of the program runs on each block of the output while that is still in cache.
class Epilogue {
 public:
  Epilogue(const Lowering& lowering, bool kernelAddsResidual);

  Rows output;
  kernels::Finish finish;

  size_t scratchFloats() const { return rest_.scratchFloats(); }
  /// Call it once the kernel has written this block.
  void complete(size_t row, size_t column, size_t rows, size_t columns, float* scratch) const;

 private:
  std::vector<Matrix> operands_;
  ProgramRunner rest_;
};

}  // namespace ocellus::cpu
