#include "kernels/winograd.h"

#include <algorithm>

#include "base/arithmetic.h"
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

// With a stride: at 0, 1, -1, 2 and infinity for the even phase, and then at the first four for the odd one.

OCELLUS_INLINE void weightLine(const Float4 (&g)[3], Float4 (&out)[9]) {
  constexpr float kPoints[] = {0, 1, -1, 2};
  constexpr float kFactors[] = {1.0F / 2, -1.0F / 2, -1.0F / 6, 1.0F / 6};
  OCELLUS_UNROLL
  for (size_t i = 0; i < 4; ++i) {
    out[i] = (i == 0 ? g[0] : g[0] + g[2] * kPoints[i]) * kFactors[i];
    out[5 + i] = g[1] * kFactors[i];
  }
  out[4] = g[2];
}

OCELLUS_INLINE void inputLine(const Float4 (&d)[9], Float4 (&out)[9]) {
  OCELLUS_UNROLL
  for (size_t phase = 0; phase < 2; ++phase) {
    const Float4* const x = d + phase;
    Float4* const points = out + 5 * phase;
    const Float4 last = x[6] - x[4];
    points[3] = x[6] - x[2];
    points[0] = multiplyAdd(x[4] - x[0], -2, points[3]);
    points[1] = multiplyAdd(x[2], -2, last);
    points[2] = multiplyAdd(x[4] - x[2], -2, last);
  }
  out[4] = multiplyAdd(out[3], -2, d[8] - d[4]);
}

OCELLUS_INLINE void outputLine(const Float4 (&m)[5], Float4 (&out)[4]) {
  const Float4 sum = m[1] + m[2];
  const Float4 difference = m[1] - m[2];
  const Float4 twice = m[3] + m[3];
  out[0] = m[0] + sum + m[3];
  out[1] = difference + twice;
  out[2] = multiplyAdd(m[3], 4, sum);
  out[3] = multiplyAdd(twice, 4, difference) + m[4];
}

/// Where row y and column x of a transformed block of `Side` belong.
template <size_t Side>
struct Place {
  static constexpr size_t kAcross = Side == 9 ? 5 : Side;

  OCELLUS_INLINE Place(size_t y, size_t x) : point(y * kAcross + x) {
    if (Side == kAcross) return;
    const size_t oddRow = y >= kAcross ? 1 : 0;
    point = (y - oddRow * kAcross) * kAcross + x % kAcross;
    phase = oddRow * (x == kAcross - 1 ? 1 : 2) + x / kAcross;
  }

  size_t point;
  size_t phase = 0;
};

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

/// `targets` has the place of the panel for each point.
template <size_t Side>
OCELLUS_KERNEL void transformPanel(const float* panel, size_t size, float* const* targets) {
  for (size_t i = 0; i < size; i += kLanes) {
    transformBlock<3, Side>([&](size_t y, size_t x) { return load(panel + (y * 3 + x) * size + i); },
                            [](const auto& in, auto& out) { weightLine(in, out); }, Side,
                            [&](size_t y, size_t x, Float4 value) {
                              const Place<Side> place(y, x);
                              store(targets[place.point] + place.phase * size + i, value);
                            });
  }
}

template <size_t Side, const Winograd& Variant>
void transformWeights(const float* panel, size_t channels, size_t outputs, size_t column, float* points) {
  float* targets[Side * Side];
  for (size_t point = 0; point < Variant.points(); ++point) {
    const size_t depth = Variant.phasesOf(point) * channels;
    targets[point] = points + column * depth;
    points += roundUp(outputs, kPanelWidth) * depth;
  }
  transformPanel<Side>(panel, channels * kPanelWidth, targets);
}

template <size_t Side>
OCELLUS_KERNEL void transformInput(const WinogradInput& job) {
  const WinogradInput in = job;
  for (size_t c = 0; c < in.channels; c += kLanes) {
    transformBlock<Side, Side>([&](size_t y, size_t x) { return load(in.pixels[y * in.tableStride + x] + c); },
                               [](const auto& line, auto& out) { inputLine(line, out); }, Side,
                               [&](size_t y, size_t x, Float4 value) {
                                 const Place<Side> place(y, x);
                                 store(in.points + place.point * in.pointStride + place.phase * in.channels + c, value);
                               });
  }
}

template <size_t Side, size_t Tile>
OCELLUS_KERNEL void transformOutput(const WinogradOutput& job) {
  const WinogradOutput out = job;
  const Float4 low = splat(out.finish.low);
  const Float4 high = splat(out.finish.high);
  for (size_t group = 0; group < out.channels; group += kLanes) {
    const size_t c = std::min(group, out.channels - kLanes);
    const Float4 bias = out.finish.bias ? load(out.finish.bias + c) : Float4{};
    transformBlock<Side, Tile>(
        [&](size_t y, size_t x) { return load(out.points + (y * Side + x) * out.pointStride + c); },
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

const Winograd kWinograd2{2, 1, transformWeights<4, kWinograd2>, transformInput<4>, transformOutput<4, 2>};
const Winograd kWinograd4{4, 1, transformWeights<6, kWinograd4>, transformInput<6>, transformOutput<6, 4>};
const Winograd kStridedWinograd{4, 2, transformWeights<9, kStridedWinograd>, transformInput<9>, transformOutput<5, 4>};

}  // namespace ocellus::kernels
