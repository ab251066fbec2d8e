#include "tensor/index.h"

#include <algorithm>

#include "base/error.h"

namespace ocellus {

Index Index::ofRank(size_t rank) {
  Index index({});
  index.coordinates_ = Dims::filled(rank, 0);
  return index;
}

size_t Index::checked(size_t axis) const {
  requireInput(axis < rank(), "an index of rank ", rank(), " has no axis ", axis);
  return axis;
}

int64_t Index::at(size_t axis) const { return coordinates_[checked(axis)]; }

int64_t& Index::at(size_t axis) { return coordinates_[checked(axis)]; }

Index Index::copy_reverse() const {
  Index reversed = *this;
  std::ranges::reverse(reversed.coordinates_);
  return reversed;
}

int64_t Index::offset(const Dims& strides) const {
  int64_t sum = 0;
  for (size_t axis = 0; axis < rank(); ++axis) sum += coordinates_[axis] * strides[axis];
  return sum;
}

bool Index::advance(const Shape& shape) {
  for (size_t axis = rank(); axis-- > 0;) {
    if (++coordinates_[axis] < shape[axis]) return true;
    coordinates_[axis] = 0;
  }
  return false;
}

void forEachIndex(const Shape& shape, FunctionRef<void(const Index&, size_t)> visit) {
  if (shape.contains(0)) return;
  Index index = Index::ofRank(shape.size());
  size_t ordinal = 0;
  do {
    visit(index, ordinal++);
  } while (index.advance(shape));
}

void forEachLine(const AxisSplit& split, FunctionRef<void(size_t first, size_t ordinal)> visit) {
  for (size_t outer = 0; outer < split.outer; ++outer) {
    for (size_t inner = 0; inner < split.inner; ++inner) {
      visit(outer * split.size * split.inner + inner, outer * split.inner + inner);
    }
  }
}

}  // namespace ocellus
