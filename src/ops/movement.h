// Operators that rearrange elements. Each is a list of strided regions, so that a backend needs
// one copy kernel for them all, and the planner can see when no copy is needed.
#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kTranspose;
extern const Operator kSlice;
extern const Operator kConcat;
extern const Operator kExpand;
extern const Operator kTile;

/// Axis i of the result is axis `order[i]` of x.
ValueId transpose(Builder& b, ValueId x, const Dims& order);
/// One start, end and step for each axis, with Python's meaning. `steps` may be absent.
ValueId slice(Builder& b, ValueId x, const Dims& axes, ValueId starts, ValueId ends, ValueId steps = kNone);
ValueId sliceAxis(Builder& b, ValueId x, int64_t axis, int64_t start, int64_t end);
ValueId concat(Builder& b, Values parts, int64_t axis);
ValueId concat(Builder& b, std::initializer_list<ValueId> parts, int64_t axis);
/// Broadcasts x with a shape; either may have the 1.
ValueId expand(Builder& b, ValueId x, ValueId shape);
ValueId tile(Builder& b, ValueId x, ValueId repeats);

}  // namespace ocellus::ops
