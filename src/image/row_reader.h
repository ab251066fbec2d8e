// Gives the rows of any picture as packed pixels, so that filters need not know about YUV.
#pragma once

#include <array>
#include <cstdint>

#include "base/buffer.h"
#include "image/picture.h"
#include "image/taps.h"

namespace ocellus::image {

/// Packed formats are read where they lie. YUV is converted before it is filtered, because the
/// conversion clips; where few of its columns are needed, a row holds only those.
class RowReader {
 public:
  RowReader(const Picture& picture, const Taps& columns);

  Packing packing() const { return packingOf(isYuv(picture_.format) ? PixelFormat::Rgba : picture_.format); }
  /// The pixels in a row.
  int32_t length() const { return length_; }
  size_t rowBytes() const { return length_ * packing().bytes; }
  /// Where a needed column lies in a row. Neighbours stay neighbours.
  int32_t positionOf(int32_t column) const;
  /// The row holds until the next call for a row of the same parity, so two neighbours can be had at once.
  const uint8_t* read(const uint8_t* pixels, int32_t y) const;

 private:
  Picture picture_;
  int32_t firstColumn_ = 0;
  int32_t length_;
  /// Empty when a row holds every column from the first.
  Buffer pickedColumns_;
  /// For even and for odd rows.
  std::array<Buffer, 2> converted_;
};

}  // namespace ocellus::image
