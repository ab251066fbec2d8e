#pragma once

#include "import/onnx/operator.h"
#include "ops/pool.h"

namespace ocellus::onnx {

/// The number of axes after the batch and the channels of the first input.
size_t spatialAxesOf(const Op& op);
/// From the attributes "auto_pad", "pads", "strides" and "dilations".
ops::Window windowOf(Op& op, size_t axes);
/// From those, "kernel_shape" and "ceil_mode".
ops::PoolOptions poolOptions(Op& op, ops::PoolKind kind);

}  // namespace ocellus::onnx
