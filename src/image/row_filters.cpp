#include "image/row_filters.h"

#include <algorithm>

#include "image/taps.h"
#include "kernels/simd.h"

namespace ocellus::image {
namespace {

/// The fraction bits of a filtered row. They leave room for bicubic overshoot in 16 bits.
constexpr int kRowBits = 6;

/// Drops fraction bits. Make one outside of the loop.
template <int Bits>
struct Rounder {
  v128_t half = simd::opaque(wasm_i32x4_splat(1 << (Bits - 1)));

  OCELLUS_INLINE v128_t operator()(v128_t sum) const { return wasm_i32x4_shr(wasm_i32x4_add(sum, half), Bits); }
};

OCELLUS_INLINE v128_t addDot(v128_t sum, v128_t pairs, v128_t weights) {
  return wasm_i32x4_add(sum, wasm_i32x4_dot_i16x8(pairs, weights));
}

/// Joins the sums of the two parts of split weights.
OCELLUS_INLINE v128_t join(v128_t sum, v128_t fineSum) {
  return wasm_i32x4_add(wasm_i32x4_shl(sum, Taps::kFineBits), fineSum);
}

/// To be ORed into four RGBA pixels.
OCELLUS_INLINE v128_t missingAlpha(bool hasAlpha) { return wasm_i32x4_shl(wasm_i32x4_splat(hasAlpha ? 0 : 255), 24); }

/// Puts four pixels, which begin `spacing` bytes apart, in the order RGBA.
class RgbaOrder {
 public:
  OCELLUS_INLINE explicit RgbaOrder(Packing packing, uint32_t spacing = kRgbaBytes)
      : swizzle_(wasm_i8x16_add(wasm_v128_load32_splat(&packing.byteOf),
                                simd::as<v128_t>(simd::Uint4{0, 1, 2, 3} * (spacing * 0x01010101)))),
        alpha_(missingAlpha(packing.hasAlpha())) {}

  OCELLUS_INLINE void store(uint8_t* rgba, v128_t pixels) const {
    wasm_v128_store(rgba, wasm_v128_or(wasm_i8x16_swizzle(pixels, swizzle_), alpha_));
  }

 private:
  v128_t swizzle_;
  v128_t alpha_;
};

/// The swizzle from two neighbouring pixels to the 16-bit lanes R0 R1 G0 G1 B0 B1 A0 A1.
OCELLUS_INLINE v128_t pairSwizzle(Packing packing) {
  const v128_t first = wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(&packing.byteOf)));
  const v128_t second = wasm_i32x4_add(first, wasm_i32x4_splat(packing.bytes));
  return wasm_v128_or(wasm_v128_or(first, wasm_i32x4_shl(second, 16)), wasm_i16x8_splat(INT16_MIN));
}

template <bool ToLevels>
OCELLUS_KERNEL void filterPairs(const RowFilter& shared, const uint8_t* row, int16_t* filtered) {
  constexpr size_t kWeightsPerPair = ToLevels ? 4 : 2;
  const RowFilter filter = shared;
  const size_t pairs = filter.pairs;
  const size_t pairBytes = 2 * filter.packing.bytes;
  const v128_t swizzle = pairSwizzle(filter.packing);
  const Rounder<ToLevels ? Taps::kBits : Taps::kShortBits - kRowBits> roundOff;
  for (size_t x = 0; x < filter.count; x += 2) {
    const uint8_t* taps[2] = {row + filter.offsets[x], row + filter.offsets[x + 1]};
    v128_t sums[2] = {};
    v128_t fineSums[2] = {};
    for (size_t pair = 0; pair < pairs; ++pair) {
      OCELLUS_UNROLL
      for (size_t i = 0; i < 2; ++i) {
        const int16_t* weights = filter.weights + ((x + i) * pairs + pair) * kWeightsPerPair;
        const v128_t both = wasm_i8x16_swizzle(wasm_v128_load64_zero(taps[i] + pair * pairBytes), swizzle);
        sums[i] = addDot(sums[i], both, wasm_v128_load32_splat(weights));
        if (ToLevels) fineSums[i] = addDot(fineSums[i], both, wasm_v128_load32_splat(weights + 2));
      }
    }
    const auto finish = [&](size_t i) { return roundOff(ToLevels ? join(sums[i], fineSums[i]) : sums[i]); };
    v128_t result = wasm_i16x8_narrow_i32x4(finish(0), finish(1));
    if (ToLevels) {
      result = wasm_i16x8_shl(wasm_u16x8_extend_low_u8x16(wasm_u8x16_narrow_i16x8(result, result)), kRowBits);
    }
    wasm_v128_store(filtered + x * kRgbaBytes, result);
  }
}

/// Weighs two by two pixels. `Narrow` ones have fewer than four bytes.
template <bool Narrow>
OCELLUS_KERNEL void weighSquares(const RowFilter& filter, const uint8_t* upper, const uint8_t* lower,
                                 const int16_t* weights, uint8_t* rgba) {
  const RgbaOrder order(filter.packing);
  const v128_t zero = simd::opaque(wasm_i32x4_splat(0));
  // Moves the taps on the right into the upper half.
  constexpr uint64_t kInOrder = 0x0706050403020100;
  const v128_t spread = wasm_u64x2_make(kInOrder, kInOrder + filter.packing.bytes * uint64_t{0x0202020202020202});
  const uint32_t* const end = filter.offsets + filter.count;
  for (const uint32_t* offsets = filter.offsets; offsets != end; offsets += kFilterGroup) {
    // These keep one fraction bit, which a rounding average with zero then drops.
    const auto pixel = [&](size_t i) {
      const v128_t above = wasm_v128_load64_zero(upper + offsets[i]);
      const v128_t below = wasm_v128_load64_zero(lower + offsets[i]);
      v128_t taps = wasm_i8x16_shuffle(above, below, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      if (Narrow) taps = wasm_i8x16_swizzle(taps, spread);
      const v128_t left =
          wasm_i32x4_dot_i16x8(wasm_u16x8_extend_low_u8x16(taps), wasm_v128_load32_splat(weights + 4 * i));
      const v128_t sum = addDot(left, wasm_u16x8_extend_high_u8x16(taps), wasm_v128_load32_splat(weights + 4 * i + 2));
      return wasm_i32x4_shr(sum, Taps::kShortBits - 1);
    };
    const auto two = [&](size_t i) { return wasm_u16x8_avgr(wasm_i16x8_narrow_i32x4(pixel(i), pixel(i + 1)), zero); };
    order.store(rgba, wasm_u8x16_narrow_i16x8(two(0), two(2)));
    weights += 4 * kFilterGroup;
    rgba += kFilterGroup * kRgbaBytes;
  }
}

}  // namespace

OCELLUS_KERNEL void pickPixels(const RowFilter& shared, const uint8_t* row, uint8_t* rgba) {
  const RowFilter filter = shared;
  const RgbaOrder order(filter.packing);
  for (size_t x = 0; x < filter.count; x += kFilterGroup) {
    const auto pixel = [&](size_t i) { return wasm_v128_load32_zero(row + filter.offsets[x + i]); };
    const v128_t pixels = wasm_i64x2_shuffle(wasm_i32x4_shuffle(pixel(0), pixel(1), 0, 4, 1, 5),
                                             wasm_i32x4_shuffle(pixel(2), pixel(3), 0, 4, 1, 5), 0, 2);
    order.store(rgba + x * kRgbaBytes, pixels);
  }
}

OCELLUS_KERNEL void copyPixels(const RowFilter& filter, const uint8_t* row, uint8_t* rgba) {
  const RgbaOrder order(filter.packing, filter.packing.bytes);
  const size_t step = kFilterGroup * filter.packing.bytes;
  const uint8_t* const end = rgba + filter.count * kRgbaBytes;
  for (row += filter.offsets[0]; rgba != end; row += step, rgba += kFilterGroup * kRgbaBytes) {
    order.store(rgba, wasm_v128_load(row));
  }
}

void filterRow(const RowFilter& filter, const uint8_t* row, int16_t* filtered) {
  filterPairs<false>(filter, row, filtered);
}

void filterRowToLevels(const RowFilter& filter, const uint8_t* row, int16_t* filtered) {
  filterPairs<true>(filter, row, filtered);
}

OCELLUS_KERNEL void interpolateRows(const RowFilter& shared, const uint8_t* upper, const uint8_t* lower,
                                    int16_t upperWeight, int16_t* scratch, uint8_t* rgba) {
  const RowFilter filter = shared;
  // Each pixel gets four weights: upper and lower on the left, and then on the right.
  const v128_t share = wasm_i16x8_splat(static_cast<int16_t>(std::min(2 * upperWeight, INT16_MAX)));
  for (size_t x = 0; x < filter.count; x += kFilterGroup) {
    const v128_t both = wasm_v128_load(filter.weights + 2 * x);
    const v128_t above = wasm_i16x8_q15mulr_sat(both, share);
    const v128_t below = wasm_i16x8_sub(both, above);
    wasm_v128_store(scratch + 4 * x, wasm_i16x8_shuffle(above, below, 0, 8, 1, 9, 2, 10, 3, 11));
    wasm_v128_store(scratch + 4 * x + 8, wasm_i16x8_shuffle(above, below, 4, 12, 5, 13, 6, 14, 7, 15));
  }
  (filter.packing.bytes == kRgbaBytes ? weighSquares<false> : weighSquares<true>)(filter, upper, lower, scratch, rgba);
}

OCELLUS_KERNEL void averageRows(const RowFilter& shared, const uint8_t* upper, const uint8_t* lower, uint8_t* rgba) {
  const RowFilter filter = shared;
  const RgbaOrder order(filter.packing);
  const v128_t ones = simd::opaque(wasm_i8x16_splat(1));
  const uint32_t* const end = filter.offsets + filter.count;
  for (const uint32_t* offsets = filter.offsets; offsets != end; offsets += kFilterGroup) {
    // Averages round upwards, so their lowest `odd` bits tell where that happened.
    v128_t means[2];
    v128_t odd[2];
    OCELLUS_UNROLL
    for (size_t i = 0; i < 2; ++i) {
      const auto two = [&](const uint8_t* row) {
        return wasm_v128_load64_lane(row + offsets[2 * i + 1], wasm_v128_load64_zero(row + offsets[2 * i]), 1);
      };
      means[i] = wasm_u8x16_avgr(two(upper), two(lower));
      odd[i] = wasm_v128_xor(two(upper), two(lower));
    }
    const auto lefts = [](const v128_t(&v)[2]) { return wasm_i32x4_shuffle(v[0], v[1], 0, 2, 4, 6); };
    const auto rights = [](const v128_t(&v)[2]) { return wasm_i32x4_shuffle(v[0], v[1], 1, 3, 5, 7); };
    const v128_t roundedTwice =
        wasm_v128_and(wasm_v128_or(lefts(odd), rights(odd)), wasm_v128_xor(lefts(means), rights(means)));
    order.store(rgba, wasm_i8x16_sub(wasm_u8x16_avgr(lefts(means), rights(means)), wasm_v128_and(roundedTwice, ones)));
    rgba += kFilterGroup * kRgbaBytes;
  }
}

OCELLUS_KERNEL void blendRows(const RowBlend& shared, bool hasAlpha, uint8_t* rgba) {
  const RowBlend blend = shared;
  const v128_t alpha = missingAlpha(hasAlpha);
  const Rounder<Taps::kShortBits + kRowBits> roundOff;
  for (size_t i = 0; i < blend.length; i += kFilterGroup * kRgbaBytes) {
    v128_t sums[kFilterGroup] = {};
    for (size_t tap = 0; tap < 2 * blend.pairs; tap += 2) {
      const v128_t weights = wasm_v128_load32_splat(blend.weights + tap);
      OCELLUS_UNROLL
      for (size_t pixel = 0; pixel < kFilterGroup; pixel += 2) {
        const v128_t upper = wasm_v128_load(static_cast<const int16_t*>(blend.rows[tap]) + i + pixel * kRgbaBytes);
        const v128_t lower = wasm_v128_load(static_cast<const int16_t*>(blend.rows[tap + 1]) + i + pixel * kRgbaBytes);
        sums[pixel] = addDot(sums[pixel], wasm_i16x8_shuffle(upper, lower, 0, 8, 1, 9, 2, 10, 3, 11), weights);
        sums[pixel + 1] =
            addDot(sums[pixel + 1], wasm_i16x8_shuffle(upper, lower, 4, 12, 5, 13, 6, 14, 7, 15), weights);
      }
    }
    const auto levels = [&](size_t pixel) { return roundOff(sums[pixel]); };
    const v128_t pixels = wasm_u8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(levels(0), levels(1)),
                                                  wasm_i16x8_narrow_i32x4(levels(2), levels(3)));
    wasm_v128_store(rgba + i, wasm_v128_or(pixels, alpha));
  }
}

OCELLUS_KERNEL void blendBytes(const RowBlend& shared, uint8_t* blended) {
  const RowBlend blend = shared;
  const Rounder<Taps::kBits> roundOff;
  for (size_t i = 0; i < blend.length; i += 8) {
    v128_t sums[2] = {};
    v128_t fineSums[2] = {};
    for (size_t tap = 0; tap < 2 * blend.pairs; tap += 2) {
      const v128_t upper = wasm_u16x8_load8x8(static_cast<const uint8_t*>(blend.rows[tap]) + i);
      const v128_t lower = wasm_u16x8_load8x8(static_cast<const uint8_t*>(blend.rows[tap + 1]) + i);
      const v128_t halves[2] = {wasm_i16x8_shuffle(upper, lower, 0, 8, 1, 9, 2, 10, 3, 11),
                                wasm_i16x8_shuffle(upper, lower, 4, 12, 5, 13, 6, 14, 7, 15)};
      OCELLUS_UNROLL
      for (size_t half = 0; half < 2; ++half) {
        sums[half] = addDot(sums[half], halves[half], wasm_v128_load32_splat(blend.weights + 2 * tap));
        fineSums[half] = addDot(fineSums[half], halves[half], wasm_v128_load32_splat(blend.weights + 2 * tap + 2));
      }
    }
    const v128_t levels =
        wasm_i16x8_narrow_i32x4(roundOff(join(sums[0], fineSums[0])), roundOff(join(sums[1], fineSums[1])));
    wasm_v128_store64_lane(blended + i, wasm_u8x16_narrow_i16x8(levels, levels), 0);
  }
}

}  // namespace ocellus::image
