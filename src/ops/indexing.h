// Operators that produce or consume positions. Negative indices count from the end, and one that is
// out of range is INVALID_INPUT.
#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kShape;
extern const Operator kGather;
extern const Operator kScatter;
extern const Operator kRange;

/// A vector of Int64.
ValueId shapeOf(Builder& b, ValueId x);
ValueId range(Builder& b, ValueId start, ValueId limit, ValueId step);

/// The axes of `indices` take the place of `axis`. The first `batchAxes` are shared with x.
ValueId gather(Builder& b, ValueId x, ValueId indices, int64_t axis, int64_t batchAxes = 0);
/// Each index stands for the element at its own position, but for the coordinate along `axis`.
ValueId gatherElements(Builder& b, ValueId x, ValueId indices, int64_t axis);
/// The last axis of `indices` holds positions along the first axes of x after the shared ones.
ValueId gatherNd(Builder& b, ValueId x, ValueId indices, int64_t batchAxes = 0);

/// What an update does to the element that it meets. Updates apply in order, so the last Replace wins.
enum class Update : uint8_t { Replace, Add, Multiply, Max, Min };
/// Nothing for Replace.
std::optional<Function> functionOf(Update update);

/// These give a copy of x, with `updates` in the places that the matching gather would read.
ValueId scatter(Builder& b, ValueId x, ValueId indices, ValueId updates, int64_t axis, Update update = Update::Replace,
                int64_t batchAxes = 0);
ValueId scatterElements(Builder& b, ValueId x, ValueId indices, ValueId updates, int64_t axis,
                        Update update = Update::Replace);
ValueId scatterNd(Builder& b, ValueId x, ValueId indices, ValueId updates, Update update = Update::Replace);
/// `updates` is one block, whose first element goes to the vector `starts`, clamped so that all of it fits.
ValueId updateSlice(Builder& b, ValueId x, ValueId updates, ValueId starts);

/// Whether the call is a `gather` without batch axes.
bool isPlainGather(const Call& call);

}  // namespace ocellus::ops
