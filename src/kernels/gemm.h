// The one matrix product under all dense convolutions and matmuls.
#pragma once

#include "kernels/finish.h"

namespace ocellus::kernels {

/// The right-hand matrix is packed in panels of this many columns, each [depth][kPanelWidth].
inline constexpr size_t kPanelWidth = 8;
/// Row counts that are multiples of this use only the best tile, in every build.
inline constexpr size_t kGemmRowMultiple = 12;

/// For an engine whose compiler keeps the largest tile in registers: it is 7% faster there, and 40%
/// slower where it is spilled. Results do not change. Call it before any product.
void useTallTiles();
bool usesTallTiles();

size_t packedSize(size_t depth, size_t columns);

/// Packs a matrix whose element (k, column) is `source[k * depthStride + column * columnStride]`.
void packPanels(const float* source, size_t depthStride, size_t columnStride, size_t depth, size_t columns,
                float* panels);

/// c = finish(a × panels). All sizes are at least 1.
struct Gemm {
  const float* a;
  size_t aStride;
  const float* panels;
  float* c;
  size_t cStride;
  size_t rows;
  size_t depth;
  size_t columns;
  Finish finish;

  /// What is left from that column on, which must start a panel.
  Gemm fromColumn(size_t column) const {
    return {a,    aStride, panels + column * depth, c + column,          cStride,
            rows, depth,   columns - column,        finish.at(0, column)};
  }
};

/// The bits of a result do not depend on how the rows, or whole panels, are divided among calls.
void gemm(const Gemm& job);

}  // namespace ocellus::kernels
