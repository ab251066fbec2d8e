// A convolution as a matrix product: each output pixel is its patch of the input times the packed
// weights. Patches are gathered a block at a time, so they never leave the cache.
#pragma once

#include "backend/cpu/epilogue.h"
#include "backend/cpu/patches.h"
#include "backend/cpu/slabs.h"

namespace ocellus::cpu {

struct PatchProduct {
  /// Of one group.
  Patches patches;
  size_t groups;
  /// In each group.
  size_t outputs;
  /// Each group's matrix as Slabs packs it, one after the other.
  const float* panels;
  GemmKernel kernel = kernels::gemm;

  /// Rows of `channels` values, times one matrix.
  static PatchProduct ofRows(Rows input, size_t rows, size_t channels, size_t outputs, const float* panels);

  size_t scratchFloats(size_t pixels) const;

  /// Output pixels are numbered through the whole batch. Columns count within each group, and the
  /// first must start a panel. `target` and `finish` are for column 0 of the first pixel.
  void run(size_t firstPixel, size_t pixels, size_t firstColumn, size_t columns, Rows target,
           const kernels::Finish& finish, float* scratch) const;
};

/// The output of a product, cut into tasks. With few rows, threads share out the columns instead, so
/// that each weight is read by one core only.
class ProductTasks {
 public:
  /// `cycles` is for one row. A product that `gathers` its rows does so anew for each part of the columns.
  ProductTasks(const Lowering& lowering, size_t rows, size_t maxRows, size_t columns, double cycles, bool mayCutColumns,
               bool gathers);

  size_t count() const { return rows_.count() * columns_.count(); }
  size_t maxRows() const { return rows_.maxLength(); }

  struct Block {
    size_t row;
    size_t rows;
    size_t column;
    size_t columns;
  };
  Block block(size_t task) const;

 private:
  Blocks rows_{0, 1};
  Blocks columns_{0, 1};
};

/// Adds the step for a whole node that is one such product.
void addProductStep(Lowering& lowering, std::string_view kernel, const PatchProduct& product);

}  // namespace ocellus::cpu
