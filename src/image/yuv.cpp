#include "image/yuv.h"

#include <utility>

#include "kernels/simd.h"

namespace ocellus::image {
namespace {

/// Factors with 15 fraction bits. To fit, luma's is halved and the others are quartered.
struct Factors {
  int16_t luma, redFromV, greenFromU, greenFromV, blueFromU;
};

/// From the shares of red and of blue in luma, which define a matrix.
constexpr Factors factorsFor(double red, double blue, bool fullRange) {
  const auto fixed = [](double x) { return static_cast<int16_t>((static_cast<int32_t>(x * 65536) + 1) / 2); };
  const double chroma = (fullRange ? 1 : 255.0 / 224) / 4;
  const double redFromV = 2 * (1 - red) * chroma;
  const double blueFromU = 2 * (1 - blue) * chroma;
  const double green = 1 - red - blue;
  return {fixed((fullRange ? 1 : 255.0 / 219) / 2), fixed(redFromV), fixed(blueFromU * blue / green),
          fixed(redFromV * red / green), fixed(blueFromU)};
}

/// By YuvMatrix, then by range.
constexpr Factors kFactors[][2] = {
    {factorsFor(0.299, 0.114, false), factorsFor(0.299, 0.114, true)},
    {factorsFor(0.2126, 0.0722, false), factorsFor(0.2126, 0.0722, true)},
    {factorsFor(0.2627, 0.0593, false), factorsFor(0.2627, 0.0593, true)},
};

class Converter {
 public:
  OCELLUS_INLINE explicit Converter(ColorSpace space)
      : Converter(kFactors[static_cast<size_t>(space.matrix)][space.fullRange], space.fullRange ? 0 : 16) {}

  /// Takes eight pixels in 16-bit lanes. Products have six fraction bits.
  OCELLUS_INLINE void convert(v128_t y, v128_t u, v128_t v, uint8_t* rgba) const {
    const auto centred = [](v128_t x) { return wasm_v128_xor(wasm_i16x8_shl(x, 8), wasm_i16x8_splat(INT16_MIN)); };
    const auto times = [](v128_t x, v128_t factor) { return wasm_i16x8_q15mulr_sat(x, factor); };
    u = centred(u);
    v = centred(v);
    y = wasm_i16x8_add(times(wasm_i16x8_shl(wasm_u16x8_sub_sat(y, black_), 7), luma_), wasm_i16x8_splat(32));
    const v128_t red = wasm_i16x8_add_sat(y, times(v, redFromV_));
    const v128_t green = wasm_i16x8_sub_sat(y, wasm_i16x8_add(times(u, greenFromU_), times(v, greenFromV_)));
    const v128_t blue = wasm_i16x8_add_sat(y, times(u, blueFromU_));

    const v128_t rb = wasm_u8x16_narrow_i16x8(wasm_i16x8_shr(red, 6), wasm_i16x8_shr(blue, 6));
    const v128_t ga = wasm_u8x16_narrow_i16x8(wasm_i16x8_shr(green, 6), wasm_i16x8_splat(255));
    const v128_t rg = wasm_i8x16_shuffle(rb, ga, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const v128_t ba = wasm_i8x16_shuffle(rb, ga, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    wasm_v128_store(rgba, wasm_i16x8_shuffle(rg, ba, 0, 8, 1, 9, 2, 10, 3, 11));
    wasm_v128_store(rgba + 16, wasm_i16x8_shuffle(rg, ba, 4, 12, 5, 13, 6, 14, 7, 15));
  }

 private:
  OCELLUS_INLINE Converter(const Factors& factors, int16_t black)
      : black_(wasm_i16x8_splat(black)),
        luma_(wasm_i16x8_splat(factors.luma)),
        redFromV_(wasm_i16x8_splat(factors.redFromV)),
        greenFromU_(wasm_i16x8_splat(factors.greenFromU)),
        greenFromV_(wasm_i16x8_splat(factors.greenFromV)),
        blueFromU_(wasm_i16x8_splat(factors.blueFromU)) {}

  v128_t black_, luma_, redFromV_, greenFromU_, greenFromV_, blueFromU_;
};

}  // namespace

YuvRow::YuvRow(const Picture& picture, const uint8_t* pixels, int32_t row)
    : y(pixels + picture.planes[0].offsetOfRow(row)),
      u(pixels + picture.planes[1].offsetOfRow(row)),
      v(picture.format == PixelFormat::I420 ? pixels + picture.planes[2].offsetOfRow(row) : u + 1),
      chromaStep(picture.format == PixelFormat::I420 ? 1 : 2),
      colorSpace(picture.colorSpace) {
  if (picture.format == PixelFormat::Nv21) std::swap(u, v);
}

OCELLUS_KERNEL void convertYuvRun(const YuvRow& shared, int32_t first, int32_t count, uint8_t* rgba) {
  const YuvRow row = shared;
  const Converter converter(row.colorSpace);
  // Widens four chroma samples, and gives each to two pixels.
  const v128_t spread = wasm_v128_or(
      wasm_i16x8_mul(wasm_i16x8_make(0, 0, 1, 1, 2, 2, 3, 3), wasm_i16x8_splat(static_cast<int16_t>(row.chromaStep))),
      wasm_i16x8_splat(INT16_MIN));
  for (int32_t x = first; x < first + count; x += kYuvGroup, rgba += kYuvGroup * kRgbaBytes) {
    const int32_t chroma = (x >> 1) * row.chromaStep;
    converter.convert(wasm_u16x8_load8x8(row.y + x), wasm_i8x16_swizzle(wasm_v128_load64_zero(row.u + chroma), spread),
                      wasm_i8x16_swizzle(wasm_v128_load64_zero(row.v + chroma), spread), rgba);
  }
}

OCELLUS_KERNEL void convertYuvColumns(const YuvRow& shared, const int32_t* columns, int32_t count, uint8_t* rgba) {
  using Short8 = int16_t __attribute__((vector_size(16)));
  const YuvRow row = shared;
  const Converter converter(row.colorSpace);
  for (int32_t i = 0; i < count; i += kYuvGroup, rgba += kYuvGroup * kRgbaBytes) {
    Short8 y{}, u{}, v{};
    OCELLUS_UNROLL
    for (int32_t lane = 0; lane < kYuvGroup; ++lane) {
      const int32_t x = columns[i + lane];
      const int32_t chroma = (x >> 1) * row.chromaStep;
      y[lane] = row.y[x];
      u[lane] = row.u[chroma];
      v[lane] = row.v[chroma];
    }
    converter.convert(simd::as<v128_t>(y), simd::as<v128_t>(u), simd::as<v128_t>(v), rgba);
  }
}

}  // namespace ocellus::image
