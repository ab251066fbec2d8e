#include "image/row_reader.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "image/yuv.h"

namespace ocellus::image {
namespace {

/// Picking out a pixel costs about as much as converting this many in a run.
constexpr int32_t kPickingCost = 2;

}  // namespace

RowReader::RowReader(const Picture& picture, const Taps& columns) : picture_(picture), length_(picture.size.width) {
  if (!isYuv(picture.format)) return;
  int32_t end = picture.size.width;
  while (!columns.reads(end - 1)) --end;
  while (!columns.reads(firstColumn_)) ++firstColumn_;
  firstColumn_ -= firstColumn_ % 2;
  length_ = end - firstColumn_;

  int32_t needed = 0;
  for (int32_t x = firstColumn_; x < end; ++x) needed += columns.reads(x);
  if (needed * kPickingCost < length_) {
    length_ = needed;
    const int32_t padded = roundUp(needed, kYuvGroup);
    pickedColumns_.reserve(padded * sizeof(int32_t));
    int32_t* picked = pickedColumns_.as<int32_t>();
    for (int32_t x = firstColumn_; x < end; ++x) {
      if (columns.reads(x)) *picked++ = x;
    }
    for (int32_t i = needed; i < padded; ++i) *picked++ = end - 1;
  }
  for (Buffer& row : converted_) row.reserve(roundUp(length_, kYuvGroup) * kRgbaBytes);
}

int32_t RowReader::positionOf(int32_t column) const {
  const int32_t* picked = pickedColumns_.as<int32_t>();
  if (!picked) return column - firstColumn_;
  return static_cast<int32_t>(std::lower_bound(picked, picked + length_, column) - picked);
}

const uint8_t* RowReader::read(const uint8_t* pixels, int32_t y) const {
  if (!isYuv(picture_.format)) return pixels + picture_.planes[0].offsetOfRow(y);
  const YuvRow row(picture_, pixels, y);
  uint8_t* rgba = converted_[y % 2].data();
  if (pickedColumns_.data()) {
    convertYuvColumns(row, pickedColumns_.as<int32_t>(), length_, rgba);
  } else {
    convertYuvRun(row, firstColumn_, length_, rgba);
  }
  return rgba;
}

}  // namespace ocellus::image
