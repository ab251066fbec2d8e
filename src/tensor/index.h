#pragma once

#include "base/function_ref.h"
#include "tensor/shape.h"

namespace ocellus {

/// A position in a tensor.
class Index {
 public:
  Index(std::initializer_list<int64_t> coordinates) : coordinates_(coordinates) {}
  /// `Index(3)` would read like `Index{3}`; say `Index::ofRank(3)`.
  explicit Index(int64_t) = delete;

  /// The first position of a tensor of that rank: all zeros.
  static Index ofRank(size_t rank);

  size_t rank() const { return coordinates_.size(); }
  /// Throws INVALID_INPUT when `axis` is not below the rank.
  int64_t at(size_t axis) const;
  int64_t& at(size_t axis);
  Index copy_reverse() const;

  /// The distance from the first element, under `strides`.
  int64_t offset(const Dims& strides) const;
  /// Steps to the next position in row-major order. Returns false after the last one.
  bool advance(const Shape& shape);

  bool operator==(const Index&) const = default;

 private:
  size_t checked(size_t axis) const;

  Dims coordinates_;
};

/// Visits every position of `shape` in row-major order, with its ordinal.
void forEachIndex(const Shape& shape, FunctionRef<void(const Index&, size_t)> visit);
/// Visits each line along the middle of the split, with the offset of its first element and its ordinal.
void forEachLine(const AxisSplit& split, FunctionRef<void(size_t first, size_t ordinal)> visit);

}  // namespace ocellus
