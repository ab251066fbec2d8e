#include "image/yuv.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "kernels/simd.h"

namespace ocellus::image {
namespace {

constexpr int kFactorBits = 13;
/// The fraction bits of the terms that make up a channel.
constexpr int kTermBits = kFactorBits - kDroppedYuvBits;

struct Factors {
  int16_t luma, redFromV, greenFromU, greenFromV, blueFromU;
};

/// From the shares of red and of blue in luma, which define a matrix.
constexpr Factors factorsFor(YuvMatrix matrix, bool fullRange) {
  const auto [red, blue] = lumaSharesOf(matrix);
  const auto fixed = [](double x) {
    return static_cast<int16_t>((static_cast<int32_t>(x * (2 << kFactorBits)) + 1) / 2);
  };
  const double chroma = fullRange ? 1 : 255.0 / 224;
  const double redFromV = 2 * (1 - red) * chroma;
  const double blueFromU = 2 * (1 - blue) * chroma;
  const double green = 1 - red - blue;
  return {fixed(fullRange ? 1 : 255.0 / 219), fixed(redFromV), fixed(blueFromU * blue / green),
          fixed(redFromV * red / green), fixed(blueFromU)};
}

/// By YuvMatrix, then by range.
constexpr Factors kFactors[][2] = {
    {factorsFor(YuvMatrix::Bt601, false), factorsFor(YuvMatrix::Bt601, true)},
    {factorsFor(YuvMatrix::Bt709, false), factorsFor(YuvMatrix::Bt709, true)},
    {factorsFor(YuvMatrix::Bt2020, false), factorsFor(YuvMatrix::Bt2020, true)},
};

OCELLUS_INLINE v128_t interleaveLow(v128_t a, v128_t b) {
  return wasm_i8x16_shuffle(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

OCELLUS_INLINE v128_t interleaveHigh(v128_t a, v128_t b) {
  return wasm_i8x16_shuffle(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}

OCELLUS_INLINE v128_t constantShorts(int16_t x) { return simd::opaque(wasm_i16x8_splat(x)); }

/// Converts eight pixels. Their luma comes in 16-bit lanes, and their chroma as pairs of bytes, in
/// the order in which those lie in memory.
class Converter {
 public:
  OCELLUS_INLINE explicit Converter(const YuvRow& row) : black_(wasm_i16x8_splat(row.colorSpace.fullRange ? 0 : 16)) {
    const Factors& factors = kFactors[static_cast<size_t>(row.colorSpace.matrix)][row.colorSpace.fullRange];
    const auto pairOf = [&](int32_t u, int32_t v) {
      if (row.v < row.u) std::swap(u, v);
      return wasm_i32x4_splat(v * 0x10000 | (u & 0xffff));
    };
    lumaHigh_ = wasm_i16x8_splat(static_cast<int16_t>(factors.luma >> 8));
    lumaLow_ = wasm_i16x8_splat(static_cast<int16_t>(factors.luma & 0xff));
    fromChroma_[kRed] = pairOf(0, factors.redFromV);
    fromChroma_[kGreen] = pairOf(-factors.greenFromU, -factors.greenFromV);
    fromChroma_[kBlue] = pairOf(factors.blueFromU, 0);
  }

  /// Takes a pair for every two pixels.
  OCELLUS_INLINE void convertShared(v128_t luma, v128_t chroma, uint8_t* rgba) const {
    const v128_t pairs = interleaveLow(zero_, wasm_v128_xor(chroma, signs_));
    combine(luma, rgba, [&](v128_t factors) {
      const v128_t products = wasm_i32x4_dot_i16x8(pairs, factors);
      return wasm_i16x8_shuffle(products, products, 1, 1, 3, 3, 5, 5, 7, 7);
    });
  }

  /// Takes a pair for each pixel.
  OCELLUS_INLINE void convert(v128_t luma, v128_t chroma, uint8_t* rgba) const {
    const v128_t low = interleaveLow(zero_, wasm_v128_xor(chroma, signs_));
    const v128_t high = interleaveHigh(zero_, wasm_v128_xor(chroma, signs_));
    combine(luma, rgba, [&](v128_t factors) {
      return wasm_i16x8_narrow_i32x4(wasm_i32x4_shr(wasm_i32x4_dot_i16x8(low, factors), 16),
                                     wasm_i32x4_shr(wasm_i32x4_dot_i16x8(high, factors), 16));
    });
  }

 private:
  // Luma's factor is applied in two parts, since x86 takes five instructions for a Q15 product.
  template <class ChromaTerm>
  OCELLUS_INLINE void combine(v128_t luma, uint8_t* rgba, ChromaTerm chromaTerm) const {
    luma = wasm_u16x8_sub_sat(luma, black_);
    luma = wasm_i16x8_add(wasm_i16x8_add(wasm_i16x8_mul(luma, lumaHigh_), half_),
                          wasm_u16x8_shr(wasm_i16x8_mul(luma, lumaLow_), 8));
    const auto levels = [&](Channel channel) {
      return wasm_i16x8_shr(wasm_i16x8_add(luma, chromaTerm(fromChroma_[channel])), kTermBits);
    };
    const v128_t rb = wasm_u8x16_narrow_i16x8(levels(kRed), levels(kBlue));
    const v128_t ga = wasm_u8x16_narrow_i16x8(levels(kGreen), alpha_);
    const v128_t rg = interleaveLow(rb, ga);
    const v128_t ba = interleaveHigh(rb, ga);
    wasm_v128_store(rgba, wasm_i16x8_shuffle(rg, ba, 0, 8, 1, 9, 2, 10, 3, 11));
    wasm_v128_store(rgba + 16, wasm_i16x8_shuffle(rg, ba, 4, 12, 5, 13, 6, 14, 7, 15));
  }

  v128_t zero_ = constantShorts(0);
  v128_t signs_ = constantShorts(static_cast<int16_t>(0x8080));
  v128_t half_ = constantShorts(1 << (kTermBits - 1));
  v128_t alpha_ = constantShorts(255);
  v128_t black_, lumaHigh_, lumaLow_;
  v128_t fromChroma_[3];
};

template <bool kPlanar>
OCELLUS_KERNEL void convertRun(const YuvRow& row, int32_t first, int32_t count, uint8_t* rgba) {
  const Converter converter(row);
  const uint8_t* luma = row.y + first;
  const uint8_t* former = std::min(row.u, row.v) + (kPlanar ? first / 2 : first);
  const ptrdiff_t toLatter = std::abs(row.v - row.u);
  for (const uint8_t* const end = luma + count; luma < end; luma += kYuvGroup) {
    const v128_t chroma = wasm_v128_load64_zero(former);
    converter.convertShared(wasm_u16x8_load8x8(luma),
                            kPlanar ? interleaveLow(chroma, wasm_v128_load64_zero(former + toLatter)) : chroma, rgba);
    former += kPlanar ? kYuvGroup / 2 : kYuvGroup;
    rgba += kYuvGroup * kRgbaBytes;
  }
}

template <bool kPlanar, int... kLane>
OCELLUS_KERNEL void convertColumns(const YuvRow& row, const int32_t* columns, int32_t count, uint8_t* rgba,
                                   std::integer_sequence<int, kLane...> /*lanes*/) {
  const Converter converter(row);
  const uint8_t* const lumas = row.y;
  const uint8_t* const former = std::min(row.u, row.v);
  const uint8_t* const latter = std::max(row.u, row.v);
  for (const int32_t* const end = columns + count; columns < end; columns += kYuvGroup) {
    v128_t luma{};
    v128_t chroma{};
    ((luma = wasm_v128_load8_lane(lumas + columns[kLane], luma, 2 * kLane)), ...);
    if constexpr (kPlanar) {
      ((chroma = wasm_v128_load8_lane(former + (columns[kLane] >> 1), chroma, 2 * kLane)), ...);
      ((chroma = wasm_v128_load8_lane(latter + (columns[kLane] >> 1), chroma, 2 * kLane + 1)), ...);
    } else {
      ((chroma = wasm_v128_load16_lane(former + (columns[kLane] & ~1), chroma, kLane)), ...);
    }
    converter.convert(luma, chroma, rgba);
    rgba += kYuvGroup * kRgbaBytes;
  }
}

}  // namespace

ColorMatrix rowMatrixOf(ColorSpace space) {
  const auto [luma, redFromV, greenFromU, greenFromV, blueFromU] =
      kFactors[static_cast<size_t>(space.matrix)][space.fullRange];
  const uint8_t black = space.fullRange ? 0 : 16;
  return {{{{luma, 0, redFromV}, {luma, -greenFromU, -greenFromV}, {luma, blueFromU, 0}}},
          kFactorBits,
          true,
          {black, 128, 128}};
}

YuvRow::YuvRow(const Picture& picture, const uint8_t* pixels, int32_t row)
    : y(pixels + picture.planes[0].offsetOfRow(row)),
      u(pixels + picture.planes[1].offsetOfRow(row)),
      v(picture.format == PixelFormat::I420 ? pixels + picture.planes[2].offsetOfRow(row) : u + 1),
      chromaStep(picture.format == PixelFormat::I420 ? 1 : 2),
      colorSpace(picture.colorSpace) {
  if (picture.format == PixelFormat::Nv21) std::swap(u, v);
}

void convertYuvRun(const YuvRow& row, int32_t first, int32_t count, uint8_t* rgba) {
  (row.chromaStep == 1 ? convertRun<true> : convertRun<false>)(row, first, count, rgba);
}

void convertYuvColumns(const YuvRow& row, const int32_t* columns, int32_t count, uint8_t* rgba) {
  constexpr std::make_integer_sequence<int, kYuvGroup> kLanes;
  row.chromaStep == 1 ? convertColumns<true>(row, columns, count, rgba, kLanes)
                      : convertColumns<false>(row, columns, count, rgba, kLanes);
}

}  // namespace ocellus::image
