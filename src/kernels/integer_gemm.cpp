#include "kernels/integer_gemm.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/arithmetic.h"
#include "kernels/gemm.h"
#include "kernels/integer_lanes.h"
#include "kernels/strided_copy.h"

namespace ocellus::kernels {
namespace {

using namespace simd;
using enum IntegerOutput::Kind;

/// In a panel, each column has this many neighbours in depth side by side: what one lane multiplies.
size_t depthPerLane() { return dotProduct() == DotProduct::Unusable ? 2 : 4; }
size_t paddedDepth(size_t depth) { return roundUp(depth, depthPerLane()); }

template <size_t Rows>
OCELLUS_INLINE void finishTile(const v128_t (&sums)[Rows][2], const ChannelTerms* terms, const IntegerOutput& output,
                               size_t row, size_t column) {
  const size_t stride = output.stride;
  if (output.kind == Bytes) {
    uint8_t* target = output.data + row * stride + column;
    const auto halvesOf = [&](size_t r) {
      return roundToHalves(scaled(sums[r][0], terms[0]), scaled(sums[r][1], terms[1]), output.levels);
    };
    // Two rows to a vector.
    v128_t bytes[(Rows + 1) / 2];
    OCELLUS_UNROLL
    for (size_t r = 0; r < Rows; r += 2)
      bytes[r / 2] = wasm_u8x16_narrow_i16x8(halvesOf(r), halvesOf(std::min(r + 1, Rows - 1)));
    if (!output.levels.onlySaturates) {
      OCELLUS_UNROLL
      for (v128_t& pair : bytes) pair = clampAndFlip(pair, output.levels);
    }
    OCELLUS_UNROLL
    for (size_t r = 0; r < Rows; r += 2) {
      wasm_v128_store64_lane(target + r * stride, bytes[r / 2], 0);
      if (r + 1 < Rows) wasm_v128_store64_lane(target + (r + 1) * stride, bytes[r / 2], 1);
    }
    return;
  }
  uint8_t* target = output.data + row * stride + column * 4;
  OCELLUS_UNROLL
  for (size_t r = 0; r < Rows; ++r) {
    wasm_v128_store(target + r * stride, sums[r][0]);
    wasm_v128_store(target + r * stride + 16, sums[r][1]);
  }
}

/// Computes `tiles` tiles of `Rows` rows, each across all `job.columns`, which must be whole panels.
/// It leaves floats as their sums.
template <size_t Rows, bool Dots>
OCELLUS_KERNEL void multiplyTiles(const IntegerGemm& job, size_t firstRow, size_t tiles) {
  const size_t aStride = job.a.stride;
  const size_t rowBytes = Dots ? roundUp<size_t>(job.depth, 4) : roundUp<size_t>(job.depth, 2) * 2;
  for (size_t row = firstRow; tiles != 0; --tiles, row += Rows) {
    const uint8_t* panel = job.panels;
    for (size_t column = 0; column < job.columns; column += kPanelWidth, panel += kPanelWidth * 4) {
      const ChannelTerms* terms = job.terms + column / kLanes;
      v128_t sums[Rows][2];
      OCELLUS_UNROLL
      for (size_t v = 0; v < 2; ++v) {
        OCELLUS_UNROLL
        for (size_t r = 0; r < Rows; ++r) sums[r][v] = wasm_v128_load(terms[v].start);
      }
      if (const int32_t* rowSums = job.a.sums) {
        OCELLUS_UNROLL
        for (size_t r = 0; r < Rows; ++r) {
          OCELLUS_UNROLL
          for (size_t v = 0; v < 2; ++v) {
            sums[r][v] = wasm_i32x4_add(sums[r][v], wasm_i32x4_mul(wasm_v128_load32_splat(rowSums + row + r),
                                                                   wasm_v128_load(terms[v].rowFactor)));
          }
        }
      }

      const uint8_t* a = job.a.data + row * aStride;
      const uint8_t* const end = a + rowBytes;
      do {
        const v128_t b[2] = {Dots ? wasm_v128_load(panel) : wasm_i16x8_load8x8(panel),
                             Dots ? wasm_v128_load(panel + 16) : wasm_i16x8_load8x8(panel + 8)};
        OCELLUS_UNROLL
        for (size_t r = 0; r < Rows; ++r) {
          const v128_t x = wasm_v128_load32_splat(a + r * aStride);
          OCELLUS_UNROLL
          for (size_t v = 0; v < 2; ++v)
            sums[r][v] = Dots ? addDot(b[v], x, sums[r][v]) : addPairs(b[v], x, sums[r][v]);
        }
        panel += Dots ? 32 : 16;
        a += 4;
      } while (a != end);
      finishTile(sums, terms, job.output, row, column);
    }
  }
}

/// Turns whole panels of sums into floats, in place.
OCELLUS_KERNEL void finishFloats(const IntegerGemm& job) {
  const Finish& finish = job.output.finish;
  const Float4 low = constant(finish.low);
  const Float4 high = constant(finish.high);
  const size_t columns = job.columns;
  for (size_t row = 0; row < job.rows; ++row) {
    auto* values = reinterpret_cast<float*>(job.output.data + row * job.output.stride);
    const float* residual = finish.at(row, 0).residual;
    const ChannelTerms* terms = job.terms;
    for (size_t column = 0; column < columns; column += kLanes, ++terms) {
      Float4 value = scaled(wasm_v128_load(values + column), *terms) + load(terms->bias);
      if (residual) value += load(residual + column);
      store(values + column, clamp(value, low, high));
    }
  }
}

using TileKernel = void (*)(const IntegerGemm&, size_t, size_t);
/// As in the float product. Products of pairs need a register more, and so have no tall tile.
constexpr size_t kSafeTileRows = 4;
constexpr size_t kTallTileRows = 6;

template <bool Dots, size_t... Row>
constexpr std::array<TileKernel, sizeof...(Row)> tileKernels(std::index_sequence<Row...> /*rows*/) {
  return {multiplyTiles<Row + 1, Dots>...};
}

void multiplyPanels(const IntegerGemm& job) {
  static constexpr auto kPairKernels = tileKernels<false>(std::make_index_sequence<kSafeTileRows>());
  const TileKernel* kernels = kPairKernels.data();
  size_t tileRows = kSafeTileRows;
  if constexpr (kMayDot) {
    static constexpr auto kDotKernels = tileKernels<true>(std::make_index_sequence<kTallTileRows>());
    if (dotProduct() != DotProduct::Unusable) {
      kernels = kDotKernels.data();
      if (usesTallTiles()) tileRows = kTallTileRows;
    }
  }
  const size_t tiles = ceilDivide(job.rows, tileRows);
  const size_t rows = job.rows / tiles;
  const size_t taller = job.rows % tiles;
  if (taller != 0) kernels[rows](job, 0, taller);
  kernels[rows - 1](job, taller * (rows + 1), tiles - taller);
  if (job.output.kind == Floats) finishFloats(job);
}

/// A last panel that is not whole goes through a small buffer.
void multiplyRaggedPanel(const IntegerGemm& job) {
  constexpr size_t kRows = 48;
  const size_t size = job.output.elementSize();
  alignas(16) uint8_t buffer[kRows * kPanelWidth * 4];
  IntegerGemm part = job;
  part.columns = kPanelWidth;
  for (size_t row = 0; row < job.rows; row += kRows) {
    part.a = {job.a.data + row * job.a.stride, job.a.stride, job.a.sums ? job.a.sums + row : nullptr};
    part.rows = std::min(kRows, job.rows - row);
    part.output = job.output.at(row, 0);
    uint8_t* target = std::exchange(part.output.data, buffer);
    part.output.stride = kPanelWidth * size;
    multiplyPanels(part);
    copyMatrix({.source = buffer,
                .sourceRowStride = kPanelWidth,
                .sourceColumnStride = 1,
                .target = target,
                .targetRowStride = static_cast<ptrdiff_t>(job.output.stride / size),
                .rows = part.rows,
                .columns = job.columns,
                .elementSize = size});
  }
}

}  // namespace

size_t integerPanelBytes(size_t depth) { return (paddedDepth(depth) + 4) * kPanelWidth; }

// Σ (a - za)(w - zw) = Σ a w - za Σ (w - zw) - zw Σ a. A signed dot product sees a - 128 for a.
OCELLUS_KERNEL void findPanelTerms(const ChannelNumbers& numbers, size_t firstChannel, size_t columns,
                                   const uint8_t* panels, size_t depth, ChannelTerms* terms) {
  const uint32_t inputZero = numbers.padding() ^ numbers.inputFlip;
  const uint32_t unseen = dotProduct() == DotProduct::Signed ? 128 : 0;
  const size_t panelBytes = integerPanelBytes(depth);
  for (size_t column = 0; column < roundUp(columns, kPanelWidth); column += kLanes, ++terms) {
    const size_t channel = firstChannel + column;
    const uint8_t* end = panels + (column / kPanelWidth + 1) * panelBytes;
    const auto sums = as<Uint4>(wasm_v128_load(end - (kPanelWidth - column % kPanelWidth) * 4));
    v128_t bytes = wasm_i32x4_splat(0);
    if (const uint8_t* zero = numbers.weightZero)
      bytes = numbers.weightZeroPerChannel ? wasm_v128_load32_zero(zero + channel) : wasm_v128_load8_splat(zero);
    const auto zeros = as<Uint4>(wasm_i32x4_extend_low_i16x8(
        wasm_i16x8_extend_low_i8x16(wasm_v128_xor(bytes, wasm_u8x16_splat(numbers.weightFlip)))));
    wasm_v128_store(terms->rowFactor, as<v128_t>(-zeros));
    setTerms(*terms, sums * unseen - (sums - zeros * static_cast<uint32_t>(depth)) * inputZero, numbers, channel);
  }
}

OCELLUS_KERNEL void packIntegerPanels(const uint8_t* source, size_t depthStride, size_t columnStride, size_t depth,
                                      size_t columns, uint8_t flip, uint8_t* panels) {
  const size_t perLane = depthPerLane();
  const v128_t flips = eachByte(flip);
  for (size_t column = 0; column < columns; column += kPanelWidth) {
    const size_t width = std::min(kPanelWidth, columns - column);
    // One row of the panel, in the low eight bytes.
    const auto rowAt = [&](size_t k) {
      if (k >= depth) return wasm_i64x2_splat(0);
      const uint8_t* first = source + k * depthStride + column * columnStride;
      if (columnStride == 1) return wasm_v128_xor(wasm_v128_load64_zero(first), flips);
      uint64_t bytes = 0;
      for (size_t i = 0; i < width; ++i) bytes |= uint64_t{first[i * columnStride]} << (8 * i);
      return wasm_v128_xor(wasm_u64x2_splat(bytes), flips);
    };
    v128_t sums[2] = {wasm_i32x4_splat(0), wasm_i32x4_splat(0)};
    const auto pairsAt = [&](size_t k) {
      const v128_t pairs = zipLowBytes(rowAt(k), rowAt(k + 1));
      const v128_t added = wasm_i16x8_extadd_pairwise_i8x16(pairs);
      sums[0] = wasm_i32x4_add(sums[0], wasm_i32x4_extend_low_i16x8(added));
      sums[1] = wasm_i32x4_add(sums[1], wasm_i32x4_extend_high_i16x8(added));
      return pairs;
    };
    size_t k = 0;
    // Where the depth is adjacent, a lane is four bytes of the source as they lie.
    for (; depthStride == 1 && perLane == 4 && width == kPanelWidth && k + 16 <= depth; k += 16, panels += 128) {
      OCELLUS_UNROLL
      for (size_t half = 0; half < 2; ++half) {
        Float4 lanes[kLanes];
        OCELLUS_UNROLL
        for (size_t i = 0; i < kLanes; ++i)
          lanes[i] = as<Float4>(
              wasm_v128_xor(wasm_v128_load(source + k + (column + half * kLanes + i) * columnStride), flips));
        transpose(lanes);
        OCELLUS_UNROLL
        for (size_t i = 0; i < kLanes; ++i) {
          wasm_v128_store(panels + 32 * i + 16 * half, as<v128_t>(lanes[i]));
          sums[half] = wasm_i32x4_add(
              sums[half], wasm_i32x4_extadd_pairwise_i16x8(wasm_i16x8_extadd_pairwise_i8x16(as<v128_t>(lanes[i]))));
        }
      }
    }
    for (; k < depth; k += perLane, panels += perLane * kPanelWidth) {
      const v128_t pairs = pairsAt(k);
      if (perLane == 2) {
        wasm_v128_store(panels, pairs);
        continue;
      }
      const v128_t next = pairsAt(k + 2);
      wasm_v128_store(panels, zipLowHalves(pairs, next));
      wasm_v128_store(panels + 16, zipHighHalves(pairs, next));
    }
    wasm_v128_store(panels, sums[0]);
    wasm_v128_store(panels + 16, sums[1]);
    panels += 32;
  }
}

void integerGemm(const IntegerGemm& job) {
  const size_t whole = job.columns / kPanelWidth * kPanelWidth;
  IntegerGemm part = job;
  part.columns = whole;
  if (whole != 0) multiplyPanels(part);
  if (whole == job.columns) return;
  part.panels += whole / kPanelWidth * integerPanelBytes(job.depth);
  part.terms += whole / kLanes;
  part.columns = job.columns - whole;
  part.output = job.output.at(0, whole);
  multiplyRaggedPanel(part);
}

}  // namespace ocellus::kernels
