#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ocellus::postprocess {

/// Resamples a mask bilinearly onto the picture that it was computed from.
struct MaskMapping {
  /// One channel, whose values lie `step` apart.
  const float* mask;
  size_t step;
  size_t maskWidth;
  size_t maskHeight;
  /// From the picture to the mask, row-major, in continuous pixel coordinates.
  std::array<double, 9> matrix;
  size_t width;
  size_t height;
  /// Floats, or bytes in which 0 to 1 has become 0 to 255. Pixels that fall outside the mask get 0.
  void* output;
  bool asBytes;
};

void mapMask(const MaskMapping& job);

}  // namespace ocellus::postprocess
