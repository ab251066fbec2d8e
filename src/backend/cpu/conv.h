// The three ways to run a convolution.
#pragma once

#include "backend/cpu/weights.h"

namespace ocellus::cpu {

/// The one row of a long signal is cut into parts that stay in cache and that threads can share.
Blocks partsOfRow(size_t pixels, size_t floatsEach);

void lowerDepthwise(Lowering& lowering);

/// The variant that is expected to beat the direct product, or null. It depends on shapes alone.
const kernels::Winograd* chooseWinograd(const Call& call);
void lowerWinograd(Lowering& lowering, const kernels::Winograd& winograd);

}  // namespace ocellus::cpu
