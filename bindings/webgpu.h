// The WebGPU backend's records, as npm/gpu/records.ts has them.
#pragma once

#include "backend/webgpu/ledger.h"
#include "guard.h"

namespace ocellus::bindings {

val batchToJs(const webgpu::Batch& batch);

}  // namespace ocellus::bindings
