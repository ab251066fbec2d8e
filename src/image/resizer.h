// The sampler for upright rectangles. It filters each source row that it needs once, keeps the
// last few, and blends them, so that nothing the size of a picture is ever stored.
#pragma once

#include <cstdint>

#include "base/buffer.h"
#include "image/picture.h"
#include "image/placement.h"
#include "image/row_filters.h"
#include "image/row_reader.h"
#include "image/taps.h"
#include "image/tensor_writer.h"

namespace ocellus::image {

class Resizer {
 public:
  Resizer(const Picture& picture, const Placement& placement, Sampling sampling);

  const Placement& placement() const { return placement_; }
  const Taps& columns() const { return columns_; }
  const Taps& rows() const { return rows_; }
  /// Whether the first pass ends in whole levels.
  bool roundsBetweenPasses() const { return antialias_; }
  /// Whether the first pass is the vertical one.
  bool blendsFirst() const { return blendsFirst_; }

  /// Rows that are not read may hold anything.
  bool readsRow(int32_t y) const { return rows_.reads(y); }

  /// Fills all of `tensor`, with its padding unless it `isPadded` from an earlier run. Up to
  /// Buffer::kSlack bytes past the pixels are read.
  void run(const uint8_t* pixels, const TensorWriter& writer, void* tensor, bool isPadded = false);

 private:
  void prepareRowFilter();
  const void* rowForBlending(const uint8_t* pixels, int32_t y);
  /// Leaves the row in `sampled_`.
  void sampleRow(const uint8_t* pixels, int32_t row);
  void interpolateRow(const uint8_t* pixels, int32_t row);
  void blendThenFilter(const RowBlend& blend);

  Placement placement_;
  bool antialias_;
  bool blendsFirst_;
  Taps columns_;
  Taps rows_;
  RowReader reader_;
  /// Whether two by two pixels are weighed in one step. The ring then holds their weights.
  bool interpolates_;
  bool columnsAreHalfway_ = true;
  bool columnsFollowOn_ = true;

  RowFilter filter_{};
  Buffer filterOffsets_;
  Buffer filterWeights_;

  /// The last few rows for blending, and the source row that each stands for.
  Buffer ring_;
  Buffer ringRows_;
  size_t blendLength_;
  size_t ringStride_;
  Buffer blendRows_;
  Buffer blendWeights_;

  /// Only where rows are blended first.
  Buffer blended_;
  Buffer filtered_;
  Buffer sampled_;
};

}  // namespace ocellus::image
