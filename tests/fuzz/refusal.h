#pragma once

#include <cstddef>

#include "base/function_ref.h"

namespace ocellus::fuzz {

/// Catches what the bindings turn into coded errors. Any other exception would crash the engine, and is a finding.
/// Inside, large allocations fail as they do in a full wasm heap. That keeps each case quick, and tries the paths
/// that unwind from it.
void mayRefuse(FunctionRef<void()> body);

/// Lowers the size at which allocations fail, until the outermost `mayRefuse` returns.
void refuseAbove(size_t bytes);

}  // namespace ocellus::fuzz
