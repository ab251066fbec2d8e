// Floats of 16 bits.
#pragma once

#include "base/buffer.h"

namespace ocellus {

enum class Half : uint8_t { Float16, Bfloat16 };

void widen(Half kind, Bytes halves, float* floats);

}  // namespace ocellus
