#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kMatMul;

/// For reference code: the strides from a position in a product to its row and its column, and the steps along those.
struct ProductWalk {
  explicit ProductWalk(const Call& call);

  Dims xStrides;
  Dims weightStrides;
  int64_t xStep;
  int64_t weightStep;
};

/// [..., M, K] times [..., K, N], or times [..., N, K] with `transposeWeight`, plus an optional
/// bias of N. Leading axes broadcast, and vectors count as NumPy's matmul counts them.
ValueId matMul(Builder& b, ValueId x, ValueId weight, ValueId bias = kNone, bool transposeWeight = false);

}  // namespace ocellus::ops
