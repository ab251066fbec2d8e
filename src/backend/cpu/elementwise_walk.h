#pragma once

#include "backend/cpu/lowering.h"

namespace ocellus::cpu {

/// Inputs that broadcast, and then the output, as [..., rows, columns] with as few axes as their
/// strides allow, cut into tasks. Strides and offsets count elements.
class ElementwiseWalk {
 public:
  ElementwiseWalk(const Lowering& lowering, double cyclesPerElement);

  size_t tasks() const { return rows_.count() * columns_.count(); }
  size_t rowStride(size_t tensor) const { return static_cast<size_t>(strides_[tensor][extent_.size() - 2]); }
  /// 0 or 1.
  size_t columnStride(size_t tensor) const { return static_cast<size_t>(strides_[tensor].back()); }

  using Visit = FunctionRef<void(std::span<const size_t> offsets, size_t rows, size_t columns)>;
  void forEachBlock(size_t task, Visit visit) const;

 private:
  Shape extent_;
  std::vector<Dims> strides_;
  Blocks rows_{0, 1};
  Blocks columns_{0, 1};
};

}  // namespace ocellus::cpu
