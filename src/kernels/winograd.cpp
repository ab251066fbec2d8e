#include "kernels/winograd.h"

#include <algorithm>

#include "kernels/gemm.h"
#include "kernels/simd.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

// The one-dimensional transforms, at the points 0, ±1 (and ±2) and infinity.

OCELLUS_INLINE void weightLine(const Float4 (&g)[3], Float4 (&out)[4]) {
  out[0] = g[0];
  out[1] = (g[0] + g[2] + g[1]) * 0.5F;
  out[2] = (g[0] + g[2] - g[1]) * 0.5F;
  out[3] = g[2];
}

OCELLUS_INLINE void inputLine(const Float4 (&d)[4], Float4 (&out)[4]) {
  out[0] = d[0] - d[2];
  out[1] = d[1] + d[2];
  out[2] = d[2] - d[1];
  out[3] = d[3] - d[1];
}

OCELLUS_INLINE void outputLine(const Float4 (&m)[4], Float4 (&out)[2]) {
  out[0] = m[0] + m[1] + m[2];
  out[1] = m[1] - m[2] + m[3];
}

OCELLUS_INLINE void weightLine(const Float4 (&g)[3], Float4 (&out)[6]) {
  const Float4 even = g[0] * (1.0F / 24) + g[2] * (1.0F / 6);
  out[0] = g[0] * 0.25F;
  out[1] = (g[0] + g[2] + g[1]) * (-1.0F / 6);
  out[2] = (g[0] + g[2] - g[1]) * (-1.0F / 6);
  out[3] = even + g[1] * (1.0F / 12);
  out[4] = even - g[1] * (1.0F / 12);
  out[5] = g[2];
}

OCELLUS_INLINE void inputLine(const Float4 (&d)[6], Float4 (&out)[6]) {
  const Float4 evenNear = multiplyAdd(d[2], -4, d[4]);
  const Float4 oddNear = multiplyAdd(d[1], -4, d[3]);
  const Float4 evenFar = d[4] - d[2];
  const Float4 oddFar = d[3] - d[1];
  out[0] = multiplyAdd(d[2] - d[0], -4, evenFar);
  out[1] = evenNear + oddNear;
  out[2] = evenNear - oddNear;
  out[3] = evenFar + (oddFar + oddFar);
  out[4] = evenFar - (oddFar + oddFar);
  out[5] = multiplyAdd(oddFar, -4, d[5] - d[3]);
}

OCELLUS_INLINE void outputLine(const Float4 (&m)[6], Float4 (&out)[4]) {
  const Float4 sumNear = m[1] + m[2];
  const Float4 differenceNear = m[1] - m[2];
  const Float4 sumFar = m[3] + m[4];
  const Float4 differenceFar = (m[3] - m[4]) + (m[3] - m[4]);
  out[0] = m[0] + sumNear + sumFar;
  out[1] = differenceNear + differenceFar;
  out[2] = multiplyAdd(sumFar, 4, sumNear);
  out[3] = multiplyAdd(differenceFar, 4, differenceNear) + m[5];
}

/// Applies `line` down the columns and then along the first `rows` rows of an In×In block.
template <size_t In, size_t Out>
OCELLUS_INLINE void transformBlock(const auto& read, const auto& line, size_t rows, const auto& write) {
  Float4 half[Out][In];
  OCELLUS_UNROLL
  for (size_t x = 0; x < In; ++x) {
    Float4 column[In];
    Float4 result[Out];
    OCELLUS_UNROLL
    for (size_t y = 0; y < In; ++y) column[y] = read(y, x);
    line(column, result);
    OCELLUS_UNROLL
    for (size_t y = 0; y < Out; ++y) half[y][x] = result[y];
  }
  for (size_t y = 0; y < rows; ++y) {
    Float4 result[Out];
    line(half[y], result);
    OCELLUS_UNROLL
    for (size_t x = 0; x < Out; ++x) write(y, x, result[x]);
  }
}

template <size_t Tile>
OCELLUS_KERNEL void transformPanel(const float* panel, size_t size, float* points, size_t pointStride) {
  constexpr size_t kSide = Tile + 2;
  for (size_t i = 0; i < size; i += kLanes) {
    transformBlock<3, kSide>(
        [&](size_t y, size_t x) { return load(panel + (y * 3 + x) * size + i); },
        [](const auto& in, auto& out) { weightLine(in, out); }, kSide,
        [&](size_t y, size_t x, Float4 value) { store(points + (y * kSide + x) * pointStride + i, value); });
  }
}

template <size_t Tile>
void transformWeights(const float* panels, size_t channels, size_t outputs, float* points) {
  const size_t pointStride = packedSize(channels, outputs);
  const size_t size = channels * kPanelWidth;
  for (size_t offset = 0; offset < pointStride; offset += size) {
    transformPanel<Tile>(panels + 9 * offset, size, points + offset, pointStride);
  }
}

template <size_t Tile>
OCELLUS_KERNEL void transformInput(const WinogradInput& job) {
  constexpr size_t kSide = Tile + 2;
  const WinogradInput in = job;
  for (size_t c = 0; c < in.channels; c += kLanes) {
    transformBlock<kSide, kSide>(
        [&](size_t y, size_t x) { return load(in.pixels[y * in.tableStride + x] + c); },
        [](const auto& line, auto& out) { inputLine(line, out); }, kSide,
        [&](size_t y, size_t x, Float4 value) { store(in.points + (y * kSide + x) * in.pointStride + c, value); });
  }
}

template <size_t Tile>
OCELLUS_KERNEL void transformOutput(const WinogradOutput& job) {
  constexpr size_t kSide = Tile + 2;
  const WinogradOutput out = job;
  const Float4 low = splat(out.finish.low);
  const Float4 high = splat(out.finish.high);
  for (size_t group = 0; group < out.channels; group += kLanes) {
    const size_t c = std::min(group, out.channels - kLanes);
    const Float4 bias = out.finish.bias ? load(out.finish.bias + c) : Float4{};
    transformBlock<kSide, Tile>(
        [&](size_t y, size_t x) { return load(out.points + (y * kSide + x) * out.pointStride + c); },
        [](const auto& line, auto& result) { outputLine(line, result); }, out.rows,
        [&](size_t y, size_t x, Float4 value) {
          if (x >= out.columns) return;
          const size_t pixel = y * out.width + x;
          value += bias;
          if (out.finish.residual) value += load(out.finish.residual + pixel * out.finish.residualStride + c);
          store(out.output + pixel * out.outputStride + c, clamp(value, low, high));
        });
  }
}

}  // namespace

const Winograd kWinograd2{2, transformWeights<2>, transformInput<2>, transformOutput<2>};
const Winograd kWinograd4{4, transformWeights<4>, transformInput<4>, transformOutput<4>};

}  // namespace ocellus::kernels
