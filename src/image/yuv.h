// YUV 4:2:0 to RGBA. As in OpenCV, four pixels share one chroma sample, which is not interpolated.
#pragma once

#include <cstdint>

#include "image/color.h"
#include "image/picture.h"

namespace ocellus::image {

/// Counts are rounded up to this many pixels; outputs and lists of columns need room for that.
inline constexpr int32_t kYuvGroup = 8;

struct YuvRow {
  YuvRow(const Picture& picture, const uint8_t* pixels, int32_t row);

  const uint8_t* y;
  const uint8_t* u;
  const uint8_t* v;
  /// The bytes from one U or V sample to the next.
  int32_t chromaStep;
  ColorSpace colorSpace;
};

/// What rows are converted by. The luma term and the chroma term each lose `kDroppedYuvBits` before they are added.
ColorMatrix rowMatrixOf(ColorSpace space);
inline constexpr int kDroppedYuvBits = 8;

/// `first` is even.
void convertYuvRun(const YuvRow& row, int32_t first, int32_t count, uint8_t* rgba);
void convertYuvColumns(const YuvRow& row, const int32_t* columns, int32_t count, uint8_t* rgba);

}  // namespace ocellus::image
