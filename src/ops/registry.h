#pragma once

#include <span>

#include "graph/operator.h"

namespace ocellus::ops {

/// Every primitive.
std::span<const Operator* const> allOperators();

}  // namespace ocellus::ops
