#include "kernels/packed_gemm.h"

#include <algorithm>

#include "kernels/gemm.h"
#include "kernels/integer_lanes.h"
#include "kernels/reduce.h"
#include "kernels/strided_copy.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// The code at a position of each word.
template <size_t Bits>
OCELLUS_INLINE Float4 codeAt(v128_t words, size_t position, v128_t mask) {
  const v128_t shifted = wasm_u32x4_shr(words, position * Bits);
  return toFloats(position + 1 == 32 / Bits ? shifted : wasm_v128_and(shifted, mask));
}

template <size_t Bits>
OCELLUS_KERNEL void widen(const CodePanels& layout, const float* panel, float* widened) {
  const v128_t mask = eachWord((1 << Bits) - 1);
  const size_t blockWords = layout.blockWords();
  for (size_t blocks = layout.blocks(); blocks != 0; --blocks) {
    const Float4 scales[2] = {load(panel), load(panel + 4)};
    const Float4 offsets[2] = {load(panel + 8), load(panel + 12)};
    panel += 2 * kPanelWidth;
    for (size_t left = blockWords; left != 0; --left, panel += kPanelWidth, widened += 32 / Bits * kPanelWidth) {
      const v128_t words[2] = {wasm_v128_load(panel), wasm_v128_load(panel + 4)};
      OCELLUS_UNROLL
      for (size_t i = 0; i < 32 / Bits * 2; ++i)
        store(widened + 4 * i, multiplyAdd(codeAt<Bits>(words[i % 2], i / 2, mask), scales[i % 2], offsets[i % 2]));
    }
  }
}

/// Each block adds scale * Σ x * code + offset * Σ x.
template <size_t Bits>
OCELLUS_KERNEL void multiplyPanel(const CodePanels& layout, const float* x, const float* blockSums, const float* panel,
                                  Float4 (&results)[2]) {
  const v128_t mask = eachWord((1 << Bits) - 1);
  const size_t blockWords = layout.blockWords();
  Float4 totals[2] = {results[0], results[1]};
  for (size_t blocks = layout.blocks(); blocks != 0; --blocks) {
    const float* header = panel;
    panel += 2 * kPanelWidth;
    // Two sums for each vector, so that one addition need not wait for the last.
    Float4 sums[4] = {};
    for (size_t left = blockWords; left != 0; --left, panel += kPanelWidth, x += 32 / Bits) {
      const v128_t words[2] = {wasm_v128_load(panel), wasm_v128_load(panel + 4)};
      OCELLUS_UNROLL
      for (size_t i = 0; i < 32 / Bits * 2; ++i)
        sums[i % 4] = multiplyAdd(codeAt<Bits>(words[i % 2], i / 2, mask), loadSplat(x + i / 2), sums[i % 4]);
    }
    const Float4 blockSum = loadSplat(blockSums++);
    OCELLUS_UNROLL
    for (size_t v = 0; v < 2; ++v)
      totals[v] += multiplyAdd(sums[v] + sums[v + 2], load(header + 4 * v), blockSum * load(header + 8 + 4 * v));
  }
  results[0] = totals[0];
  results[1] = totals[1];
}

}  // namespace

size_t CodePanels::panelFloats() const { return blocks() * (blockWords() + 2) * kPanelWidth; }

void packCodes(const CodePanels& layout, const uint8_t* codes, size_t rowBytes, const float* scales,
               const float* offsets, size_t columns, float* panels) {
  const size_t blocks = layout.blocks();
  const size_t blockWords = layout.blockWords();
  const size_t panelFloats = layout.panelFloats();
  if (columns % kPanelWidth != 0) zeroFloatRows(panels + columns / kPanelWidth * panelFloats, 0, 1, panelFloats);
  for (size_t column = 0; column < columns; ++column, codes += rowBytes) {
    float* target = panels + column / kPanelWidth * panelFloats + column % kPanelWidth;
    for (size_t block = 0, byte = 0; block < blocks; ++block) {
      target[0] = *scales++;
      target[kPanelWidth] = *offsets++;
      target += 2 * kPanelWidth;
      // Codes past the depth are never used, so they may be anything.
      for (size_t left = blockWords; left != 0; --left, byte += 4, target += kPanelWidth)
        wasm_v128_store32_lane(target, wasm_v128_load32_zero(codes + std::min(byte, rowBytes)), 0);
    }
  }
}

void widenPanel(const CodePanels& layout, const float* panel, float* widened) {
  (layout.bits == 2 ? widen<2> : (layout.bits == 4 ? widen<4> : widen<8>))(layout, panel, widened);
}

size_t codeVectorScratch(const CodePanels& layout) { return layout.paddedDepth() + layout.blocks(); }

void multiplyVectorByCodes(const CodePanels& layout, const float* x, const float* panels, size_t columns,
                           const Finish& finish, float* output, float* scratch) {
  float* blockSums = scratch + layout.paddedDepth();
  copyFloatRows(x, 0, scratch, 0, 1, layout.depth);
  std::fill(scratch + layout.depth, blockSums, 0.0F);
  reduceRows(Combine::Sum, scratch, layout.blocks(), layout.block, 1, blockSums);
  const auto multiply = layout.bits == 2 ? multiplyPanel<2> : (layout.bits == 4 ? multiplyPanel<4> : multiplyPanel<8>);
  const size_t panelFloats = layout.panelFloats();
  for (size_t column = 0; column < columns; column += kPanelWidth, panels += panelFloats) {
    Float4 results[2] = {};
    multiply(layout, scratch, blockSums, panels, results);
    for (size_t v = 0, at = column; v < 2 && at < columns; ++v, at += kLanes) {
      if (finish.bias) results[v] += load(finish.bias + at);
      if (finish.residual) results[v] += load(finish.residual + at);
      storeUpTo(output + at, clamp(results[v], splat(finish.low), splat(finish.high)), columns - at);
    }
  }
}

}  // namespace ocellus::kernels
