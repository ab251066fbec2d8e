// A deep weight matrix is packed as several shallow ones, whose products add up. A tile's rows then
// stay in the first cache while the weights stream past in one run of memory, which is half as fast
// again where there are few rows.
#pragma once

#include "backend/cpu/lowering.h"
#include "kernels/gemm.h"

namespace ocellus::cpu {

using GemmKernel = void (*)(const kernels::Gemm&);

/// The layout takes as much room as one set of panels does.
class Slabs {
 public:
  Slabs(size_t depth, size_t columns);

  /// As `kernels::packPanels`.
  void pack(const float* source, size_t depthStride, size_t columnStride, float* packed) const;
  /// The panel that starts at this column, at its full depth.
  void join(const float* packed, size_t column, float* panel) const;

  /// Takes a job for the whole matrix, and does these columns of it. The first must start a panel.
  void multiply(const kernels::Gemm& whole, size_t firstColumn, size_t columns,
                GemmKernel kernel = kernels::gemm) const;

 private:
  /// Where the panel that starts at this column lies in a slab.
  size_t offset(size_t slab, size_t column) const;

  Blocks depths_;
  size_t columns_;
};

}  // namespace ocellus::cpu
