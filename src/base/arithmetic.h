// Size arithmetic. Sizes are int64_t until `toSize` has checked them: size_t has 32 bits in wasm,
// and an overrun in linear memory does not trap.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ocellus {

/// The largest single allocation, and so the largest tensor, in bytes.
inline constexpr int64_t kMaxAllocation = (int64_t{1} << 31) - 4096;

/// These throw LIMIT_EXCEEDED rather than wrap.
int64_t checkedAdd(int64_t a, int64_t b);
int64_t checkedMultiply(int64_t a, int64_t b);
size_t toSize(int64_t bytes);

/// For a >= 0 and b > 0.
template <class T>
constexpr T ceilDivide(T a, T b) {
  return a / b + (a % b != 0 ? 1 : 0);
}

template <class T>
constexpr T roundUp(T a, T multiple) {
  return ceilDivide(a, multiple) * multiple;
}

/// Truncates toward zero and saturates; NaN gives 0. A plain cast is undefined for these.
int64_t saturateToInteger(double value);

}  // namespace ocellus
