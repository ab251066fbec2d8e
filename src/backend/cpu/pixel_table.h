#pragma once

#include "backend/cpu/lowering.h"
#include "ops/window.h"

namespace ocellus::cpu {

/// A pointer for each pixel of a padded batch of images. Padding points at a pixel of zeros.
class PixelTable {
 public:
  /// The table is `height` × `width` per image, and the image starts after the axes' `before`.
  PixelTable(const Lowering& lowering, const ops::WindowAxes& axes, int64_t height, int64_t width);

  size_t width() const { return width_; }
  const float* const* at(size_t image, size_t y, size_t x) const {
    return pointers_.as<const float*>() + (image * height_ + y) * width_ + x;
  }

 private:
  size_t height_;
  size_t width_;
  Tensor zeros_;
  Buffer pointers_;
};

}  // namespace ocellus::cpu
