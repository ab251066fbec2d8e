// The sampler for any affine or perspective map. It reads each tap where it lies in the picture.
#pragma once

#include <cstdint>

#include "image/color.h"
#include "image/matrix.h"
#include "image/picture.h"
#include "image/taps.h"

namespace ocellus::image {

/// What lies beyond the picture.
enum class Border : uint8_t {
  /// The nearest point of the picture.
  Clamp,
  /// The border's colour, wherever a pixel maps beyond the centres of the outermost pixels.
  Cut,
  /// The picture again.
  Repeat,
  /// Pixels of the border's colour, which blend with the edge.
  Blend,
};

struct Warp {
  /// From the result to the picture. Whole coordinates are the centres of pixels.
  Matrix toSource = kIdentity;
  Filter filter = Filter::Bilinear;
  /// The bicubic kernel's slope at 1.
  float cubicSlope = -0.75F;
  Border border = Border::Blend;
  /// As it is after `decode`, with the first channel in the lowest byte.
  uint32_t borderColor = 0;
  /// For each tap, before blending. It gets a packed pixel as RGBA, and YUV as Y, U, V and alpha.
  ColorStep decode{};
};

class Warper {
 public:
  /// A pixel's position is reached in float32 from the first of its run, which has this many.
  static constexpr int32_t kRunLength = 128;

  Warper(const Picture& picture, const Warp& warp);

  /// As it is sampled: the matrix may have lost a factor, and the filter be a simpler one with the same results.
  const Warp& warp() const { return warp_; }
  /// The taps along each axis.
  int taps() const;

  /// The pixels of the picture on which those of an area of the result depend, and a few more.
  Area sourceOf(const Area& area) const;

  /// Writes four bytes a pixel, for a count that is rounded up to a multiple of four.
  /// Up to Buffer::kSlack bytes past the pixels are read.
  void sample(const uint8_t* pixels, int32_t row, Interval columns, uint8_t* result) const;

 private:
  Picture picture_;
  Warp warp_;
};

}  // namespace ocellus::image
