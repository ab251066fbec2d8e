#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

/// NumPy's einsum, as transposes, matrix products and sums. Operands are contracted from left to right.
ValueId einsum(Builder& b, std::string_view equation, const Values& operands);

}  // namespace ocellus::ops
