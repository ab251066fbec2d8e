// A row is sampled in short runs, one stage at a time, so that formats, filters and borders each
// have their own loop and need not be compiled in every combination.
#include "image/warper.h"

#include <algorithm>
#include <cmath>

#include "image/pixel_lanes.h"

namespace ocellus::image {
namespace {

using namespace simd;

/// A run has at most this many groups of four pixels.
constexpr size_t kGroups = Warper::kRunLength / kLanes;
constexpr int kWeightBits = 14;
constexpr int kMostTaps = 4;
/// No tap of a position this far from the picture lies in it.
constexpr int32_t kReach = 3;

using Positions = std::array<Float4, kGroups>;
using Run = std::array<Int4, kGroups>;

struct AxisTaps {
  /// For each tap, the column or row. A negative one stands for the border.
  std::array<Run, kMostTaps> indices;
  /// For each pair of taps, two 16-bit weights.
  std::array<Run, kMostTaps / 2> weights;
  bool touchesBorder;
};

OCELLUS_KERNEL void projectRun(const Matrix& matrix, Point first, size_t groups, Positions& xs, Positions& ys) {
  const auto lanes = [](double x) { return splat(static_cast<float>(x)); };
  const auto startOf = [&](size_t i) { return lanes(matrix[i] * first.x + matrix[i + 1] * first.y + matrix[i + 2]); };
  const std::array<Float4, 3> start{startOf(0), startOf(3), startOf(6)};
  const std::array<Float4, 3> step{lanes(matrix[0]), lanes(matrix[3]), lanes(matrix[6])};
  const bool affine = matrix[6] == 0 && matrix[7] == 0 && matrix[8] == 1;
  const Float4 four = constant(kLanes);
  Float4 column{0, 1, 2, 3};
  for (size_t i = 0; i < groups; ++i, column += four) {
    xs[i] = start[0] + column * step[0];
    ys[i] = start[1] + column * step[1];
    if (affine) continue;
    const Float4 depth = start[2] + column * step[2];
    xs[i] /= depth;
    ys[i] /= depth;
  }
}

/// Brings positions within kReach of the picture, whatever they were.
OCELLUS_KERNEL void confine(Positions& positions, size_t groups, int32_t size, Border border) {
  const Float4 period = splat(static_cast<float>(size));
  const Float4 last = period - 1;
  const Float4 far = constant(-kReach);
  // In `max(low, x)`, NaN gives `low`.
  const auto each = [&](const auto& change) {
    for (size_t i = 0; i < groups; ++i) positions[i] = change(positions[i]);
  };
  switch (border) {
    case Border::Clamp: return each([&](Float4 x) { return min(max(Float4{}, x), last); });
    case Border::Blend: return each([&](Float4 x) { return min(max(far, x), last - far); });
    case Border::Repeat:
      return each([&](Float4 x) { return min(max(Float4{}, x - floor(x / period) * period), period); });
    case Border::Cut:
      // A rounding error must not cut off the outermost pixels.
      const Float4 slack = period * 0x1p-21F + 0x1p-14F;
      return each([&](Float4 x) {
        const Float4 inside = min(max(Float4{}, x), last);
        const Int4 keeps = abs(x - inside) <= slack;
        return as<Float4>((keeps & as<Int4>(inside)) | (~keeps & as<Int4>(far)));
      });
  }
}

/// Writes the first tap's index and the weights.
template <int kTaps>
OCELLUS_KERNEL void weigh(const Positions& positions, size_t groups, float slope, AxisTaps& taps) {
  const Float4 rounder = constant(kRounder);
  const Float4 one = constant(1);
  const Float4 half = constant(0.5F);
  const Float4 whole = constant(1 << kWeightBits);
  const Int4 lowHalf = integerConstant(0xffff);
  const auto pairOf = [&](Float4 a, Float4 b) {
    return (as<Int4>(a * whole + rounder) & lowHalf) | as<Int4>(as<Uint4>(b * whole + rounder) << 16);
  };
  for (size_t i = 0; i < groups; ++i) {
    const Float4 before = floor(kTaps == 1 ? positions[i] + half : positions[i]);
    const Float4 t = positions[i] - before;
    taps.indices[0][i] = roundToIntegers(kTaps == 4 ? before - one : before, rounder);
    if constexpr (kTaps == 2) {
      taps.weights[0][i] = pairOf(one - t, t);
    } else if constexpr (kTaps == 4) {
      const Float4 rest = one - t;
      const Float4 first = t * rest * rest * slope;
      const Float4 last = t * t * rest * slope;
      const Float4 second = rest * rest * (one + t + t) - last;
      taps.weights[0][i] = pairOf(first, second);
      taps.weights[1][i] = pairOf(one - first - second - last, last);
    }
  }
}

/// From the first tap's index, writes those of all taps as the border has them.
OCELLUS_KERNEL void wrapIndices(AxisTaps& taps, int count, size_t groups, int32_t size, Border border) {
  const Int4 period = integerConstant(size);
  const Int4 last = period - 1;
  const auto inside = [&](Int4 index) {
    return as<Int4>(wasm_i32x4_min(wasm_i32x4_max(as<v128_t>(index), as<v128_t>(Int4{})), as<v128_t>(last)));
  };
  Int4 signs{};
  const auto each = [&](const auto& wrap) {
    for (int tap = count - 1; tap >= 0; --tap) {
      for (size_t i = 0; i < groups; ++i) {
        const Int4 first = taps.indices[0][i];
        signs |= taps.indices[tap][i] = wrap(first + tap, first);
      }
    }
  };
  if (border == Border::Blend) {
    each([&](Int4 index, Int4) { return index | (index > last); });
  } else if (border == Border::Repeat) {
    each([&](Int4 index, Int4) { return inside(index + (index >> 31 & period) - ((index > last) & period)); });
  } else {
    // Only a position that was cut off has its first tap before -1.
    each([&](Int4 index, Int4 first) { return inside(index) | (first + 1) >> 31; });
  }
  taps.touchesBorder = wasm_i32x4_bitmask(as<v128_t>(signs)) != 0;
}

/// Four bytes from each of four offsets.
OCELLUS_INLINE Int4 gather(const uint8_t* bytes, Int4 offsets) {
  v128_t lanes = wasm_v128_load32_zero(bytes + offsets[0]);
  lanes = wasm_v128_load32_lane(bytes + offsets[1], lanes, 1);
  lanes = wasm_v128_load32_lane(bytes + offsets[2], lanes, 2);
  return as<Int4>(wasm_v128_load32_lane(bytes + offsets[3], lanes, 3));
}

/// The border's taps read the first column or row, and are replaced later.
OCELLUS_INLINE Int4 readable(Int4 index) { return index & ~(index >> 31); }

OCELLUS_KERNEL void gatherPacked(const Picture& picture, const uint8_t* pixels, const Run& xs, const Run& ys,
                                 size_t groups, uint8_t* result) {
  const Packing packing = packingOf(picture.format);
  const Int4 order = inEachLane(packing.byteOf);
  const Int4 opaque = integerConstant(packing.hasAlpha() ? 0 : 0xff000000);
  const Int4 stride = integerConstant(picture.planes[0].stride);
  const Int4 bytes = integerConstant(packing.bytes);
  for (size_t i = 0; i < groups; ++i, result += sizeof(Int4)) {
    // Columns fit 16 bits, where multiplying is quicker.
    const Int4 offsets = readable(ys[i]) * stride + dot(readable(xs[i]), bytes);
    storeLanes(result, swizzle(gather(pixels, offsets), order) | opaque);
  }
}

OCELLUS_KERNEL void gatherYuv(const Picture& picture, const uint8_t* pixels, const Run& xs, const Run& ys,
                              size_t groups, uint8_t* result) {
  constexpr uint8_t kAbsent = Packing::kAbsent;
  const bool planar = picture.format == PixelFormat::I420;
  const uint8_t firstIsV = picture.format == PixelFormat::Nv21;
  const Int4 order = inEachLane({kAbsent, firstIsV, planar ? kAbsent : static_cast<uint8_t>(1 - firstIsV), kAbsent});
  const uint8_t* const chroma = pixels + picture.planes[1].offset;
  const uint8_t* const planeOfV = pixels + picture.planes[2].offset;
  const Int4 stride = integerConstant(picture.planes[0].stride);
  const Int4 chromaStride = integerConstant(picture.planes[1].stride);
  const Int4 byteMask = integerConstant(255);
  const Int4 opaque = integerConstant(0xff000000);
  for (size_t i = 0; i < groups; ++i, result += sizeof(Int4)) {
    const Int4 x = readable(xs[i]);
    const Int4 y = readable(ys[i]);
    const Int4 offsets = (y >> 1) * chromaStride + (planar ? x >> 1 : x >> 1 << 1);
    Int4 group = (gather(pixels, y * stride + x) & byteMask) | swizzle(gather(chroma, offsets), order) | opaque;
    if (planar) group |= (gather(planeOfV, offsets) & byteMask) << 16;
    storeLanes(result, group);
  }
}

OCELLUS_KERNEL void paintBorder(uint32_t color, const Run& xs, const Run& ys, size_t groups, uint8_t* pixels) {
  const Int4 border = integerConstant(color);
  for (size_t i = 0; i < groups; ++i, pixels += sizeof(Int4)) {
    const Int4 outside = (xs[i] | ys[i]) >> 31;
    storeLanes(pixels, (outside & border) | (~outside & loadLanes(pixels)));
  }
}

/// `taps` has a run of pixels for each tap, row by row.
template <int kTaps>
OCELLUS_KERNEL void blend(const Run* taps, const AxisTaps& columns, const AxisTaps& rows, size_t groups,
                          uint8_t* result) {
  const Int4 half = integerConstant(1 << (kWeightBits - 1));
  for (size_t i = 0; i < groups; ++i, result += sizeof(Int4)) {
    std::array<Int4, kLanes> sums{half, half, half, half};
    for (int row = 0; row < kTaps; ++row) {
      // The row's weight in both halves of a lane, with the 15 fraction bits that the product drops.
      const Uint4 single = as<Uint4>(rows.weights[row / 2][i]) >> (row % 2 * 16) << 16;
      const auto both = as<v128_t>(single | single >> 16);
      const v128_t rowWeight = wasm_i16x8_add_sat(both, both);
      OCELLUS_UNROLL
      for (int pair = 0; pair < kTaps / 2; ++pair) {
        const auto weights = as<Int4>(wasm_i16x8_q15mulr_sat(as<v128_t>(columns.weights[pair][i]), rowWeight));
        const auto left = as<v128_t>(taps[row * kTaps + 2 * pair][i]);
        const auto right = as<v128_t>(taps[row * kTaps + 2 * pair + 1][i]);
        const v128_t low = wasm_i8x16_shuffle(left, right, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        const v128_t high =
            wasm_i8x16_shuffle(left, right, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
        sums[0] +=
            dot(as<Int4>(wasm_u16x8_extend_low_u8x16(low)), __builtin_shufflevector(weights, weights, 0, 0, 0, 0));
        sums[1] +=
            dot(as<Int4>(wasm_u16x8_extend_high_u8x16(low)), __builtin_shufflevector(weights, weights, 1, 1, 1, 1));
        sums[2] +=
            dot(as<Int4>(wasm_u16x8_extend_low_u8x16(high)), __builtin_shufflevector(weights, weights, 2, 2, 2, 2));
        sums[3] +=
            dot(as<Int4>(wasm_u16x8_extend_high_u8x16(high)), __builtin_shufflevector(weights, weights, 3, 3, 3, 3));
      }
    }
    storeLanes(result, saturateToBytes(sums[0] >> kWeightBits, sums[1] >> kWeightBits, sums[2] >> kWeightBits,
                                       sums[3] >> kWeightBits));
  }
}

int tapsOf(Filter filter) {
  if (filter == Filter::Nearest) return 1;
  return filter == Filter::Bilinear ? 2 : kMostTaps;
}

void findTaps(const Warp& warp, Positions& positions, size_t groups, int32_t size, AxisTaps& taps) {
  constexpr std::array kWeighers{weigh<1>, weigh<2>, weigh<kMostTaps>};
  const int count = tapsOf(warp.filter);
  confine(positions, groups, size, warp.border);
  kWeighers[count / 2](positions, groups, warp.cubicSlope, taps);
  wrapIndices(taps, count, groups, size, warp.border);
}

}  // namespace

Warper::Warper(const Picture& picture, const Warp& warp) : picture_(picture), warp_(warp) {
  // A factor does not change the map. Without it float32 cannot overflow, and an affine map needs no division.
  Matrix& matrix = warp_.toSource;
  const double factor = std::ranges::max({matrix[6], matrix[7], matrix[8]}, {}, [](double x) { return std::abs(x); });
  for (double& element : matrix) element /= factor;
  // Where every pixel lands on a centre, all filters give the same.
  const auto isWhole = [](double x) { return x == std::floor(x); };
  if (matrix[6] == 0 && matrix[7] == 0 && matrix[8] == 1 && std::ranges::all_of(matrix, isWhole))
    warp_.filter = Filter::Nearest;
}

int Warper::taps() const { return tapsOf(warp_.filter); }

Area Warper::sourceOf(const Area& area) const {
  const Area whole{{0, picture_.size.width}, {0, picture_.size.height}};
  if (warp_.border == Border::Repeat) return whole;
  // Away from the horizon, the area maps within the images of its corners. Near it, float32 strays.
  constexpr double kLeastDepthRatio = 1.0 / 16;
  const double firstDepth = depthOf(warp_.toSource, {1.0 * area.x.begin, 1.0 * area.y.begin});
  Point low{kMaxSide, kMaxSide};
  Point high{0, 0};
  for (const double y : {area.y.begin, area.y.end}) {
    for (const double x : {area.x.begin, area.x.end}) {
      const double ratio = depthOf(warp_.toSource, {x, y}) / firstDepth;
      const Point corner = project(warp_.toSource, {x, y});
      const bool tame = ratio > kLeastDepthRatio && ratio < 1 / kLeastDepthRatio &&
                        std::abs(corner.x) + std::abs(corner.y) < 4 * kMaxSide;
      if (!tame) return whole;
      low = {std::min(low.x, corner.x), std::min(low.y, corner.y)};
      high = {std::max(high.x, corner.x), std::max(high.y, corner.y)};
    }
  }
  const auto around = [](double first, double last, int32_t size) {
    return Interval{std::clamp(static_cast<int32_t>(first) - kReach, 0, std::max(size - kReach, 0)),
                    std::min(static_cast<int32_t>(last) + kReach + 1, size)};
  };
  return {around(low.x, high.x, whole.x.end), around(low.y, high.y, whole.y.end)};
}

void Warper::sample(const uint8_t* pixels, int32_t row, Interval columns, uint8_t* result) const {
  const int count = taps();
  const auto gatherRun = isYuv(picture_.format) ? gatherYuv : gatherPacked;
  Positions xs;
  Positions ys;
  AxisTaps across;
  AxisTaps down;
  std::array<Run, kMostTaps * kMostTaps> taps;
  for (int32_t x = columns.begin; x < columns.end; x += kGroups * kLanes, result += sizeof(Run)) {
    const size_t groups = std::min(kGroups, (columns.end - x + kLanes - 1) / kLanes);
    projectRun(warp_.toSource, {1.0 * x, 1.0 * row}, groups, xs, ys);
    findTaps(warp_, xs, groups, picture_.size.width, across);
    findTaps(warp_, ys, groups, picture_.size.height, down);
    for (int tap = 0; tap < count * count; ++tap) {
      uint8_t* const run = count == 1 ? result : reinterpret_cast<uint8_t*>(&taps[tap]);
      const Run& tapColumns = across.indices[tap % count];
      const Run& tapRows = down.indices[tap / count];
      gatherRun(picture_, pixels, tapColumns, tapRows, groups, run);
      warp_.decode.apply(run, groups * kLanes);
      if (across.touchesBorder || down.touchesBorder) paintBorder(warp_.borderColor, tapColumns, tapRows, groups, run);
    }
    if (count > 1) (count == 2 ? blend<2> : blend<kMostTaps>)(taps.data(), across, down, groups, result);
  }
}

}  // namespace ocellus::image
