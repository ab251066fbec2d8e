// Which nodes of a plan run on the GPU, and which of those in the shader of another.
#pragma once

#include "backend/webgpu/lowering.h"

namespace ocellus::webgpu {

/// Fills in `runsOn`. Only what the CPU reads or writes gets room in the arena.
MemoryPlan assignAndPlace(const Graph& graph, const Options& options, AcceptsPitch cpuAcceptsPitch, bool reuse);

/// Fills in `inlined` and `costs`.
void chooseInlining(Lowering& lowering);

}  // namespace ocellus::webgpu
