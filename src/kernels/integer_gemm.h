// The exact product of 8-bit matrices, under integer convolutions and matmuls.
#pragma once

#include "kernels/integer_product.h"

namespace ocellus::kernels {

/// Packed weights are panels of kPanelWidth columns, each followed by the sums of its columns.
size_t integerPanelBytes(size_t depth);

/// Packs a matrix whose element (k, column) is `source[k * depthStride + column * columnStride] ^ flip`.
void packIntegerPanels(const uint8_t* source, size_t depthStride, size_t columnStride, size_t depth, size_t columns,
                       uint8_t flip, uint8_t* panels);

/// Rows of activations as the product reads them.
struct IntegerRows {
  const uint8_t* data;
  size_t stride;
  /// The sum of each row, or null where the weights have no zero points.
  const int32_t* sums;
};

size_t integerRowsScratch(size_t rows, size_t depth);
/// Copies the rows only if they are not yet in the right form. `flip` is 0x80 for signed bytes.
IntegerRows prepareIntegerRows(const uint8_t* source, size_t stride, size_t rows, size_t depth, uint8_t flip,
                               bool withSums, uint8_t* scratch);

/// Writes the patch of each output pixel, in the order (row, column, channel), and up to 15 bytes
/// more. Output pixels are numbered through the whole batch.
void gatherBytePatches(const WindowedBytes& input, uint8_t padding, size_t firstPixel, size_t pixels, uint8_t* patches);

/// The terms of whole panels, whose first column is `firstChannel`.
void findPanelTerms(const ChannelNumbers& numbers, size_t firstChannel, size_t columns, const uint8_t* panels,
                    size_t depth, ChannelTerms* terms);

/// All sizes are at least 1.
struct IntegerGemm {
  IntegerRows a;
  const uint8_t* panels;
  const ChannelTerms* terms;
  size_t rows;
  size_t depth;
  size_t columns;
  IntegerOutput output;
};

void integerGemm(const IntegerGemm& job);

}  // namespace ocellus::kernels
