// What the integer kernels share. Results are packed as unsigned numbers, counted from the least
// value of their type; flipping the top bit then gives a signed type.
#pragma once

#include "kernels/integer_product.h"
#include "kernels/simd.h"

namespace ocellus::simd {

OCELLUS_INLINE v128_t opaqueBits(v128_t vector) { return as<v128_t>(opaque(as<Int4>(vector))); }
/// Has these vectors computed here. LLVM would put that off until their use, and V8 then spills.
template <size_t Count>
OCELLUS_INLINE void settle([[maybe_unused]] v128_t (&vectors)[Count]) {
#ifdef __wasm_simd128__
  OCELLUS_UNROLL
  for (v128_t& vector : vectors) asm volatile("" : "+r"(vector) : : "memory");
#endif
}

OCELLUS_INLINE v128_t eachByte(uint8_t byte) { return opaqueBits(wasm_u8x16_splat(byte)); }
OCELLUS_INLINE v128_t eachWord(int32_t word) { return opaqueBits(wasm_i32x4_splat(word)); }

/// Where LLVM can see that they are positive it converts them as unsigned, which is slow on x86.
OCELLUS_INLINE Float4 toFloats(v128_t words) { return as<Float4>(wasm_f32x4_convert_i32x4(opaqueBits(words))); }

/// The low or high eight bytes of `a`, each followed by its fellow in `b`.
OCELLUS_INLINE v128_t zipLowBytes(v128_t a, v128_t b) {
  return wasm_i8x16_shuffle(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}
OCELLUS_INLINE v128_t zipHighBytes(v128_t a, v128_t b) {
  return wasm_i8x16_shuffle(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}
OCELLUS_INLINE v128_t zipLowHalves(v128_t a, v128_t b) { return wasm_i16x8_shuffle(a, b, 0, 8, 1, 9, 2, 10, 3, 11); }
OCELLUS_INLINE v128_t zipHighHalves(v128_t a, v128_t b) { return wasm_i16x8_shuffle(a, b, 4, 12, 5, 13, 6, 14, 7, 15); }

/// Sixteen unsigned bytes as words. `zero` is a vector of zeros that the compiler cannot see through.
OCELLUS_INLINE void widenBytes(v128_t bytes, v128_t zero, v128_t (&words)[4]) {
  const v128_t low = zipLowBytes(bytes, zero);
  const v128_t high = zipHighBytes(bytes, zero);
  words[0] = zipLowHalves(low, zero);
  words[1] = zipHighHalves(low, zero);
  words[2] = zipLowHalves(high, zero);
  words[3] = zipHighHalves(high, zero);
}

/// Saturates sixteen words to 0..255.
OCELLUS_INLINE v128_t narrowWords(const v128_t (&words)[4]) {
  return wasm_u8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(words[0], words[1]),
                                 wasm_i16x8_narrow_i32x4(words[2], words[3]));
}

/// Stores the first `count` bytes, or all of them if there are fewer.
OCELLUS_INLINE void storeBytesUpTo(uint8_t* p, v128_t bytes, size_t count) {
  if (count >= 16) return wasm_v128_store(p, bytes);
  if ((count & 8) != 0) {
    wasm_v128_store64_lane(p, bytes, 0);
    bytes = wasm_i64x2_shuffle(bytes, bytes, 1, 1);
    p += 8;
  }
  auto rest = static_cast<uint64_t>(wasm_i64x2_extract_lane(bytes, 0));
  for (count &= 7; count != 0; --count, rest >>= 8) *p++ = static_cast<uint8_t>(rest);
}

/// Whether this build has kernels that use `addDot`.
#if defined(__wasm__) && !defined(__wasm_relaxed_simd__)
inline constexpr bool kMayDot = false;
#else
inline constexpr bool kMayDot = true;
#endif

/// Adds four products to each lane. `kernels::dotProduct` says how it reads `bytes`.
OCELLUS_INLINE v128_t addDot(v128_t weights, v128_t bytes, v128_t sums) {
#ifdef __wasm_relaxed_simd__
  return wasm_i32x4_relaxed_dot_i8x16_i7x16_add(weights, bytes, sums);
#else
  using Bytes16 = int8_t __attribute__((vector_size(16)));
  const int mask = kernels::dotProduct() == kernels::DotProduct::Signed ? -1 : 0xff;
  auto lanes = as<Uint4>(sums);
  for (int i = 0; i < 16; ++i) lanes[i / 4] += as<Bytes16>(weights)[i] * (as<Bytes16>(bytes)[i] & mask);
  return as<v128_t>(lanes);
#endif
}

/// For an `order` of numbers below 16.
OCELLUS_INLINE v128_t swizzle(v128_t bytes, v128_t order) {
#ifdef __wasm_relaxed_simd__
  return wasm_i8x16_relaxed_swizzle(bytes, order);
#else
  return wasm_i8x16_swizzle(bytes, order);
#endif
}

/// Adds two products of 16-bit numbers to each lane.
OCELLUS_INLINE v128_t addPairs(v128_t a, v128_t b, v128_t sums) {
  return wasm_i32x4_add(sums, wasm_i32x4_dot_i16x8(a, b));
}

OCELLUS_INLINE Float4 scaled(v128_t sums, const kernels::ChannelTerms& terms) {
  return toFloats(sums) * load(terms.scale);
}

/// The terms of four channels, given what their zero points add to a sum.
OCELLUS_INLINE void setTerms(kernels::ChannelTerms& terms, Uint4 start, const kernels::ChannelNumbers& numbers,
                             size_t channel) {
  if (numbers.integerBias) start += as<Uint4>(wasm_v128_load(numbers.integerBias + channel));
  wasm_v128_store(terms.start, as<v128_t>(start));
  const float* scale = numbers.scale;
  store(terms.scale,
        scale == nullptr ? splat(1) : (numbers.scalePerChannel ? load(scale + channel) : loadSplat(scale)));
  store(terms.bias, numbers.bias ? load(numbers.bias + channel) : Float4{});
}

/// Rounds eight numbers, and saturates them to 16 bits. The scaling before it is never fused with
/// the addition here, so that all builds and CPUs give the same bits.
OCELLUS_INLINE v128_t roundToHalves(Float4 first, Float4 second, const kernels::ByteLevels& levels) {
  const Float4 rounder = load(levels.rounder);
  const v128_t origin = wasm_v128_load(levels.origin);
  return wasm_i16x8_narrow_i32x4(wasm_i32x4_sub(as<v128_t>(first + rounder), origin),
                                 wasm_i32x4_sub(as<v128_t>(second + rounder), origin));
}

/// For bytes that are saturated already.
OCELLUS_INLINE v128_t clampAndFlip(v128_t bytes, const kernels::ByteLevels& levels) {
  const v128_t clamped =
      wasm_u8x16_min(wasm_u8x16_max(bytes, wasm_v128_load(levels.lowest)), wasm_v128_load(levels.highest));
  return wasm_v128_xor(clamped, wasm_v128_load(levels.flip));
}

OCELLUS_INLINE v128_t roundToBytes(const Float4 (&numbers)[4], const kernels::ByteLevels& levels) {
  const v128_t bytes = wasm_u8x16_narrow_i16x8(roundToHalves(numbers[0], numbers[1], levels),
                                               roundToHalves(numbers[2], numbers[3], levels));
  return levels.onlySaturates ? bytes : clampAndFlip(bytes, levels);
}

}  // namespace ocellus::simd
