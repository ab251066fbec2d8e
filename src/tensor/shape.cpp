#include "tensor/shape.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/error.h"

namespace ocellus {

bool isStatic(const Shape& shape) { return !shape.contains(kUnknown); }

int64_t elementCount(const Shape& shape) {
  if (!isStatic(shape)) return kUnknown;
  int64_t count = 1;
  for (const int64_t size : shape) count = checkedMultiply(count, size == 0 ? 1 : size);
  if (!shape.contains(0)) return count;
  // It takes no bytes, so nothing else bounds its other sizes, and with them its strides.
  if (count > kMaxAllocation) fail(ErrorCode::LimitExceeded, "the sizes of the empty tensor ", shape, " are too large");
  return 0;
}

int64_t agreedSize(int64_t a, int64_t b, const char* what) {
  require(a == b || a == kUnknown || b == kUnknown, what, " differ: ", a, " and ", b);
  return std::max(a, b);
}

Shape broadcastShapes(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& size = result[result.size() - shorter.size() + i];
    const int64_t other = shorter[i];
    if (size == 1 || (size == kUnknown && other != 1)) size = other;
    require(other == size || other == 1 || other == kUnknown, "the shapes ", a, " and ", b, " do not broadcast");
  }
  return result;
}

size_t normalizeAxis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  require(axis >= -count && axis < count, "axis ", axis, " is out of range for rank ", rank);
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

Dims normalizeAxes(const Dims& axes, size_t rank) {
  const Dims result = distinctAxes(axes, rank);
  require(result.size() == axes.size(), "the axes ", axes, " name one axis twice");
  return result;
}

Dims distinctAxes(const Dims& axes, size_t rank) {
  Dims result;
  for (const int64_t axis : axes) {
    const auto normal = static_cast<int64_t>(normalizeAxis(axis, rank));
    if (!result.contains(normal)) result.append(normal);
  }
  return result;
}

AxisSplit::AxisSplit(const Shape& shape, size_t first, size_t last)
    : outer(toSize(elementCount(shape.slice(0, first)))),
      size(toSize(elementCount(shape.slice(first, last)))),
      inner(toSize(elementCount(shape.slice(last, shape.size())))) {}

}  // namespace ocellus
