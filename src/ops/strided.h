// Reading and writing a vector through strides that a model states outright.
#pragma once

#include "ops/indexing.h"

namespace ocellus::ops {

extern const Operator kStrided;

/// The elements of a vector that the view visits, in the shape `extent`.
ValueId readStrided(Builder& b, ValueId vector, const Shape& extent, const StridedView& view);
/// Their positions, as an Int32 constant. Throws INVALID_MODEL unless all are below `limit`.
ValueId stridedPositions(Builder& b, const Shape& extent, const StridedView& view, int64_t limit);
/// A copy of a vector, with `values` where the view points.
ValueId writeStrided(Builder& b, ValueId vector, ValueId values, const StridedView& view, Update update);

}  // namespace ocellus::ops
