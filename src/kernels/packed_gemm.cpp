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

/// The product reads codes where they lie in their words, which saves a shift for each, and x is
/// divided to make up for that. All of x is first multiplied by this, so that none of it underflows;
/// beyond 10^30 it overflows.
constexpr float kHeadroom = 1 << 28;

/// Each block adds scale * Σ x * code + offset * Σ x.
template <size_t Bits>
OCELLUS_KERNEL void multiplyPanel(const CodePanels& layout, const float* x, const float* blockSums,
                                  const uint32_t* masks, const float* panel, Float4 (&results)[2]) {
  constexpr size_t kPerWord = 32 / Bits;
  const size_t blockWords = layout.blockWords();
  Float4 totals[2] = {};
  for (size_t blocks = layout.blocks(); blocks != 0; --blocks) {
    const float* header = panel;
    panel += 2 * kPanelWidth;
    // Two sums for each vector, so that one addition need not wait for the last.
    Float4 sums[4] = {};
    for (size_t left = blockWords; left != 0; --left, panel += kPanelWidth, x += kPerWord) {
      const v128_t words[2] = {wasm_v128_load(panel), wasm_v128_load(panel + 4)};
      OCELLUS_UNROLL
      for (size_t i = 0; i < kPerWord * 2; ++i) {
        // The last code has the sign bit, and so is moved.
        const v128_t codes = i / 2 + 1 == kPerWord ? wasm_u32x4_shr(words[i % 2], 32 - Bits)
                                                   : wasm_v128_and(words[i % 2], wasm_v128_load32_splat(masks + i / 2));
        sums[i % 4] = multiplyAdd(toFloats(codes), loadSplat(x + i / 2), sums[i % 4]);
      }
    }
    const Float4 blockSum = loadSplat(blockSums++);
    OCELLUS_UNROLL
    for (size_t v = 0; v < 2; ++v)
      totals[v] += multiplyAdd(sums[v] + sums[v + 2], load(header + 4 * v), blockSum * load(header + 8 + 4 * v));
  }
  results[0] = totals[0] * (1 / kHeadroom);
  results[1] = totals[1] * (1 / kHeadroom);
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
  for (size_t block = 0; block < layout.blocks(); ++block) blockSums[block] *= kHeadroom;
  const size_t perWord = 32 / layout.bits;
  uint32_t masks[16];
  float factors[16];
  for (size_t i = 0; i < perWord; ++i) {
    const uint32_t unit = i + 1 == perWord ? 1 : 1U << (i * layout.bits);
    masks[i] = unit * ((1U << layout.bits) - 1);
    factors[i] = kHeadroom / static_cast<float>(unit);
  }
  for (size_t k = 0; k < layout.depth; k += kLanes)
    store(scratch + k, load(scratch + k) * load(factors + (k & (perWord - 1))));
  const auto multiply = layout.bits == 2 ? multiplyPanel<2> : (layout.bits == 4 ? multiplyPanel<4> : multiplyPanel<8>);
  const size_t panelFloats = layout.panelFloats();
  for (size_t column = 0; column < columns; column += kPanelWidth, panels += panelFloats) {
    Float4 results[2];
    multiply(layout, scratch, blockSums, masks, panels, results);
    for (size_t v = 0, at = column; v < 2 && at < columns; ++v, at += kLanes) {
      if (finish.bias) results[v] += load(finish.bias + at);
      if (finish.residual) results[v] += load(finish.residual + at);
      storeUpTo(output + at, clamp(results[v], splat(finish.low), splat(finish.high)), columns - at);
    }
  }
}

}  // namespace ocellus::kernels
