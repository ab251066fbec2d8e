#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kMatMul;

/// [..., M, K] times [..., K, N], or times [..., N, K] with `transposeWeight`, plus an optional
/// bias of N. Leading axes broadcast, and vectors count as NumPy's matmul counts them.
ValueId matMul(Builder& b, ValueId x, ValueId weight, ValueId bias = kNone, bool transposeWeight = false);

}  // namespace ocellus::ops
