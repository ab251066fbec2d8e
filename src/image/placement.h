// The size of a tensor, and where a resized picture lies in it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "image/picture.h"

namespace ocellus::image {

enum class Fit : uint8_t { Stretch, Contain, Cover };
enum class Align : uint8_t { Center, Start };

/// A size of 0 is one that was not given.
struct Framing {
  int64_t width = 0;
  int64_t height = 0;
  int64_t maxSide = 0;
  int64_t multipleOf = 0;
  Fit fit = Fit::Stretch;
  Align align = Align::Center;
};

/// Along one axis, `source` pixels become `resized` pixels, which start at `offset` among the
/// `tensor` pixels. A negative offset crops.
struct AxisPlacement {
  int32_t source;
  int32_t resized;
  int32_t offset;
  int32_t tensor;

  /// The tensor pixels that show the picture. All others are padding.
  int32_t begin() const { return std::max(offset, 0); }
  int32_t end() const { return std::min(offset + resized, tensor); }
};

struct Placement {
  AxisPlacement x;
  AxisPlacement y;
};

Placement place(Size source, const Framing& framing);

}  // namespace ocellus::image
