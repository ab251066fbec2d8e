// Weighted sums of one, two or four runs of floats: both passes of a separable resize.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ocellus::kernels {

/// Output run i is the sum over its `taps` entries j of weights[j] times the run at
/// `input + positions[j] * inputStride`. With one tap the weight is taken to be 1.
struct Blend {
  const float* input;
  size_t inputStride;
  const uint32_t* positions;
  const float* weights;
  size_t taps;
  float* output;
  size_t outputStride;
  size_t runs;
  size_t length;
};

void blend(const Blend& job);

}  // namespace ocellus::kernels
