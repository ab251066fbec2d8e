// Primitives from 8-bit integers to 8-bit integers. Only passes make them. Those that compute do so
// in float32, and end as ByteResult says.
#pragma once

#include "ops/integer_product.h"

namespace ocellus::ops {

/// table[byte], where a signed byte counts as the unsigned one with the same bits.
extern const Operator kLookUp;
/// The sum or the product of (a - zeros[0]) * first and (b - zeros[1]) * second, which broadcast.
extern const Operator kIntegerArithmetic;
/// pool(x - input_zero) * scale. Its leading attributes are those of `pool`.
extern const Operator kIntegerPool;

}  // namespace ocellus::ops
