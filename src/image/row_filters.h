// The SIMD loops of a separable resize. They weigh two taps with one 16-bit dot product.
#pragma once

#include <cstddef>
#include <cstdint>

#include "image/picture.h"

namespace ocellus::image {

/// Counts of pixels are multiples of this.
inline constexpr int32_t kFilterGroup = 4;

struct RowFilter {
  Packing packing;
  size_t count;
  /// For each pixel, the byte of its first tap.
  const uint32_t* offsets;
  /// Pairs of taps for each pixel.
  size_t pairs;
  const int16_t* weights;
};

/// Takes one tap for each pixel, and gives RGBA bytes.
void pickPixels(const RowFilter& filter, const uint8_t* row, uint8_t* rgba);

/// The same where the pixels follow each other.
void copyPixels(const RowFilter& filter, const uint8_t* row, uint8_t* rgba);

/// Takes Taps::shortWeights. Gives RGBA for `blendRows`, neither rounded nor clipped.
void filterRow(const RowFilter& filter, const uint8_t* row, int16_t* filtered);

/// The same, but rounded and clipped to whole levels, as Pillow does between its passes. A wrong
/// rounding here could grow in the second pass, so it takes Taps::splitWeights.
void filterRowToLevels(const RowFilter& filter, const uint8_t* row, int16_t* filtered);

/// A whole bilinear sample in one step, for one pair of Taps::shortWeights.
/// `upperWeight` has Taps::kShortBits, and `scratch` has room for a row of RGBA twice over.
void interpolateRows(const RowFilter& filter, const uint8_t* upper, const uint8_t* lower, int16_t upperWeight,
                     int16_t* scratch, uint8_t* rgba);

/// The same where pixels have four bytes and every weight is a half, as after dividing by an even number.
void averageRows(const RowFilter& filter, const uint8_t* upper, const uint8_t* lower, uint8_t* rgba);

struct RowBlend {
  /// Elements in a row; a multiple of 16.
  size_t length;
  size_t pairs;
  const void* const* rows;
  const int16_t* weights;
};

/// Takes filtered rows and Taps::shortWeights.
void blendRows(const RowBlend& blend, bool hasAlpha, uint8_t* rgba);

/// Takes rows of bytes, in any packing, and Taps::splitWeights.
void blendBytes(const RowBlend& blend, uint8_t* blended);

}  // namespace ocellus::image
