// The three ways to run a convolution.
#pragma once

#include "backend/cpu/weights.h"

namespace ocellus::cpu {

void lowerDepthwise(Lowering& lowering);

/// The variant that is expected to beat the direct product, or null. It depends on shapes alone.
const kernels::Winograd* chooseWinograd(const Call& call);
void lowerWinograd(Lowering& lowering, const kernels::Winograd& winograd);

}  // namespace ocellus::cpu
