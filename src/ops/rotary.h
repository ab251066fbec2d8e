#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

/// Which channels turn together: i and i + n of the first 2n, or 2i and 2i + 1.
enum class RotaryPairs : uint8_t { Halves, Neighbours };

/// A rotary position embedding. It turns the first n pairs of channels on the last axis of x, and
/// keeps any others. `cosines` and `sines` have n on their last axis, and broadcast over the rest.
ValueId rotate(Builder& b, ValueId x, ValueId cosines, ValueId sines, RotaryPairs pairs);
/// The same for [batch, heads, sequence, depth], with cosines and sines of [batch, sequence, n].
ValueId rotateHeads(Builder& b, ValueId x, ValueId cosines, ValueId sines, RotaryPairs pairs);

}  // namespace ocellus::ops
