// What the integer kernels share. Results are packed as unsigned numbers, counted from the least
// value of their type; flipping the top bit then gives a signed type.
#pragma once

#include "kernels/simd.h"

namespace ocellus::simd {

/// Adding this to a float below 2^22 rounds it, ties to even, into the low bits of the sum.
inline constexpr float kRounder = 12'582'912;
inline constexpr int32_t kRounderBits = 0x4b400000;

OCELLUS_INLINE v128_t opaqueBits(v128_t vector) { return as<v128_t>(opaque(as<Int4>(vector))); }
OCELLUS_INLINE v128_t eachByte(uint8_t byte) { return opaqueBits(wasm_u8x16_splat(byte)); }
OCELLUS_INLINE v128_t eachWord(int32_t word) { return opaqueBits(wasm_i32x4_splat(word)); }

OCELLUS_INLINE Float4 toFloats(v128_t words) { return as<Float4>(wasm_f32x4_convert_i32x4(words)); }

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

}  // namespace ocellus::simd
