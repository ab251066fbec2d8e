#pragma once

#include "backend/cpu/lowering.h"
#include "ops/window.h"

namespace ocellus::cpu {

/// Copies the windows of a batch of images into rows, with zeros for padding.
class Patches {
 public:
  /// A patch has `channels` of each pixel.
  Patches(Rows input, const ops::WindowAxes& axes, size_t channels);

  Rows input() const { return input_; }
  size_t channels() const { return channels_; }
  size_t depth() const { return rowFloats_ * static_cast<size_t>(axes_[0].kernel); }
  const ops::WindowAxes& axes() const { return axes_; }
  /// Whether the patches are the input's own pixels, so that nothing needs gathering.
  bool isPointwise() const { return isPointwise_; }

  /// Output pixels are numbered through the whole batch.
  void gather(size_t firstChannel, size_t firstPixel, size_t pixels, float* patches) const;

 private:
  /// `source` is the input row under the first of the kernel's rows that are `inside`.
  void gatherInRow(const float* source, ops::InsideTaps inside, size_t first, size_t last, float* patches) const;

  Rows input_;
  ops::WindowAxes axes_;
  size_t channels_;
  /// Of one row of the kernel.
  size_t rowFloats_;
  bool isPointwise_;
  /// Whether neighbouring taps are one run of memory.
  bool isContiguous_;
  /// The output columns whose windows do not reach past either side.
  size_t firstWhole_;
  size_t lastWhole_;
};

}  // namespace ocellus::cpu
