// Operators that find positions by the values that lie there. Positions are Int64. In their order, NaN
// is larger than any number, and of equal values the earlier comes first.
#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kTopK;
extern const Operator kNonZero;
extern const Operator kUnique;

struct Ranking {
  ValueId values;
  ValueId positions;
};
/// The largest or smallest along the axis, best first. `k` is a tensor of one integer.
Ranking topK(Builder& b, ValueId x, ValueId k, int64_t axis, bool largest = true);
Ranking sort(Builder& b, ValueId x, int64_t axis, bool descending = false);

/// The row-major ordinals of the elements that are not zero.
ValueId nonZeroOrdinals(Builder& b, ValueId x);
/// Their coordinates, as [count, rank].
ValueId nonZero(Builder& b, ValueId x);
/// Keeps the slices along the axis for which the vector `condition`, which may be shorter, holds.
ValueId compress(Builder& b, ValueId x, ValueId condition, int64_t axis);

struct Distinct {
  /// Per distinct slice: the slice, where it first occurs, and how often.
  ValueId values;
  ValueId firsts;
  ValueId counts;
  /// Per slice of x: its place among the distinct ones.
  ValueId places;
};
/// The distinct slices along the axis, in ascending order or in that of their first occurrence.
Distinct unique(Builder& b, ValueId x, int64_t axis, bool sorted);

}  // namespace ocellus::ops
