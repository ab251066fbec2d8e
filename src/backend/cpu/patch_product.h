// A convolution as a matrix product: each output pixel is its patch of the input times the packed
// weights. Patches are gathered a block at a time, so they never leave the cache.
#pragma once

#include "backend/cpu/epilogue.h"
#include "ops/window.h"

namespace ocellus::cpu {

struct PatchProduct {
  Rows input;
  ops::WindowAxes axes;
  size_t groups;
  /// In each group.
  size_t channels;
  size_t outputs;
  /// The groups' panels, one set after the other.
  const float* panels;

  /// Rows of `channels` values, times one matrix.
  static PatchProduct ofRows(Rows input, size_t rows, size_t channels, size_t outputs, const float* panels);

  size_t depth() const { return static_cast<size_t>(axes[0].kernel * axes[1].kernel) * channels; }
  /// Whether the patches are the input's own pixels, so that nothing needs gathering.
  bool isPointwise() const;
  size_t scratchFloats(size_t pixels) const;

  /// Output pixels are numbered through the whole batch. Columns count within each group, and the
  /// first must start a panel. `target` and `finish` are for column 0 of the first pixel.
  void run(size_t firstPixel, size_t pixels, size_t firstColumn, size_t columns, Rows target,
           const kernels::Finish& finish, float* scratch) const;
};

/// Adds the step for a whole node that is one such product.
void addProductStep(Lowering& lowering, std::string_view kernel, const PatchProduct& product);

}  // namespace ocellus::cpu
