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

  /// Rows that are not read may hold anything.
  bool readsRow(int32_t y) const { return rows_.reads(y); }

  /// Fills all of `tensor`, padding included. Up to Buffer::kSlack bytes past the pixels are read.
  void run(const uint8_t* pixels, const TensorWriter& writer, void* tensor);

 private:
  void prepareRowFilter();
  const int16_t* filteredRow(const uint8_t* pixels, int32_t y);
  /// Leaves the row in `sampled_`.
  void sampleRow(const uint8_t* pixels, int32_t row);

  Placement placement_;
  bool antialias_;
  Taps columns_;
  Taps rows_;
  RowReader reader_;

  RowFilter filter_{};
  Buffer filterOffsets_;
  Buffer filterWeights_;
  /// A ring of filtered rows, and the source row that each holds.
  Buffer ring_;
  Buffer ringRows_;
  Buffer blendRows_;
  Buffer blendWeights_;
  Buffer sampled_;
};

}  // namespace ocellus::image
