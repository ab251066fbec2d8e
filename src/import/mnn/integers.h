// What the three int8 schemes share.
#pragma once

#include <cmath>

#include "base/arithmetic.h"
#include "ops/quantization.h"

namespace ocellus::mnn {

/// Files store many zero points as floats.
inline ValueId zeroPoint(Builder& b, double zero) {
  if (!(std::abs(zero) <= UINT16_MAX) || zero != std::round(zero)) unsupported("a zero point that is no small integer");
  return b.scalar(zero, DType::Int32);
}

inline ops::Scaling scalingOf(Builder& b, double scale, double zero) { return {b.scalar(scale), zeroPoint(b, zero)}; }

inline ValueId toLevels(Builder& b, ValueId x, const ops::Scaling& scaling, const ops::Levels& levels) {
  return ops::quantize(b, x, scaling, levels, ops::Ties::AwayFromZero);
}

}  // namespace ocellus::mnn
