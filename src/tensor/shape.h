#pragma once

#include "tensor/dims.h"

namespace ocellus {

/// Ranks are always known. Sizes may be kUnknown until a plan binds the inputs' shapes.
using Shape = Dims;
inline constexpr int64_t kUnknown = -1;

bool isStatic(const Shape& shape);
/// kUnknown if any size is.
int64_t elementCount(const Shape& shape);
/// The size that two sizes which must be equal agree on. Throws INVALID_MODEL, naming `what`.
int64_t agreedSize(int64_t a, int64_t b, const char* what);
/// NumPy's rule. Throws INVALID_MODEL.
Shape broadcastShapes(const Shape& a, const Shape& b);
/// Counts a negative axis from the end. Throws INVALID_MODEL when out of range.
size_t normalizeAxis(int64_t axis, size_t rank);
/// The same for a list, which may not name an axis twice.
Dims normalizeAxes(const Dims& axes, size_t rank);
/// The same for a list that may, of which the result has each axis once.
Dims distinctAxes(const Dims& axes, size_t rank);

/// A shape seen as [outer, size, inner] around the axes from `first` up to `last`.
struct AxisSplit {
  AxisSplit(const Shape& shape, size_t first, size_t last);

  size_t outer;
  size_t size;
  size_t inner;
};

}  // namespace ocellus
