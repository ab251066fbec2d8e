// Which source pixels make each resized pixel along one axis, and with what weights.
#pragma once

#include <cstdint>

#include "base/buffer.h"
#include "image/placement.h"

namespace ocellus::image {

enum class Filter : uint8_t { Bilinear, Nearest, Bicubic };

struct Sampling {
  Filter filter = Filter::Bilinear;
  /// False is OpenCV's resize, and true is Pillow's.
  bool antialias = false;
};

/// The taps of the pixels from `axis.begin()` to `axis.end()`, which are numbered from 0 here.
class Taps {
 public:
  /// The fraction bits of a weight. They are Pillow's, so that sums round as its sums do.
  static constexpr int kBits = 22;
  /// The fraction bits of a weight that fits a 16-bit lane.
  static constexpr int kShortBits = 14;
  static constexpr int kFineBits = kBits - kShortBits;

  /// Neighbouring source pixels, all inside the picture. The weights at its ends are not zero.
  struct Window {
    int32_t first;
    int32_t count;
  };

  Taps(const AxisPlacement& axis, Sampling sampling);

  int32_t size() const { return size_; }
  /// The largest count of any window.
  int32_t widest() const { return widest_; }
  /// Whether the pixel is the mean of two.
  bool isHalfway(int32_t pixel) const { return window(pixel).count == 2 && weightsOf(pixel)[0] == 1 << (kBits - 1); }
  Window window(int32_t pixel) const { return windows_.as<Window>()[pixel]; }
  /// With `kBits`.
  int32_t weight(int32_t pixel, int32_t tap) const { return weightsOf(pixel)[tap]; }
  /// Writes the weights with `kShortBits`. Rounding errors are carried along, and so do not add up.
  void shortWeights(int32_t pixel, int16_t* result) const;
  /// Writes the weights with all their bits, from the place of tap `firstTap` on. A pair of taps takes
  /// four numbers: the upper `kShortBits` of both, and then the remaining bits of both.
  void splitWeights(int32_t pixel, int32_t firstTap, int16_t* result) const;
  /// Whether any window has the source pixel.
  bool reads(int32_t sourcePixel) const { return reads_.data()[sourcePixel]; }

 private:
  int32_t* weightsOf(int32_t pixel) const { return weights_.as<int32_t>() + pixel * capacity_; }
  void pickNearest(const AxisPlacement& axis, bool antialias);
  void weighNeighbours(const AxisPlacement& axis, Sampling sampling);
  void allocateWeights(int32_t capacity);
  void setTaps(int32_t pixel, Window window, const double* weights, double total);

  int32_t size_;
  int32_t widest_ = 1;
  int32_t capacity_ = 0;
  Buffer windows_;
  Buffer weights_;
  Buffer reads_;
};

}  // namespace ocellus::image
