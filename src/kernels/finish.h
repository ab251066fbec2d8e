#pragma once

#include <cstddef>
#include <limits>

namespace ocellus::kernels {

/// What a convolution or product does to its sums while they are still in registers:
/// clamp(sum + bias + residual, low, high). NaN passes the clamp.
struct Finish {
  /// One value for each output column, or null.
  const float* bias = nullptr;
  /// Laid out like the output, or null.
  const float* residual = nullptr;
  size_t residualStride = 0;
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  void clampAs(const Finish& other) {
    low = other.low;
    high = other.high;
  }

  /// The same for the part of the output that starts at that row and column.
  Finish at(size_t row, size_t column) const {
    return {bias ? bias + column : nullptr, residual ? residual + row * residualStride + column : nullptr,
            residualStride, low, high};
  }
};

/// Whether the kernels were compiled with relaxed SIMD.
bool usesRelaxedSimd();

}  // namespace ocellus::kernels
