// Floats times weights of 2, 4 or 8 bits, which stay packed.
#pragma once

#include <cstdint>

#include "kernels/finish.h"

namespace ocellus::kernels {

/// A panel has kPanelWidth columns. For each block it holds their scales, their offsets, and then
/// their codes, as 32-bit words of neighbours in depth.
struct CodePanels {
  size_t bits;
  size_t depth;
  /// A whole number of words, which may be more than the depth.
  size_t block;

  size_t blocks() const { return (depth + block - 1) / block; }
  size_t blockWords() const { return block * bits / 32; }
  size_t paddedDepth() const { return blocks() * block; }
  size_t panelFloats() const;
};

/// `codes` has one row of `rowBytes` for each column, and the other two are [columns][blocks].
void packCodes(const CodePanels& layout, const uint8_t* codes, size_t rowBytes, const float* scales,
               const float* offsets, size_t columns, float* panels);

/// Widens one panel to that of the float product. It writes `paddedDepth` rows.
void widenPanel(const CodePanels& layout, const float* panel, float* widened);

size_t codeVectorScratch(const CodePanels& layout);
/// One row of `depth` floats times `columns`, straight from the codes.
void multiplyVectorByCodes(const CodePanels& layout, const float* x, const float* panels, size_t columns,
                           const Finish& finish, float* output, float* scratch);

}  // namespace ocellus::kernels
