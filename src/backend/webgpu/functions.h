// The scalar functions of elementwise programs, in WGSL.
#pragma once

#include "backend/webgpu/shader.h"

namespace ocellus::webgpu {

/// Whether the instruction has WGSL, given the type of its last argument.
bool hasWgsl(const Instruction& instruction, DType argumentType);

struct Expression {
  std::string code;
  DType dtype;
};

/// WGSL for a function's result as the type `to`, wrapped to its range. What it calls is added to the shader.
std::string wgslCall(Shader& shader, Function function, std::span<const Expression> arguments, DType to);

}  // namespace ocellus::webgpu
