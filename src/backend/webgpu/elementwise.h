#pragma once

#include "backend/webgpu/kernel.h"

namespace ocellus::webgpu {

/// Gives the name of `fn (row, column)`, which reads four of the value as if it were broadcast to `shape`.
std::string readBroadcast(Shader& shader, ValueId value, const Shape& shape);

/// Gives the name of a function of one element of each operand.
std::string defineProgram(Shader& shader, const Program& program, std::span<const DType> operands);
bool hasWgsl(const Program& program, std::span<const DType> operands);

/// Gives the name of `fn (sums: vec4f, row, column) -> vec4f`, which adds an anchor's bias, unless
/// the kernel has, and runs its epilogue. Rows and columns are those of the output.
std::string defineEpilogue(Shader& shader, const Node& anchor, bool addsBias = true);
/// For Kernel::readsOf, for any input of an anchor from the first of its epilogue on.
double epilogueReadsOf(const Call& call, size_t input);

}  // namespace ocellus::webgpu
