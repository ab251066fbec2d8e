#pragma once

#include "base/function_ref.h"

namespace ocellus::fuzz {

/// Catches what the bindings turn into coded errors. Any other exception would crash the engine, and is a finding.
/// Inside, large allocations fail as they do in a full wasm heap. That keeps each case quick, and tries the paths
/// that unwind from it.
void mayRefuse(FunctionRef<void()> body);

}  // namespace ocellus::fuzz
