// How the points of a grid fall on an image. The primitive and its kernel share these terms.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ocellus {

/// The first two take the nearest pixel, and differ in where a tie goes.
enum class GridFilter : uint8_t { RoundHalfEven, RoundHalfUp, Linear, Cubic };

/// What lies outside the image. With Cube, the image is six faces (+x, -x, +y, -y, +z, -z), each
/// clamped at its own edges, and a point is a direction from the centre.
enum class GridBorder : uint8_t { Zeros, Clamp, Reflect, Cube };

struct GridAxis {
  /// A grid value g is at the pixel position (g + shift) * scale + offset.
  float shift;
  float scale;
  float offset;
  /// The position of the last pixel.
  float last;
  /// The mirrors of Reflect are at `offset` and this far after it. It is never zero.
  float span;
  /// In pixels.
  int32_t stride;
};

struct GridGeometry {
  /// Floats count exactly up to twice this. Positions beyond it, and NaN, are taken to be at it.
  static constexpr float kFarthest = 1 << 23;
  static constexpr float kCubicCoefficient = -0.75F;

  GridFilter filter;
  GridBorder border;
  /// Two or three, in the order x, y, z. A cube has those of one face.
  size_t axisCount;
  std::array<GridAxis, 3> axes;
  /// The pixels in one face of a cube.
  int32_t facePixels;

  size_t tapsPerAxis() const {
    if (filter == GridFilter::Cubic) return 4;
    return filter == GridFilter::Linear ? 2 : 1;
  }
};

}  // namespace ocellus
