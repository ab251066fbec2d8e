// Conversions between colour models. They work in place on pixels of four bytes, and keep the last.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "image/picture.h"

namespace ocellus::image {

/// Each channel becomes (factors · (channels − before)) / 2^bits + after, saturated.
struct ColorMatrix {
  /// They fit 16 bits, except that those of the second channel may have 17.
  std::array<std::array<int32_t, 3>, 3> factors;
  uint8_t bits;
  /// Otherwise the quotient is rounded down.
  bool rounds;
  std::array<uint8_t, 3> before{};
  std::array<uint8_t, 3> after{};
};

struct ColorStep {
  enum class Kind : uint8_t { None, Linear, ToHsv, FromHsv, Pack, Unpack };

  /// From a video's Y, U and V to RGB.
  static ColorStep fromVideo(ColorSpace space);

  /// The count is rounded up to a multiple of four.
  void apply(uint8_t* pixels, size_t count) const;

  Kind kind = Kind::None;
  /// For Linear, the level that the first channel is raised to. For HSV, the hue of a whole turn.
  /// For 16-bit pixels, the bits of green.
  int32_t parameter = 0;
  ColorMatrix matrix{};
};

}  // namespace ocellus::image
