#pragma once

#include "backend/cpu/lowering.h"

namespace ocellus::cpu {

/// Where the two matrices of each entry of a batched product lie, in elements.
class BatchEntries {
 public:
  explicit BatchEntries(const Lowering& lowering)
      : shape_(lowering.call.output().shape()), strides_(lowering.strides().inputs) {
    for (const size_t i : {0, 1}) strides_[i] = broadcastStrides(lowering.call.shape(i), strides_[i], shape_.size());
  }

  /// The entries, rows and columns of the result.
  AxisSplit split() const { return {shape_, shape_.size() - 2, shape_.size() - 1}; }
  int64_t offset(size_t input, size_t entry) const {
    return offsetOfOrdinal(entry, shape_, strides_[input], shape_.size() - 2);
  }

 private:
  Shape shape_;
  std::vector<Dims> strides_;
};

}  // namespace ocellus::cpu
