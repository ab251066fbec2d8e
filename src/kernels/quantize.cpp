#include "kernels/quantize.h"

#include <algorithm>

#include "kernels/integer_lanes.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// What makes the integers unsigned, both as a number to add and as a bit to flip.
int32_t biasOf(const Conversion& job) { return job.isSigned ? 1 << (8 * job.integerSize - 1) : 0; }

v128_t flipOf(const Conversion& job) {
  return eachWord(
      static_cast<int32_t>(static_cast<uint32_t>(biasOf(job)) * (job.integerSize == 1 ? 0x01010101U : 0x10001U)));
}

}  // namespace

OCELLUS_KERNEL void dequantize(const Conversion& job) {
  const v128_t flip = flipOf(job);
  const v128_t none = eachWord(0);
  const v128_t zero = eachWord(job.zero + biasOf(job));
  const Float4 scale = constant(job.scale);
  const size_t columns = job.columns;
  const size_t size = job.integerSize;
  for (size_t row = 0; row < job.rows; ++row) {
    const uint8_t* source = job.integers + row * job.integerStride * size;
    float* target = job.reals + row * job.realStride;
    for (size_t column = 0; column < columns; column += 16, source += 16 * size, target += 16) {
      v128_t words[4];
      const v128_t first = wasm_v128_xor(wasm_v128_load(source), flip);
      if (size == 1) {
        widenBytes(first, none, words);
      } else {
        const v128_t second = wasm_v128_xor(wasm_v128_load(source + 16), flip);
        words[0] = zipLowHalves(first, none);
        words[1] = zipHighHalves(first, none);
        words[2] = zipLowHalves(second, none);
        words[3] = zipHighHalves(second, none);
      }
      Float4 reals[4];
      OCELLUS_UNROLL
      for (size_t v = 0; v < 4; ++v) reals[v] = toFloats(wasm_i32x4_sub(words[v], zero)) * scale;
      if (column + 16 <= columns) {
        OCELLUS_UNROLL
        for (size_t v = 0; v < 4; ++v) store(target + 4 * v, reals[v]);
        continue;
      }
      OCELLUS_UNROLL
      for (size_t v = 0; v < 4; ++v) {
        if (column + 4 * v < columns) storeUpTo(target + 4 * v, reals[v], columns - column - 4 * v);
      }
    }
  }
}

OCELLUS_KERNEL void quantize(const Conversion& job, int32_t lowest, int32_t highest, bool tiesToEven) {
  const v128_t flip = flipOf(job);
  const Float4 scale = constant(job.scale);
  const Float4 low = constant(static_cast<float>(lowest - job.zero));
  const Float4 high = constant(static_cast<float>(highest - job.zero));
  const Float4 rounder = constant(kRounder);
  const v128_t origin = eachWord(kRounderBits - job.zero - biasOf(job));
  // The last bit of a number is never set where it is a tie. Setting it moves a tie away from zero,
  // and cannot carry another number over one.
  const v128_t nudge = eachWord(tiesToEven ? 0 : 1);
  const size_t columns = job.columns;
  const size_t size = job.integerSize;
  for (size_t row = 0; row < job.rows; ++row) {
    const float* source = job.reals + row * job.realStride;
    uint8_t* target = job.integers + row * job.integerStride * size;
    for (size_t column = 0; column < columns; column += 16, source += 16, target += 16 * size) {
      v128_t words[4];
      OCELLUS_UNROLL
      for (size_t v = 0; v < 4; ++v) {
        const Float4 steps = min(max(low, load(source + 4 * v) / scale), high);
        words[v] = wasm_i32x4_sub(as<v128_t>(as<Float4>(wasm_v128_or(as<v128_t>(steps), nudge)) + rounder), origin);
      }
      const size_t bytes = (columns - column) * size;
      if (size == 1) {
        storeBytesUpTo(target, wasm_v128_xor(narrowWords(words), flip), bytes);
        continue;
      }
      storeBytesUpTo(target, wasm_v128_xor(wasm_u16x8_narrow_i32x4(words[0], words[1]), flip), bytes);
      if (bytes > 16)
        storeBytesUpTo(target + 16, wasm_v128_xor(wasm_u16x8_narrow_i32x4(words[2], words[3]), flip), bytes - 16);
    }
  }
}

OCELLUS_KERNEL Extremes extremesWithZero(const float* values, size_t count) {
  Float4 least[4] = {};
  Float4 largest[4] = {};
  size_t i = 0;
  for (; i + 16 <= count; i += 16) {
    OCELLUS_UNROLL
    for (size_t v = 0; v < 4; ++v) {
      least[v] = min(least[v], load(values + i + 4 * v));
      largest[v] = max(largest[v], load(values + i + 4 * v));
    }
  }
  const Float4 low = min(min(least[0], least[1]), min(least[2], least[3]));
  const Float4 high = max(max(largest[0], largest[1]), max(largest[2], largest[3]));
  Extremes found{std::min({low[0], low[1], low[2], low[3]}), std::max({high[0], high[1], high[2], high[3]})};
  for (; i < count; ++i) found = {std::min(found.least, values[i]), std::max(found.largest, values[i])};
  return found;
}

}  // namespace ocellus::kernels
