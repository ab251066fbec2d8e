// The copy kernel under transposes, slices, concatenation, padding and packing.
#pragma once

#include <cstddef>

#include "tensor/strides.h"

namespace ocellus::kernels {

/// Strides count elements. The target's columns are adjacent.
struct MatrixCopy {
  const void* source;
  ptrdiff_t sourceRowStride;
  ptrdiff_t sourceColumnStride;
  void* target;
  ptrdiff_t targetRowStride;
  size_t rows;
  size_t columns;
  size_t elementSize;
};

void copyMatrix(const MatrixCopy& job);
void copyFloatRows(const float* source, size_t sourceStride, float* target, size_t targetStride, size_t rows,
                   size_t columns);
void zeroFloatRows(float* target, size_t targetStride, size_t rows, size_t columns);

/// A region, with its axes merged and ordered so that the innermost two are one `copyMatrix`.
class StridedCopy {
 public:
  StridedCopy(const Region& region, size_t elementSize);

  /// The copy is divided into this many equal rows, which can run in any order.
  size_t rows() const { return rows_; }
  void run(const uint8_t* source, uint8_t* target, size_t firstRow, size_t lastRow) const;

 private:
  Region region_;
  size_t elementSize_;
  size_t rows_ = 0;
};

}  // namespace ocellus::kernels
