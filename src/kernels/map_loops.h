// The two loops under all elementwise kernels: four elements at a time, and one at a time.
#pragma once

#include <type_traits>

#include "kernels/map.h"
#include "kernels/simd.h"

namespace ocellus::simd {

/// Any byte but zero is true, so a bool is never loaded as one.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

/// Four elements, in 32-bit lanes. Bools become masks.
template <class T>
OCELLUS_INLINE auto loadLanes(const Stored<T>* p) {
  if constexpr (std::is_same_v<T, float>) {
    return load(p);
  } else if constexpr (sizeof(T) == 4) {
    return as<std::conditional_t<std::is_signed_v<T>, Int4, Uint4>>(wasm_v128_load(p));
  } else if constexpr (std::is_signed_v<T>) {
    return as<Int4>(wasm_i32x4_extend_low_i16x8(wasm_i16x8_load8x8(p)));
  } else {
    const auto lanes = as<Int4>(wasm_u32x4_extend_low_u16x8(wasm_u16x8_load8x8(p)));
    return std::is_same_v<T, bool> ? lanes > 0 : lanes;
  }
}

/// Stores the first `count` lanes, or all of them if there are fewer. A byte is the low byte of its lane.
template <class T, class Vector>
OCELLUS_INLINE void storeLanes(Stored<T>* p, Vector lanes, size_t count) {
  if constexpr (sizeof(T) == 4) {
    storeUpTo(reinterpret_cast<float*>(p), as<Float4>(lanes), count);
  } else {
    const auto bytes = as<v128_t>(lanes);
    auto word = static_cast<uint32_t>(
        wasm_i32x4_extract_lane(wasm_i8x16_shuffle(bytes, bytes, 0, 4, 8, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), 0));
    if constexpr (std::is_same_v<T, bool>) word &= 0x01010101;
    if (count >= kLanes) return void(__builtin_memcpy(p, &word, kLanes));
    for (; count != 0; --count, word >>= 8) *p++ = static_cast<Stored<T>>(word);
  }
}

template <class T>
OCELLUS_INLINE const Stored<T>* rowOf(const kernels::Stream& stream, size_t row) {
  return static_cast<const Stored<T>*>(stream.data) + row * stream.rowStride;
}

/// `function` takes as many vectors as it needs: the first of `First`, and the others of `Rest`.
template <class Result = float, class First = Result, class Rest = First, class Function>
OCELLUS_INLINE void mapLanes(const kernels::Map& shared, const Function& function) {
  using A = decltype(loadLanes<First>(nullptr));
  using B = decltype(loadLanes<Rest>(nullptr));
  const kernels::Map job = shared;
  const auto& [first, second, third] = job.arguments;
  for (size_t row = 0; row < job.rows; ++row) {
    const auto* a = rowOf<First>(first, row);
    const auto* b = rowOf<Rest>(second, row);
    const auto* c = rowOf<Rest>(third, row);
    auto* output = static_cast<Stored<Result>*>(job.output) + row * job.outputStride;
    for (size_t left = job.columns;;
         left -= kLanes, output += kLanes, a += first.step, b += second.step, c += third.step) {
      const auto result = [&]() __attribute__((always_inline)) {
        if constexpr (std::is_invocable_v<Function, A>) {
          return function(loadLanes<First>(a));
        } else if constexpr (std::is_invocable_v<Function, A, B>) {
          return function(loadLanes<First>(a), loadLanes<Rest>(b));
        } else {
          return function(loadLanes<First>(a), loadLanes<Rest>(b), loadLanes<Rest>(c));
        }
      }();
      if (left <= kLanes) {
        storeLanes<Result>(output, result, left);
        break;
      }
      storeLanes<Result>(output, result, kLanes);
    }
  }
}

/// The same for a function of single elements.
template <class Result, class First = Result, class Rest = First, class Function>
OCELLUS_INLINE void mapElements(const kernels::Map& shared, const Function& function) {
  const kernels::Map job = shared;
  const auto& [first, second, third] = job.arguments;
  for (size_t row = 0; row < job.rows; ++row) {
    const auto* a = rowOf<First>(first, row);
    const auto* b = rowOf<Rest>(second, row);
    const auto* c = rowOf<Rest>(third, row);
    auto* output = static_cast<Stored<Result>*>(job.output) + row * job.outputStride;
    for (const auto* end = output + job.columns; output != end;
         ++output, a += first.step / kLanes, b += second.step / kLanes, c += third.step / kLanes) {
      if constexpr (std::is_invocable_v<Function, First>) {
        *output = static_cast<Result>(function(static_cast<First>(*a)));
      } else if constexpr (std::is_invocable_v<Function, First, Rest>) {
        *output = static_cast<Result>(function(static_cast<First>(*a), *b));
      } else {
        *output = static_cast<Result>(function(static_cast<First>(*a), *b, *c));
      }
    }
  }
}

}  // namespace ocellus::simd
