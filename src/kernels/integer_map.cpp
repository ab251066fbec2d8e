#include "kernels/integer_map.h"

#include <algorithm>

#include "kernels/integer_lanes.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// An operand's constants. A byte under the upper half of this float is that float plus the byte.
struct OperandLanes {
  static constexpr float kCarrier = 1 << 23;
  static constexpr int16_t kCarrierHalf = 0x4b00;

  OCELLUS_INLINE explicit OperandLanes(const ByteOperand& operand)
      : flip(eachByte(operand.flip)),
        zero(constant(kCarrier + static_cast<float>(operand.zero))),
        factor(constant(operand.factor)) {}

  /// Eight bytes, widened to 16 bits, as their numbers times the factor.
  OCELLUS_INLINE void read(v128_t halves, v128_t carrier, Float4 (&numbers)[2]) const {
    numbers[0] = (as<Float4>(zipLowHalves(halves, carrier)) - zero) * factor;
    numbers[1] = (as<Float4>(zipHighHalves(halves, carrier)) - zero) * factor;
  }

  v128_t flip;
  Float4 zero;
  Float4 factor;
};

template <bool Multiplies>
OCELLUS_KERNEL void combineRowsBy(const ByteArithmetic& job) {
  const v128_t none = eachWord(0);
  const v128_t carrier = opaqueBits(wasm_i16x8_splat(OperandLanes::kCarrierHalf));
  const OperandLanes first(job.a);
  const OperandLanes second(job.b);
  const auto halvesOf = [&](v128_t aHalves, v128_t bHalves) {
    Float4 a[2];
    Float4 b[2];
    first.read(aHalves, carrier, a);
    second.read(bHalves, carrier, b);
    return Multiplies ? roundToHalves(a[0] * b[0], a[1] * b[1], job.levels)
                      : roundToHalves(a[0] + b[0], a[1] + b[1], job.levels);
  };
  const size_t columns = job.columns;
  const bool aIsRow = job.a.columnStride != 0;
  const bool bIsRow = job.b.columnStride != 0;
  for (size_t row = 0; row < job.rows; ++row) {
    const uint8_t* aRow = job.a.data + row * job.a.rowStride;
    const uint8_t* bRow = job.b.data + row * job.b.rowStride;
    uint8_t* target = job.output + row * job.outputStride;
    for (size_t start = 0; start < columns; start += 16) {
      // The last vector of a long row overlaps the one before.
      const size_t column = columns < 16 ? 0 : std::min(start, columns - 16);
      const v128_t a = wasm_v128_xor(aIsRow ? wasm_v128_load(aRow + column) : wasm_v128_load8_splat(aRow), first.flip);
      const v128_t b = wasm_v128_xor(bIsRow ? wasm_v128_load(bRow + column) : wasm_v128_load8_splat(bRow), second.flip);
      const v128_t bytes = wasm_u8x16_narrow_i16x8(halvesOf(zipLowBytes(a, none), zipLowBytes(b, none)),
                                                   halvesOf(zipHighBytes(a, none), zipHighBytes(b, none)));
      storeBytesUpTo(target + column, job.levels.onlySaturates ? bytes : clampAndFlip(bytes, job.levels), columns);
    }
  }
}

void combineRows(const ByteArithmetic& job) { (job.multiplies ? combineRowsBy<true> : combineRowsBy<false>)(job); }

template <bool Largest>
OCELLUS_KERNEL void poolWindows(const BytePool& job, const WindowReduction& windows) {
  const v128_t flip = eachByte(job.flip);
  const v128_t none = eachWord(0);
  const v128_t zero = eachWord(job.zero * static_cast<int32_t>(Largest ? 1 : windows.rows * windows.columns));
  const Float4 scale = constant(windows.scale);
  const size_t columnStride = windows.columnStride;
  for (size_t window = 0; window < windows.count; ++window) {
    for (size_t channel = 0; channel < windows.channels; channel += 16) {
      v128_t largest = none;
      v128_t sums[4] = {none, none, none, none};
      const uint8_t* row = job.input + window * windows.inputStep + channel;
      for (size_t rows = windows.rows; rows != 0; --rows, row += windows.rowStride) {
        const uint8_t* pixel = row;
        for (size_t columns = windows.columns; columns != 0; --columns, pixel += columnStride) {
          const v128_t bytes = wasm_v128_xor(wasm_v128_load(pixel), flip);
          if constexpr (Largest) {
            largest = wasm_u8x16_max(largest, bytes);
          } else {
            v128_t words[4];
            widenBytes(bytes, none, words);
            OCELLUS_UNROLL
            for (size_t v = 0; v < 4; ++v) sums[v] = wasm_i32x4_add(sums[v], words[v]);
          }
        }
      }
      if constexpr (Largest) widenBytes(largest, none, sums);
      Float4 numbers[4];
      OCELLUS_UNROLL
      for (size_t v = 0; v < 4; ++v) numbers[v] = toFloats(wasm_i32x4_sub(sums[v], zero)) * scale;
      storeBytesUpTo(job.output + window * windows.outputStep + channel, roundToBytes(numbers, job.levels),
                     windows.channels - channel);
    }
  }
}

}  // namespace

void combineBytes(const ByteArithmetic& job) {
  // A short row that all others meet, such as the means of three colours, is repeated to fill whole vectors.
  constexpr size_t kMaxShortRow = 64;
  const size_t columns = job.columns;
  const auto isDense = [&](const ByteOperand& x) { return x.rowStride == columns && x.columnStride == 1; };
  const bool repeatsB = isDense(job.a) && job.b.rowStride == 0;
  if (columns % 16 == 0 || columns > kMaxShortRow || job.rows < 16 || job.outputStride != columns ||
      !(repeatsB || (isDense(job.b) && job.a.rowStride == 0))) {
    return combineRows(job);
  }
  ByteArithmetic wide = job;
  ByteOperand& repeated = repeatsB ? wide.b : wide.a;
  ByteOperand& dense = repeatsB ? wide.a : wide.b;
  uint8_t row[16 * kMaxShortRow];
  for (size_t i = 0; i < 16 * columns; ++i) row[i] = repeated.data[i % columns * repeated.columnStride];
  repeated.data = row;
  repeated.columnStride = 1;
  wide.columns = wide.outputStride = dense.rowStride = 16 * columns;
  wide.rows = job.rows / 16;
  combineRows(wide);
  dense.data += wide.rows * wide.columns;
  wide.output += wide.rows * wide.columns;
  wide.rows = 1;
  wide.columns = job.rows % 16 * columns;
  combineRows(wide);
}

// Scalar loads beat the sixteen swizzles that a table of 256 would take.
OCELLUS_KERNEL void lookUpBytes(const uint8_t* input, size_t count, const uint8_t* table, uint8_t* output) {
  size_t i = 0;
  for (; i + 8 <= count; i += 8) {
    uint64_t bytes = 0;
    uint64_t results = 0;
    __builtin_memcpy(&bytes, input + i, sizeof bytes);
    OCELLUS_UNROLL
    for (size_t shift = 0; shift < 64; shift += 8) results |= uint64_t{table[bytes >> shift & 0xff]} << shift;
    __builtin_memcpy(output + i, &results, sizeof results);
  }
  for (; i < count; ++i) output[i] = table[input[i]];
}

void poolBytes(const BytePool& job, const WindowReduction& windows) {
  if (!job.largest) return poolWindows<false>(job, windows);
  BytePool bounded = job;
  if (windows.rows == 0 || windows.columns == 0) {
    bounded.levels.onlySaturates = false;
    std::ranges::copy(job.levels.lowest, bounded.levels.highest);
  }
  poolWindows<true>(bounded, windows);
}

}  // namespace ocellus::kernels
