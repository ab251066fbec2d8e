#pragma once

#include "backend/cpu/cpu_backend.h"
#include "backend/webgpu/lowering.h"

namespace ocellus::webgpu {

/// Makes the steps of a plan. Neighbouring GPU nodes are one batch, and a root is copied across,
/// whole, when the other side needs it and has no current copy.
void schedule(Plan& plan, Lowering& lowering, cpu::CpuBackend& cpu);

/// How an input or output stays on the device for one run.
struct Route {
  uint32_t batch;
  Port port;
  /// If not, the transfer still happens, for another output that lies in it.
  bool replacesTransfer;
};

struct Routes {
  std::vector<Route> inputs;
  std::vector<Route> outputs;
};

/// Gives routes for those of the wanted inputs and outputs that have a port, and notes in the ledger
/// which transfers they replace. All others must go through the engine's memory.
Routes routeOnDevice(const Plan& plan, std::span<const size_t> inputs, std::span<const size_t> outputs, Ledger& ledger);

}  // namespace ocellus::webgpu
