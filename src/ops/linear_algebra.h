// Matrix operators that have only reference code.
#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

/// [..., M, K] times [..., K, N], for the types that `kMatMul` does not take. `matMul` chooses between them.
extern const Operator kTypedMatMul;
extern const Operator kDeterminant;

/// Of each matrix in the last two axes.
ValueId determinant(Builder& b, ValueId x);

}  // namespace ocellus::ops
