// Totals along the middle axis of [outer, length, inner].
#pragma once

#include "kernels/reduce.h"
#include "tensor/dtype.h"

namespace ocellus::kernels {

/// Only the first `columns` of the last axis count. The length is not zero.
struct Planes {
  const void* input;
  void* output;
  size_t outer;
  size_t length;
  size_t inner;
  size_t columns;
};

/// Inclusive running sums of Float32, Int32 or Int64.
void runningSums(DType dtype, const Planes& job);
/// One total for each line of Int32 or Int64.
void reduceIntegers(DType dtype, Combine combine, const Planes& job);

}  // namespace ocellus::kernels
