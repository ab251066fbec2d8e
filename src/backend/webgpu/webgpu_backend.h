#pragma once

#include "backend/cpu/cpu_backend.h"
#include "backend/webgpu/lowering.h"

namespace ocellus::webgpu {

/// What has no shader runs on a CPU backend inside it. Weights stay as they are in the engine's
/// memory, so that a lost device, or the CPU, can have them again. The ledger must outlive its plans.
std::unique_ptr<Backend> makeBackend(ThreadPool& pool, const cpu::Options& cpuOptions, const Options& options,
                                     Ledger& ledger);

}  // namespace ocellus::webgpu
