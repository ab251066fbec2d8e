#include "base/arithmetic.h"

#include <cmath>
#include <limits>

#include "base/error.h"

namespace ocellus {

int64_t checkedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail(ErrorCode::LimitExceeded, "a size overflows 64 bits");
  return sum;
}

int64_t checkedMultiply(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail(ErrorCode::LimitExceeded, "a size overflows 64 bits");
  return product;
}

size_t toSize(int64_t bytes) {
  if (bytes < 0 || bytes > kMaxAllocation) {
    fail(ErrorCode::LimitExceeded, "a buffer of ", bytes, " bytes is over the limit of 2 GiB");
  }
  return static_cast<size_t>(bytes);
}

int64_t saturateToInteger(double value) {
  if (std::isnan(value)) return 0;
  if (value >= 0x1p63) return std::numeric_limits<int64_t>::max();
  if (value <= -0x1p63) return std::numeric_limits<int64_t>::min();
  return static_cast<int64_t>(value);
}

}  // namespace ocellus
