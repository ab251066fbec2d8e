#include "tensor/strides.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace ocellus {

Dims pitchedStrides(const Shape& shape, int64_t pitch) {
  Dims strides = shape;
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride = checkedMultiply(stride, axis + 1 == shape.size() ? pitch : shape[axis]);
  }
  return strides;
}

int64_t densePitch(const Shape& shape) { return shape.empty() ? 1 : shape.back(); }

Dims denseStrides(const Shape& shape) { return pitchedStrides(shape, densePitch(shape)); }

Dims broadcastStrides(const Shape& shape, const Dims& strides, size_t rank) {
  Dims result = Dims::filled(rank - shape.size(), 0);
  for (size_t axis = 0; axis < shape.size(); ++axis) result.append(shape[axis] == 1 ? 0 : strides[axis]);
  return result;
}

bool sameWalk(const Shape& extent, const Dims& a, const Dims& b) {
  for (size_t axis = 0; axis < extent.size(); ++axis) {
    if (extent[axis] != 1 && a[axis] != b[axis]) return false;
  }
  return true;
}

void mergeAxes(Shape& extent, std::span<Dims> strideSets, size_t minRank) {
  size_t kept = 0;
  for (size_t axis = 0; axis < extent.size(); ++axis) {
    const int64_t size = extent[axis];
    if (size == 1) continue;
    const auto continues = [&](const Dims& strides) { return strides[kept - 1] == strides[axis] * size; };
    if (kept > 0 && std::ranges::all_of(strideSets, continues)) {
      extent[kept - 1] *= size;
    } else {
      extent[kept++] = size;
    }
    for (Dims& strides : strideSets) strides[kept - 1] = strides[axis];
  }
  const auto finish = [&](Dims& dims, int64_t filler) {
    Dims result = Dims::filled(std::max(minRank, kept) - kept, filler);
    result.append(dims.slice(0, kept));
    dims = result;
  };
  finish(extent, 1);
  for (Dims& strides : strideSets) finish(strides, 0);
}

int64_t offsetOfOrdinal(size_t ordinal, const Shape& extent, const Dims& strides, size_t rank) {
  int64_t offset = 0;
  for (size_t axis = rank; axis-- > 0;) {
    const auto size = static_cast<size_t>(extent[axis]);
    offset += static_cast<int64_t>(ordinal % size) * strides[axis];
    ordinal /= size;
  }
  return offset;
}

}  // namespace ocellus
