// The matrix product for a left side that is largely zeros, as it is after a ReLU.
#pragma once

#include "kernels/gemm.h"

namespace ocellus::kernels {

/// As `gemm`, and with the same sums, but for the sign of a zero. The panels must be finite.
void gemmSkippingZeros(const Gemm& job);

/// The share of nonzero elements below which that is the faster for so many columns. It may be negative.
float densityThatGains(size_t depth, size_t columns);

/// The share of nonzero elements in a fixed sample of a matrix.
float sampleDensity(const float* data, size_t stride, size_t rows, size_t columns);

/// `count` is a multiple of four.
bool allFinite(const float* data, size_t count);

}  // namespace ocellus::kernels
