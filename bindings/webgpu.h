// The WebGPU backend's records, as npm/gpu/records.ts has them.
#pragma once

#include "backend/webgpu/schedule.h"
#include "guard.h"

namespace ocellus::bindings {

val batchToJs(const webgpu::Batch& batch);
val routesToJs(const webgpu::Routes& routes);

}  // namespace ocellus::bindings
