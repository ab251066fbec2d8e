// Strided views of flat memory. Strides and offsets count elements.
#pragma once

#include <span>

#include "tensor/shape.h"

namespace ocellus {

/// Every tensor is row-major, but the rows of its last axis may lie `pitch` elements apart: that
/// is how it can be some of the channels of a wider tensor.
Dims pitchedStrides(const Shape& shape, int64_t pitch);
Dims denseStrides(const Shape& shape);
/// The pitch of a dense tensor: the size of its last axis.
int64_t densePitch(const Shape& shape);

/// The strides that read a tensor as if it had been broadcast to `rank` axes.
Dims broadcastStrides(const Shape& shape, const Dims& strides, size_t rank);
/// Whether both strides visit the same elements; axes of size 1 do not count.
bool sameWalk(const Shape& extent, const Dims& a, const Dims& b);
/// Drops axes of size 1, and merges neighbours that are contiguous under every set of strides.
/// The result keeps at least `minRank` axes, by adding leading ones of size 1.
void mergeAxes(Shape& extent, std::span<Dims> strideSets, size_t minRank);
/// The offset of the position with this row-major ordinal in the first `rank` axes of `extent`.
int64_t offsetOfOrdinal(size_t ordinal, const Shape& extent, const Dims& strides, size_t rank);

struct StridedView {
  int64_t offset = 0;
  Dims strides;
};

/// A block copy from one of a node's inputs to its output. All data movement lowers to these.
struct Region {
  size_t input = 0;
  Shape extent;
  StridedView source;
  StridedView target;
};

}  // namespace ocellus
