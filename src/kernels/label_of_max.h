#pragma once

#include <cstddef>
#include <cstdint>

namespace ocellus::kernels {

/// One window of a dense image. Positions and steps count pixels.
struct LabelledWindow {
  const float* image;
  size_t channels;
  size_t first;
  size_t rows;
  size_t rowStep;
  size_t columns;
  size_t columnStep;
  /// One for each pixel, or for each of its channels.
  const uint32_t* labels;
  bool perChannel;
  /// The size of a label: 1 or 2.
  size_t words;
  uint32_t* output;
};

/// Gives each channel the label of its first maximum, or zero if it has nothing but NaN.
void labelMaxima(const LabelledWindow& window);

}  // namespace ocellus::kernels
