#include "kernels/integer_map.h"

#include "kernels/integer_lanes.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// Turns sixteen bytes of an operand into its numbers, times its factor.
OCELLUS_INLINE void readOperand(const ByteOperand& operand, const uint8_t* row, size_t column, v128_t none,
                                Float4 (&numbers)[4]) {
  const v128_t bytes = operand.columnStride != 0 ? wasm_v128_load(row + column) : wasm_v128_load8_splat(row);
  v128_t words[4];
  widenBytes(wasm_v128_xor(bytes, wasm_v128_load8_splat(&operand.flip)), none, words);
  const v128_t zero = wasm_v128_load32_splat(&operand.zero);
  const Float4 factor = loadSplat(&operand.factor);
  OCELLUS_UNROLL
  for (size_t v = 0; v < 4; ++v) numbers[v] = toFloats(wasm_i32x4_sub(words[v], zero)) * factor;
}

OCELLUS_KERNEL void combineRows(const ByteArithmetic& job) {
  const v128_t none = eachWord(0);
  const size_t columns = job.columns;
  for (size_t row = 0; row < job.rows; ++row) {
    const uint8_t* aRow = job.a.data + row * job.a.rowStride;
    const uint8_t* bRow = job.b.data + row * job.b.rowStride;
    uint8_t* target = job.output + row * job.outputStride;
    for (size_t column = 0; column < columns; column += 16) {
      Float4 a[4];
      Float4 b[4];
      readOperand(job.a, aRow, column, none, a);
      readOperand(job.b, bRow, column, none, b);
      if (job.multiplies) {
        OCELLUS_UNROLL
        for (size_t v = 0; v < 4; ++v) a[v] *= b[v];
      } else {
        OCELLUS_UNROLL
        for (size_t v = 0; v < 4; ++v) a[v] += b[v];
      }
      storeBytesUpTo(target + column, ByteRounder(job.levels).bytes(a), columns - column);
    }
  }
}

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
      storeBytesUpTo(job.output + window * windows.outputStep + channel, ByteRounder(job.levels).bytes(numbers),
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
    OCELLUS_UNROLL
    for (size_t k = 0; k < 8; ++k) output[i + k] = table[input[i + k]];
  }
  for (; i < count; ++i) output[i] = table[input[i]];
}

void poolBytes(const BytePool& job, const WindowReduction& windows) {
  if (!job.largest) return poolWindows<false>(job, windows);
  BytePool bounded = job;
  if (windows.rows == 0 || windows.columns == 0) bounded.levels.highest = job.levels.lowest;
  poolWindows<true>(bounded, windows);
}

}  // namespace ocellus::kernels
