// Affine and perspective maps of the plane.
#pragma once

#include <array>

namespace ocellus::image {

/// 3×3, row-major, applied to the column (x, y, 1).
using Matrix = std::array<double, 9>;

constexpr Matrix scaleThenShift(double scaleX, double scaleY, double shiftX, double shiftY) {
  return {scaleX, 0, shiftX, 0, scaleY, shiftY, 0, 0, 1};
}

}  // namespace ocellus::image
