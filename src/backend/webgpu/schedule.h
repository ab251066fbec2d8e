#pragma once

#include "backend/cpu/cpu_backend.h"
#include "backend/webgpu/lowering.h"

namespace ocellus::webgpu {

/// Makes the steps of a plan. Neighbouring GPU nodes are one batch, and a root is copied across,
/// whole, when the other side needs it and has no current copy.
void schedule(Plan& plan, Lowering& lowering, cpu::CpuBackend& cpu);

}  // namespace ocellus::webgpu
