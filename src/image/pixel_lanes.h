// Four pixels of four bytes in one vector.
#pragma once

#include "image/picture.h"
#include "kernels/simd.h"

namespace ocellus::image {

/// Added to a float below 2²², it leaves the nearest integer in the lowest bits.
inline constexpr float kRounder = 0x1.8p23F;

/// Much quicker than wasm's own conversion, which saturates. `rounder` holds kRounder.
OCELLUS_INLINE simd::Int4 roundToIntegers(simd::Float4 x, simd::Float4 rounder) {
  return simd::as<simd::Int4>(x + rounder) - simd::as<simd::Int4>(rounder);
}

/// As simd::constant, for any bits.
OCELLUS_INLINE simd::Int4 integerConstant(uint32_t bits) {
  return simd::opaque(simd::as<simd::Int4>(simd::Uint4{bits, bits, bits, bits}));
}

OCELLUS_INLINE simd::Int4 loadLanes(const void* from) { return simd::as<simd::Int4>(wasm_v128_load(from)); }
OCELLUS_INLINE void storeLanes(void* to, simd::Int4 lanes) { wasm_v128_store(to, simd::as<v128_t>(lanes)); }

OCELLUS_INLINE simd::Int4 swizzle(simd::Int4 bytes, simd::Int4 indices) {
  return simd::as<simd::Int4>(wasm_i8x16_swizzle(simd::as<v128_t>(bytes), simd::as<v128_t>(indices)));
}

/// Swizzle indices that reorder the bytes of each lane.
OCELLUS_INLINE simd::Int4 inEachLane(std::array<uint8_t, 4> bytes) {
  using namespace simd;
  return as<Int4>(as<Uint4>(integerConstant(as<uint32_t>(bytes))) + Uint4{0, 0x04040404, 0x08080808, 0x0c0c0c0c});
}

/// Each lane holds two 16-bit numbers.
OCELLUS_INLINE simd::Int4 dot(simd::Int4 a, simd::Int4 b) {
  return simd::as<simd::Int4>(wasm_i32x4_dot_i16x8(simd::as<v128_t>(a), simd::as<v128_t>(b)));
}

/// Sixteen numbers become bytes, in their order.
OCELLUS_INLINE simd::Int4 saturateToBytes(simd::Int4 a, simd::Int4 b, simd::Int4 c, simd::Int4 d) {
  using simd::as;
  return as<simd::Int4>(wasm_u8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(as<v128_t>(a), as<v128_t>(b)),
                                                wasm_i16x8_narrow_i32x4(as<v128_t>(c), as<v128_t>(d))));
}

}  // namespace ocellus::image
