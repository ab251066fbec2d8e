// What the indices of a gather or a scatter mean. Both move slices between x and a packed tensor,
// which is the result of the one and the updates of the other.
#pragma once

#include "graph/operator.h"

namespace ocellus::ops {

/// As in `gather`, `gatherElements`, `gatherNd` and `updateSlice`.
enum class Indexing : uint8_t { Slices, Elements, Points, Window };

/// Checks the call.
Shape packedShape(const Call& call);

/// The packed tensor as slices in row-major order, each of which is contiguous in x too.
struct SliceWalk {
  Shape extent;
  /// Per axis of `extent`: the step in x before the index counts, and the step in the indices.
  Dims dataStrides;
  Dims indexStrides;
  /// Per number of an index: how many values it may take, and its step in x.
  Dims limits;
  Dims steps;
  size_t sliceLength;
};

/// All shapes are static.
SliceWalk walkOf(const Call& call);

/// Where the slice with this ordinal lies in x. Throws INVALID_INPUT for an index that is out of range.
int64_t offsetOfSlice(const SliceWalk& walk, const Tensor& indices, size_t ordinal);

/// Throws INVALID_INPUT.
[[noreturn]] void rejectIndex(int64_t index, int64_t limit);

}  // namespace ocellus::ops
