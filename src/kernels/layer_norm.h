#pragma once

#include <cstddef>

namespace ocellus::kernels {

struct LayerNorm {
  size_t length;
  /// One value for each position of a row, or null.
  const float* scale;
  const float* shift;
  float epsilon;
  /// Whether the mean is taken off.
  bool centre;
};

/// Normalises each of `rows` dense rows.
void layerNorm(const LayerNorm& norm, const float* input, float* output, size_t rows);

}  // namespace ocellus::kernels
