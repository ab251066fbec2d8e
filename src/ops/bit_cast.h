#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kBitCast;

/// The same little-endian bytes as another type. A narrower type adds a last axis for the parts of
/// each element, and a wider one takes such an axis away.
ValueId bitCast(Builder& b, ValueId x, DType dtype);

}  // namespace ocellus::ops
