// Weighted sums of runs of floats: both passes of a separable resize, and samples of an image.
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

/// A weighted sum of up to four pixels. With none, it is zero.
struct PixelSample {
  size_t taps;
  size_t pixels[4];
  float weights[4];
};

enum class Accumulate : uint8_t { Replace, Add, Max };

/// Combines a sample of a dense image with the pixel at `output`, which is whole vectors.
void accumulateSample(Accumulate how, const PixelSample& sample, const float* image, size_t channels, float* output);

}  // namespace ocellus::kernels
