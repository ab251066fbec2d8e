#include "image/color.h"

#include <cmath>

#include "image/pixel_lanes.h"

namespace ocellus::image {
namespace {

using namespace simd;

/// The first three channels of four pixels.
using Channels = std::array<Int4, 3>;

template <class Convert>
OCELLUS_INLINE void convertPixels(uint8_t* pixels, size_t count, const Convert& convert) {
  const Int4 interleave = integerConstant(0x0c080400) + Int4{0, 0x01010101, 0x02020202, 0x03030303};
  for (const uint8_t* end = pixels + count * kRgbaBytes; pixels < end; pixels += sizeof(Int4)) {
    const Int4 group = loadLanes(pixels);
    const Channels result = convert(group);
    const auto alpha = as<Int4>(as<Uint4>(group) >> 24);
    storeLanes(pixels, swizzle(saturateToBytes(result[0], result[1], result[2], alpha), interleave));
  }
}

OCELLUS_INLINE Float4 channelOf(Int4 group, int channel, Int4 byteMask) {
  return __builtin_convertvector(group >> (8 * channel) & byteMask, Float4);
}

OCELLUS_INLINE Float4 select(Int4 mask, Float4 chosen, Float4 other) {
  return as<Float4>((mask & as<Int4>(chosen)) | (~mask & as<Int4>(other)));
}

OCELLUS_KERNEL void multiply(const ColorMatrix& matrix, uint8_t blackLevel, uint8_t* pixels, size_t count) {
  const auto pairOf = [](uint32_t low, uint32_t high) { return integerConstant((low & 0xffff) | high << 16); };
  Channels outer;
  Channels middle;
  Channels bias;
  OCELLUS_UNROLL
  for (size_t i = 0; i < 3; ++i) {
    const auto [first, second, third] = matrix.factors[i];
    outer[i] = pairOf(first, third);
    middle[i] = pairOf(second / 2, second - second / 2);
    bias[i] = integerConstant((matrix.after[i] << matrix.bits) + (matrix.rounds << (matrix.bits - 1)) -
                              first * matrix.before[0] - second * matrix.before[1] - third * matrix.before[2]);
  }
  const int bits = matrix.bits;
  const Int4 evenBytes = integerConstant(0x00ff00ff);
  const Int4 secondTwice = inEachLane({1, Packing::kAbsent, 1, Packing::kAbsent});
  const auto darkest = as<v128_t>(integerConstant(blackLevel));
  convertPixels(pixels, count, [&](Int4 group) {
    const Int4 even = as<Int4>(wasm_u8x16_max(as<v128_t>(group), darkest)) & evenBytes;
    const Int4 odd = swizzle(group, secondTwice);
    const auto row = [&](size_t i) { return (dot(even, outer[i]) + dot(odd, middle[i]) + bias[i]) >> bits; };
    return Channels{row(0), row(1), row(2)};
  });
}

OCELLUS_KERNEL void toHsv(int32_t turn, uint8_t* pixels, size_t count) {
  // OpenCV and MNN round the step of hue to this many fraction bits, which shows in the result.
  constexpr int kBits = 12;
  const Float4 sector = splat(static_cast<float>(turn << kBits) / 6);
  const Float4 rounder = constant(kRounder);
  const Float4 one = constant(1);
  const Float4 full = constant(255);
  const Int4 byteMask = integerConstant(255);
  const Int4 half = integerConstant(1 << (kBits - 1));
  convertPixels(pixels, count, [&](Int4 group) {
    const Float4 red = channelOf(group, 0, byteMask);
    const Float4 green = channelOf(group, 1, byteMask);
    const Float4 blue = channelOf(group, 2, byteMask);
    const Float4 value = max(red, max(green, blue));
    const Float4 spread = value - min(red, min(green, blue));
    const Float4 twice = spread + spread;
    const Float4 angle =
        select(value == red, green - blue, select(value == green, blue - red, red - green + twice) + twice);
    const Float4 step = (sector / max(spread, one) + rounder) - rounder;
    const Int4 hue = (roundToIntegers(angle * step, rounder) + half) >> kBits;
    return Channels{hue + (hue >> 31 & turn), roundToIntegers(spread * full / max(value, one), rounder),
                    roundToIntegers(value, rounder)};
  });
}

OCELLUS_KERNEL void fromHsv(int32_t turn, uint8_t* pixels, size_t count) {
  const Float4 turnsPerLevel = splat(1 / static_cast<float>(turn));
  const Float4 rounder = constant(kRounder);
  const Float4 one = constant(1);
  const Float4 six = constant(6);
  const Float4 third = constant(1.0F / 3);
  const Float4 perLevel = constant(1.0F / 255);
  const Int4 byteMask = integerConstant(255);
  convertPixels(pixels, count, [&](Int4 group) {
    const Float4 hue = channelOf(group, 0, byteMask) * turnsPerLevel;
    const Float4 value = channelOf(group, 2, byteMask);
    const Float4 spread = value * channelOf(group, 1, byteMask) * perLevel;
    // A primary is full within a sixth of a turn of its own hue, and fades over the next sixth.
    const auto primary = [&](Float4 turns) {
      const Float4 distance = abs(turns - ((turns + rounder) - rounder));
      return roundToIntegers(value - spread * clamp(distance * six - one, Float4{}, one), rounder);
    };
    return Channels{primary(hue), primary(hue - third), primary(hue + third)};
  });
}

OCELLUS_KERNEL void pack(int greenBits, uint8_t* pixels, size_t count) {
  const Int4 fiveBits = integerConstant(31);
  const Int4 greenMask = integerConstant((1 << greenBits) - 1);
  for (size_t i = 0; i < count * kRgbaBytes; i += sizeof(Int4)) {
    const Int4 group = loadLanes(pixels + i);
    storeLanes(pixels + i, (group >> 19 & fiveBits) | (group >> (16 - greenBits) & greenMask) << 5 |
                               (group >> 3 & fiveBits) << (5 + greenBits));
  }
}

/// As in OpenCV, the low bits of each channel are zero.
OCELLUS_KERNEL void unpack(int greenBits, uint8_t* pixels, size_t count) {
  const Int4 fiveBits = integerConstant(31);
  const Int4 greenMask = integerConstant((1 << greenBits) - 1);
  const Int4 alpha = integerConstant(0xff000000);
  for (size_t i = 0; i < count * kRgbaBytes; i += sizeof(Int4)) {
    const Int4 group = loadLanes(pixels + i);
    storeLanes(pixels + i, (group & fiveBits) << 19 | (group >> 5 & greenMask) << (16 - greenBits) |
                               (group >> (5 + greenBits) & fiveBits) << 3 | (group & alpha));
  }
}

}  // namespace

ColorStep ColorStep::fromVideo(ColorSpace space) {
  constexpr uint8_t kBits = 14;
  // OpenCV has these factors to three decimals. A bicubic filter would enlarge the difference.
  if (space.matrix == YuvMatrix::Bt601 && !space.fullRange)
    return {Kind::Linear,
            16,
            {{{{19071, 0, 26149}, {19071, -6406, -13320}, {19071, 33063, 0}}}, kBits, true, {16, 128, 128}}};
  const auto fixed = [](double x) { return static_cast<int32_t>(std::floor(x * (1 << kBits) + 0.5)); };
  const auto [red, blue] = lumaSharesOf(space.matrix);
  const double green = 1 - red - blue;
  const double chroma = space.fullRange ? 2 : 2 * 255.0 / 224;
  const double fromV = (1 - red) * chroma;
  const double fromU = (1 - blue) * chroma;
  const int32_t luma = fixed(space.fullRange ? 1 : 255.0 / 219);
  const uint8_t black = space.fullRange ? 0 : 16;
  return {Kind::Linear,
          black,
          {{{{luma, 0, fixed(fromV)},
             {luma, fixed(-fromU * blue / green), fixed(-fromV * red / green)},
             {luma, fixed(fromU), 0}}},
           kBits,
           true,
           {black, 128, 128}}};
}

void ColorStep::apply(uint8_t* pixels, size_t count) const {
  switch (kind) {
    case Kind::None: return;
    case Kind::Linear: return multiply(matrix, static_cast<uint8_t>(parameter), pixels, count);
    case Kind::ToHsv: return toHsv(parameter, pixels, count);
    case Kind::FromHsv: return fromHsv(parameter, pixels, count);
    case Kind::Pack: return pack(parameter, pixels, count);
    case Kind::Unpack: return unpack(parameter, pixels, count);
  }
}

}  // namespace ocellus::image
