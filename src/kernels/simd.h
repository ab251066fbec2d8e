// 128-bit vectors. Kernels are written once against this header, and compiled for plain and for
// relaxed wasm SIMD; native test builds get the same intrinsics from SIMDe.
//
// Kernels may read up to Buffer::kSlack bytes past their data, and never write past it.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#else
#define SIMDE_WASM_SIMD128_ENABLE_NATIVE_ALIASES
#include <simde/wasm/simd128.h>
#endif

// Kernels are compiled with automatic unrolling off, since V8 spills registers in unrolled inner
// loops. Loops over the registers of a tile ask for it.
#define OCELLUS_UNROLL _Pragma("GCC unroll 32")
#define OCELLUS_INLINE __attribute__((always_inline)) inline
// A running wasm call is never upgraded from the baseline compiler, so hot loops stay in small
// functions that are called often.
#define OCELLUS_KERNEL __attribute__((noinline))

namespace ocellus::simd {

using Float4 = float __attribute__((vector_size(16)));
using Int4 = int32_t __attribute__((vector_size(16)));
using Uint4 = uint32_t __attribute__((vector_size(16)));

inline constexpr size_t kLanes = 4;

#ifdef __wasm_relaxed_simd__
inline constexpr bool kRelaxed = true;
#else
inline constexpr bool kRelaxed = false;
#endif

template <class To, class From>
OCELLUS_INLINE To as(From vector) {
  return __builtin_bit_cast(To, vector);
}

OCELLUS_INLINE Float4 splat(float x) { return Float4{x, x, x, x}; }
/// A constant for use in a loop. V8 rebuilds a literal vector from scalars each time that it is met,
/// and LLVM puts literals at their uses; this hides the value, so that it is made once.
template <class Vector>
OCELLUS_INLINE Vector opaque(Vector vector) {
#ifdef __wasm_simd128__
  asm("" : "+r"(vector));
#endif
  return vector;
}
OCELLUS_INLINE Float4 constant(float x) { return opaque(splat(x)); }

OCELLUS_INLINE Float4 load(const float* p) { return as<Float4>(wasm_v128_load(p)); }
OCELLUS_INLINE Float4 loadSplat(const float* p) { return as<Float4>(wasm_v128_load32_splat(p)); }
OCELLUS_INLINE void store(float* p, Float4 x) { wasm_v128_store(p, as<v128_t>(x)); }

/// Stores the first `count` lanes, or all of them if there are fewer.
OCELLUS_INLINE void storeUpTo(float* p, Float4 x, size_t count) {
  if (count >= kLanes) return store(p, x);
  p[0] = x[0];
  if (count > 1) p[1] = x[1];
  if (count > 2) p[2] = x[2];
}

/// a * b + c, fused where the build allows it.
OCELLUS_INLINE Float4 multiplyAdd(Float4 a, Float4 b, Float4 c) {
#ifdef __wasm_relaxed_simd__
  return as<Float4>(wasm_f32x4_relaxed_madd(as<v128_t>(a), as<v128_t>(b), as<v128_t>(c)));
#else
  return a * b + c;
#endif
}

OCELLUS_INLINE Float4 multiplyAdd(Float4 a, float b, Float4 c) { return multiplyAdd(a, constant(b), c); }

/// One instruction on x86, unlike the IEEE forms. If either is NaN, the result is `a`.
OCELLUS_INLINE Float4 min(Float4 a, Float4 b) { return as<Float4>(wasm_f32x4_pmin(as<v128_t>(a), as<v128_t>(b))); }
OCELLUS_INLINE Float4 max(Float4 a, Float4 b) { return as<Float4>(wasm_f32x4_pmax(as<v128_t>(a), as<v128_t>(b))); }
OCELLUS_INLINE Float4 clamp(Float4 x, Float4 low, Float4 high) { return min(max(x, low), high); }
OCELLUS_INLINE Float4 abs(Float4 x) { return as<Float4>(wasm_f32x4_abs(as<v128_t>(x))); }
OCELLUS_INLINE Float4 sqrt(Float4 x) { return as<Float4>(wasm_f32x4_sqrt(as<v128_t>(x))); }
OCELLUS_INLINE Float4 floor(Float4 x) { return as<Float4>(wasm_f32x4_floor(as<v128_t>(x))); }
OCELLUS_INLINE Float4 roundHalfEven(Float4 x) { return as<Float4>(wasm_f32x4_nearest(as<v128_t>(x))); }

OCELLUS_INLINE float sumOfLanes(Float4 x) { return (x[0] + x[1]) + (x[2] + x[3]); }

/// All bits set in the first `count` lanes.
OCELLUS_INLINE Int4 firstLanes(size_t count) { return Int4{0, 1, 2, 3} < static_cast<int32_t>(count); }

/// Transposes a 4×4 block.
OCELLUS_INLINE void transpose(Float4 (&v)[4]) {
  const Float4 low01 = __builtin_shufflevector(v[0], v[1], 0, 4, 1, 5);
  const Float4 low23 = __builtin_shufflevector(v[2], v[3], 0, 4, 1, 5);
  const Float4 high01 = __builtin_shufflevector(v[0], v[1], 2, 6, 3, 7);
  const Float4 high23 = __builtin_shufflevector(v[2], v[3], 2, 6, 3, 7);
  v[0] = __builtin_shufflevector(low01, low23, 0, 1, 4, 5);
  v[1] = __builtin_shufflevector(low01, low23, 2, 3, 6, 7);
  v[2] = __builtin_shufflevector(high01, high23, 0, 1, 4, 5);
  v[3] = __builtin_shufflevector(high01, high23, 2, 3, 6, 7);
}

}  // namespace ocellus::simd
