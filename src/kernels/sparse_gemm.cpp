// Each row lists where it is not zero. A tile is then one row by several panels, whose weights stay
// in the first cache while all the rows go by.
#include "kernels/sparse_gemm.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/arithmetic.h"
#include "kernels/simd.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// Twelve sums, as in the dense tile.
constexpr size_t kMaxPanels = 6;
/// The weights of one pass: 24 kB.
constexpr size_t kPassFloats = 6144;
/// A position is a byte.
constexpr size_t kMaxDepth = 256;
constexpr size_t kMaxRows = 128;

/// For each mask of eight bits, the positions of its ones, a byte each.
constexpr auto kPositions = [] {
  std::array<uint64_t, 256> table{};
  for (size_t mask = 1; mask < table.size(); ++mask) {
    table[mask] = table[mask & (mask - 1)] << 8 | static_cast<uint64_t>(std::countr_zero(mask));
  }
  return table;
}();

struct Lists {
  /// Eight more may be written past the end of a list.
  uint8_t positions[kMaxRows * kMaxDepth + 16];
  uint16_t ends[kMaxRows];
};

/// One bit for each of sixteen floats that is not zero, of either sign. NaN counts.
OCELLUS_INLINE uint32_t nonzeroBits(const float* a) {
  const auto zeros = [a](size_t v) { return as<v128_t>(load(a + v * kLanes) == Float4{}); };
  const v128_t bytes =
      wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(zeros(0), zeros(1)), wasm_i16x8_narrow_i32x4(zeros(2), zeros(3)));
  return wasm_i8x16_bitmask(bytes) ^ 0xffff;
}

OCELLUS_KERNEL void listNonzeros(const Gemm& job, Lists& lists) {
  const size_t depth = job.depth;
  uint8_t* next = lists.positions;
  const float* a = job.a;
  for (size_t row = 0; row < job.rows; ++row, a += job.aStride) {
    uint64_t base = 0;
    const auto append = [&](uint32_t mask) __attribute__((always_inline)) {
      const uint64_t positions = kPositions[mask] + base;
      __builtin_memcpy(next, &positions, sizeof positions);
      next += std::popcount(mask);
      base += 0x0808080808080808;
    };
    for (size_t k = 0; k < depth; k += 16) {
      uint32_t bits = nonzeroBits(a + k);
      if (depth - k < 16) bits &= (1U << (depth - k)) - 1;
      append(bits & 0xff);
      append(bits >> 8);
    }
    lists.ends[row] = static_cast<uint16_t>(next - lists.positions);
  }
}

template <size_t Panels>
OCELLUS_KERNEL void multiplyListed(const Gemm& job, size_t panelStride, const Lists& lists) {
  constexpr size_t kVectors = Panels * kPanelWidth / kLanes;
  const float* const panels = job.panels;
  const uint8_t* position = lists.positions;
  for (size_t row = 0; row < job.rows; ++row) {
    Float4 sums[kVectors] = {};
    if (const float* bias = job.finish.bias) {
      OCELLUS_UNROLL
      for (size_t v = 0; v < kVectors; ++v) sums[v] = load(bias + v * kLanes);
    }
    if (job.finish.residual) {
      const float* residual = job.finish.residual + row * job.finish.residualStride;
      OCELLUS_UNROLL
      for (size_t v = 0; v < kVectors; ++v) sums[v] += load(residual + v * kLanes);
    }

    const float* a = job.a + row * job.aStride;
    for (const uint8_t* const end = lists.positions + lists.ends[row]; position != end; ++position) {
      const Float4 x = loadSplat(a + *position);
      const float* weights = panels + *position * kPanelWidth;
      OCELLUS_UNROLL
      for (size_t v = 0; v < kVectors; v += 2, weights += panelStride) {
        sums[v] = multiplyAdd(x, load(weights), sums[v]);
        sums[v + 1] = multiplyAdd(x, load(weights + kLanes), sums[v + 1]);
      }
    }

    const Float4 low = loadSplat(&job.finish.low);
    const Float4 high = loadSplat(&job.finish.high);
    float* c = job.c + row * job.cStride;
    OCELLUS_UNROLL
    for (size_t v = 0; v < kVectors; ++v) store(c + v * kLanes, clamp(sums[v], low, high));
  }
}

constexpr void (*kKernels[kMaxPanels])(const Gemm&, size_t, const Lists&) = {
    multiplyListed<1>, multiplyListed<2>, multiplyListed<3>, multiplyListed<4>, multiplyListed<5>, multiplyListed<6>};

/// The panels spread evenly over tiles, and the depth over passes.
struct Tiling {
  Tiling(size_t depth, size_t columns)
      : panels(columns / kPanelWidth),
        tiles(ceilDivide(panels, kMaxPanels)),
        passes(ceilDivide(depth, std::min(kPassFloats / (ceilDivide(panels, tiles) * kPanelWidth), kMaxDepth))) {}

  size_t panels;
  size_t tiles;
  size_t passes;
};

void multiplyPass(const Gemm& pass, const Tiling& tiling, size_t panelStride) {
  Lists lists;
  listNonzeros(pass, lists);
  for (size_t tile = 0; tile < tiling.tiles; ++tile) {
    const size_t first = tile * tiling.panels / tiling.tiles;
    Gemm part = pass;
    part.panels += first * panelStride;
    part.c += first * kPanelWidth;
    part.finish = pass.finish.at(0, first * kPanelWidth);
    kKernels[(tile + 1) * tiling.panels / tiling.tiles - first - 1](part, panelStride, lists);
  }
}

}  // namespace

void gemmSkippingZeros(const Gemm& job) {
  const size_t whole = job.columns / kPanelWidth * kPanelWidth;
  if (whole != job.columns) gemm(job.fromColumn(whole));
  if (whole == 0) return;
  const Tiling tiling(job.depth, whole);
  const size_t rows = ceilDivide(job.rows, ceilDivide(job.rows, kMaxRows));
  const size_t depth = roundUp<size_t>(ceilDivide(job.depth, tiling.passes), 16);
  for (size_t row = 0; row < job.rows; row += rows) {
    Gemm pass = job;
    pass.c += row * job.cStride;
    pass.rows = std::min(rows, job.rows - row);
    pass.finish = job.finish.at(row, 0);
    for (size_t k = 0; k < job.depth; k += depth) {
      pass.a = job.a + row * job.aStride + k;
      pass.panels = job.panels + k * kPanelWidth;
      pass.depth = std::min(depth, job.depth - k);
      pass.finish.clampAs(k + depth >= job.depth ? job.finish : Finish());
      multiplyPass(pass, tiling, job.depth * kPanelWidth);
      pass.finish = {.residual = pass.c, .residualStride = pass.cStride};
    }
  }
}

float densityThatGains(size_t depth, size_t columns) {
  if (columns < kPanelWidth) return -1;
  // In cycles for one element of a row, of which the dense product takes one for each panel.
  constexpr float kRequiredShare = 0.9F;
  constexpr float kToList = 0.3F;
  constexpr float kLatency = 4;
  constexpr float kToStartTile = 20;
  const Tiling tiling(depth, columns);
  const auto panels = static_cast<float>(tiling.panels);
  const auto tiles = static_cast<float>(tiling.tiles);
  const float fixed = kToList + tiles * static_cast<float>(tiling.passes) * kToStartTile / static_cast<float>(depth);
  return (panels * kRequiredShare - fixed) / std::max(panels + tiles, tiles * kLatency);
}

float sampleDensity(const float* data, size_t stride, size_t rows, size_t columns) {
  constexpr size_t kSamples = 64;
  const size_t width = std::min<size_t>(columns, 16);
  size_t nonzeros = 0;
  for (size_t i = 0; i < kSamples; ++i) {
    // The golden ratio keeps the rows from lining up with a picture's columns.
    const auto row = static_cast<size_t>(uint64_t{static_cast<uint32_t>(i * 0x9e3779b9U)} * rows >> 32);
    nonzeros +=
        std::popcount(nonzeroBits(data + row * stride + i * (columns - width) / kSamples) & ((1U << width) - 1));
  }
  return static_cast<float>(nonzeros) / static_cast<float>(kSamples * width);
}

bool allFinite(const float* data, size_t count) {
  const Float4 infinity = constant(__builtin_inff());
  Int4 bad{};
  for (size_t i = 0; i < count; i += kLanes) bad |= ~(abs(load(data + i)) < infinity);
  return !wasm_v128_any_true(as<v128_t>(bad));
}

}  // namespace ocellus::kernels
