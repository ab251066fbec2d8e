// Operators on positions that several formats have, written once in primitives.
#pragma once

#include "ops/indexing.h"

namespace ocellus::ops {

/// 0, 1, ... below `count`, a tensor of one number, as Int64 along `axis` of a tensor of that rank.
ValueId iota(Builder& b, ValueId count, size_t axis = 0, size_t rank = 1);
/// Each element's coordinate along the axis, shaped to broadcast with x.
ValueId coordinates(Builder& b, ValueId x, int64_t axis);

/// A new axis of size `depth`, with `on` where it meets the index and `off` elsewhere. No index is
/// out of range, and a negative one meets nothing. `depth`, `on` and `off` hold one number each.
ValueId oneHot(Builder& b, ValueId indices, ValueId depth, int64_t axis, ValueId on, ValueId off);

/// Column minus row, for the matrices in the last two axes of x.
ValueId diagonalNumbers(Builder& b, ValueId x);
/// Zeroes each matrix outside the diagonals from `lowest` to `highest`; either may be absent.
ValueId band(Builder& b, ValueId x, ValueId lowest, ValueId highest);
/// [..., n, n] to [..., n].
ValueId diagonalOf(Builder& b, ValueId x);
/// Replaces the main diagonal of each matrix.
ValueId withDiagonal(Builder& b, ValueId x, ValueId diagonal);
/// [..., n] to [..., n, n].
ValueId diagonalMatrix(Builder& b, ValueId diagonal);

ValueId reverse(Builder& b, ValueId x, const Dims& axes);
/// For each position i along `batchAxis`, reverses the first `lengths[i]` along `timeAxis`.
ValueId reverseSequences(Builder& b, ValueId x, ValueId lengths, int64_t batchAxis, int64_t timeAxis);

/// Combines the slices of x that have the same id, into `count` segments. The shape of `ids` begins
/// that of x. A negative id drops its slice; an empty segment is `empty`, a scalar which every total starts from.
ValueId reduceSegments(Builder& b, ValueId x, ValueId ids, ValueId count, Update update, ValueId empty);

}  // namespace ocellus::ops
