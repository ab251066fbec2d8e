#include "kernels/depthwise.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "kernels/simd.h"
#include "kernels/strided_copy.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// Adds one row of the kernel to a tile of outputs, loading each input pixel once.
template <size_t Tile, size_t Columns, size_t Stride>
OCELLUS_INLINE void addKernelRow(Float4 (&sums)[Tile], const float* const* pixels, size_t channel,
                                 const float* weights) {
  Float4 taps[Columns];
  OCELLUS_UNROLL
  for (size_t k = 0; k < Columns; ++k) taps[k] = load(weights + k * kLanes);
  OCELLUS_UNROLL
  for (size_t i = 0; i < (Tile - 1) * Stride + Columns; ++i) {
    const Float4 pixel = load(pixels[i] + channel);
    OCELLUS_UNROLL
    for (size_t k = 0; k < Columns; ++k) {
      if (i < k || (i - k) % Stride != 0 || (i - k) / Stride >= Tile) continue;
      sums[(i - k) / Stride] = multiplyAdd(pixel, taps[k], sums[(i - k) / Stride]);
    }
  }
}

template <size_t Tile>
OCELLUS_INLINE void addAnyKernelRow(Float4 (&sums)[Tile], const DepthwiseRow& row, const float* const* pixels,
                                    size_t channel, const float* weights) {
  for (size_t k = 0; k < row.kernelColumns; ++k) {
    const Float4 tap = load(weights + k * kLanes);
    OCELLUS_UNROLL
    for (size_t t = 0; t < Tile; ++t) {
      sums[t] = multiplyAdd(load(pixels[t * row.stride + k * row.dilation] + channel), tap, sums[t]);
    }
  }
}

/// `Columns` 0 takes any kernel, stride and dilation. The last tile and the last four channels
/// overlap those before them, so the row must be at least `Tile` wide.
template <size_t Tile, size_t Columns, size_t Stride>
OCELLUS_KERNEL void convolveRow(const DepthwiseRow& row) {
  const size_t kernelColumns = Columns != 0 ? Columns : row.kernelColumns;
  for (size_t start = 0; start < row.width; start += Tile) {
    const size_t x = std::min(start, row.width - Tile);
    for (size_t group = 0; group < row.channels; group += kLanes) {
      const size_t channel = std::min(group, row.channels - kLanes);
      Float4 sums[Tile];
      const Float4 bias = row.finish.bias ? load(row.finish.bias + channel) : Float4{};
      OCELLUS_UNROLL
      for (Float4& sum : sums) sum = bias;

      const float* const* pixels = row.pixels + x * row.stride;
      const float* weights = row.weights + group * row.taps;
      for (size_t left = row.kernelRows;; pixels += row.tableStride, weights += kernelColumns * kLanes) {
        if constexpr (Columns != 0) {
          addKernelRow<Tile, Columns, Stride>(sums, pixels, channel, weights);
        } else {
          addAnyKernelRow(sums, row, pixels, channel, weights);
        }
        if (--left == 0) break;
      }

      const Float4 low = loadSplat(&row.finish.low);
      const Float4 high = loadSplat(&row.finish.high);
      const size_t stride = row.outputStride;
      float* output = row.output + x * stride + channel;
      OCELLUS_UNROLL
      for (size_t t = 0; t < Tile; ++t) store(output + t * stride, clamp(sums[t], low, high));
    }
  }
}

struct Choice {
  size_t tile;
  size_t columns;
  size_t stride;
  DepthwiseKernel kernel;
};

template <size_t Tile, size_t Columns, size_t Stride>
constexpr Choice kChoice{Tile, Columns, Stride, convolveRow<Tile, Columns, Stride>};

// Tiles of 7 and 8 divide the widths that networks have: 224 and 256, halved again and again.
constexpr Choice kChoices[] = {
    kChoice<8, 3, 1>, kChoice<7, 3, 1>, kChoice<4, 3, 1>, kChoice<8, 3, 2>, kChoice<7, 3, 2>,
    kChoice<4, 3, 2>, kChoice<8, 5, 1>, kChoice<7, 5, 1>, kChoice<4, 5, 1>, kChoice<8, 5, 2>,
    kChoice<7, 5, 2>, kChoice<4, 5, 2>, kChoice<5, 7, 1>, kChoice<4, 0, 0>, kChoice<1, 0, 0>,
};

}  // namespace

size_t depthwisePackedSize(size_t channels, size_t taps) { return roundUp(channels, kLanes) * taps; }

void packDepthwise(const float* weights, size_t channels, size_t taps, float* packed) {
  for (size_t group = 0; group < channels; group += kLanes) {
    copyMatrix({.source = weights + std::min(group, channels - kLanes) * taps,
                .sourceRowStride = 1,
                .sourceColumnStride = static_cast<ptrdiff_t>(taps),
                .target = packed + group * taps,
                .targetRowStride = kLanes,
                .rows = taps,
                .columns = kLanes,
                .elementSize = sizeof(float)});
  }
}

DepthwiseKernel chooseDepthwiseKernel(size_t kernelColumns, size_t stride, size_t dilation, size_t width) {
  DepthwiseKernel best = nullptr;
  size_t lowestCost = SIZE_MAX;
  for (const Choice& choice : kChoices) {
    const bool general = choice.columns == 0;
    const bool fits = general || (choice.columns == kernelColumns && choice.stride == stride && dilation == 1);
    // A tile costs about one pixel more than its width.
    const size_t cost = ceilDivide(width, choice.tile) * (choice.tile + 1) * (general ? 2 : 1);
    if (fits && choice.tile <= width && cost < lowestCost) {
      best = choice.kernel;
      lowestCost = cost;
    }
  }
  return best;
}

}  // namespace ocellus::kernels
