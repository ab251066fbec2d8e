// Operators that produce or consume positions.
#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kShape;
extern const Operator kGather;
extern const Operator kGatherNd;
extern const Operator kRange;

/// A vector of Int64.
ValueId shapeOf(Builder& b, ValueId x);
/// Negative indices count from the end. One that is out of range is INVALID_INPUT.
ValueId gather(Builder& b, ValueId x, ValueId indices, int64_t axis);
/// The last axis of `indices` holds positions along the first axes of x, under the same rules.
ValueId gatherNd(Builder& b, ValueId x, ValueId indices);
ValueId range(Builder& b, ValueId start, ValueId limit, ValueId step);

}  // namespace ocellus::ops
