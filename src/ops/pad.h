#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kPad;

/// Reflect leaves out the edge element; Symmetric repeats it.
enum class PadMode : uint8_t { Constant, Reflect, Symmetric, Edge, Wrap };

/// `before` and `after` have one amount for each axis. A negative one removes elements, before any are repeated.
/// An absent `value` is zero.
ValueId pad(Builder& b, ValueId x, const Dims& axes, ValueId before, ValueId after, PadMode mode, ValueId value);

/// The amounts for every axis of x, or nothing while they are not yet known.
struct PadAmounts {
  Dims before;
  Dims after;
};
std::optional<PadAmounts> padAmounts(const Call& call);

}  // namespace ocellus::ops
