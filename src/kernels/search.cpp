#include "kernels/search.h"

#include <algorithm>
#include <bit>

#include "kernels/simd.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// Negates where `sign` is set, which turns a search for the smallest into one for the largest.
OCELLUS_INLINE Float4 flipped(Float4 x, Int4 sign) { return as<Float4>(as<Int4>(x) ^ sign); }

/// One line in each lane of each vector. `loadAt(p)` gives the elements of four lines, the first of them at p.
template <size_t Vectors, class Load>
OCELLUS_INLINE void findAcross(const Lines& lines, size_t first, Int4 sign, int64_t* positions, const Load& loadAt) {
  const float* p = lines.data + first * lines.lineStride;
  const size_t vectorStride = kLanes * lines.lineStride;
  Float4 best[Vectors];
  Int4 winner[Vectors] = {};
  OCELLUS_UNROLL
  for (size_t v = 0; v < Vectors; ++v) best[v] = flipped(loadAt(p + v * vectorStride), sign);
  for (int32_t i = 1, length = static_cast<int32_t>(lines.length); i < length; ++i) {
    p += lines.stride;
    OCELLUS_UNROLL
    for (size_t v = 0; v < Vectors; ++v) {
      const Float4 x = flipped(loadAt(p + v * vectorStride), sign);
      // Positions only grow, so a maximum does the work of a select.
      winner[v] = as<Int4>(wasm_i32x4_max(as<v128_t>(winner[v]), as<v128_t>((x > best[v]) & i)));
      best[v] = max(best[v], x);
    }
  }
  OCELLUS_UNROLL
  for (size_t v = 0; v < Vectors; ++v) {
    wasm_v128_store(positions + first + v * kLanes, wasm_i64x2_extend_low_i32x4(as<v128_t>(winner[v])));
    wasm_v128_store(positions + first + v * kLanes + 2, wasm_i64x2_extend_high_i32x4(as<v128_t>(winner[v])));
  }
}

constexpr size_t kWide = 4 * kLanes;

/// For at least kWide lines that lie side by side. The last group overlaps the one before.
OCELLUS_KERNEL void findInColumns(const Lines lines, Int4 sign, int64_t* positions) {
  for (size_t line = 0; line < lines.count; line += kWide) {
    findAcross<4>(lines, std::min(line, lines.count - kWide), sign, positions, [](const float* p) { return load(p); });
  }
}

/// For at least four lines.
OCELLUS_KERNEL void findInAnyLines(const Lines lines, Int4 sign, int64_t* positions) {
  for (size_t line = 0; line < lines.count; line += kLanes) {
    findAcross<1>(
        lines, std::min(line, lines.count - kLanes), sign, positions,
        [step = lines.lineStride](const float* p) { return Float4{p[0], p[step], p[2 * step], p[3 * step]}; });
  }
}

/// For at least kWide adjacent values: first the extreme, and then its place.
OCELLUS_KERNEL size_t findInRow(const float* row, size_t length, Int4 sign) {
  Float4 best[4];
  OCELLUS_UNROLL
  for (Float4& lanes : best) lanes = flipped(loadSplat(row), sign);
  for (size_t i = 0; i < length; i += kWide) {
    const float* p = row + std::min(i, length - kWide);
    OCELLUS_UNROLL
    for (size_t v = 0; v < 4; ++v) best[v] = max(best[v], flipped(load(p + v * kLanes), sign));
  }
  Float4 top = max(max(best[0], best[1]), max(best[2], best[3]));
  top = max(top, __builtin_shufflevector(top, top, 2, 3, 0, 1));
  top = flipped(max(top, __builtin_shufflevector(top, top, 1, 0, 3, 2)), sign);
  for (size_t i = 0; i < length; i += kLanes) {
    const uint32_t found = wasm_i32x4_bitmask(as<v128_t>(load(row + i) == top));
    if (found != 0) return i + std::countr_zero(found);
  }
  return 0;
}

size_t findInLine(const float* line, size_t length, size_t stride, float sign) {
  size_t winner = 0;
  float best = line[0] * sign;
  for (size_t i = 1; i < length; ++i) {
    if (!(line[i * stride] * sign > best)) continue;
    best = line[i * stride] * sign;
    winner = i;
  }
  return winner;
}

/// Integers in the order of the floats, with NaN on top and both zeros the same.
OCELLUS_INLINE Int4 ranksOf(Float4 x) {
  const Int4 magnitude = as<Int4>(wasm_i32x4_min(as<v128_t>(abs(x)), wasm_i32x4_splat(0x7f800001)));
  const Int4 negative = x < 0;
  return (magnitude ^ negative) - negative;
}

/// Moves the largest `k` of the keys, which all differ, to the front; in descending order if `sorts`.
OCELLUS_KERNEL void bringForward(int64_t* keys, size_t count, size_t k, bool sorts) {
  constexpr size_t kFewKeys = 12;
  while (count > kFewKeys) {
    // A scrambled place, since values often come sorted or in a period.
    std::swap(keys[(static_cast<uint32_t>(keys[0]) + count) * 2654435761U % count], keys[count - 1]);
    const int64_t pivot = keys[count - 1];
    size_t split = 0;
    for (size_t i = 0; i + 1 < count; ++i) {
      // No branch, for the outcome cannot be predicted.
      const int64_t key = keys[i];
      keys[i] = keys[split];
      keys[split] = key;
      split += key > pivot ? 1 : 0;
    }
    std::swap(keys[split], keys[count - 1]);
    const size_t rest = count - split - 1;
    // Only the shorter side recurses, which bounds the depth.
    if (k <= split + 1 || (sorts && rest < split)) {
      if (k > split + 1) bringForward(keys + split + 1, rest, k - split - 1, sorts);
      count = split;
    } else {
      if (sorts) bringForward(keys, split, split, sorts);
      keys += split + 1;
      k -= split + 1;
      count = rest;
    }
  }
  for (size_t i = 1; i < count; ++i) {
    const int64_t key = keys[i];
    size_t place = i;
    for (; place > 0 && keys[place - 1] < key; --place) keys[place] = keys[place - 1];
    keys[place] = key;
  }
}

/// How many candidates are collected before the worse are dropped.
size_t roomFor(size_t length, size_t k) { return std::min(length, 2 * k + 16); }

}  // namespace

void findExtremes(const Lines& lines, bool largest, int64_t* positions) {
  const auto sign = as<Int4>(splat(largest ? 0.0F : -0.0F));
  const bool hasLongRows = lines.stride == 1 && lines.length >= 2 * kWide;
  if (lines.lineStride == 1 && lines.count >= kWide) return findInColumns(lines, sign, positions);
  if (!hasLongRows && lines.count >= kLanes) return findInAnyLines(lines, sign, positions);
  for (size_t i = 0; i < lines.count; ++i) {
    const float* line = lines.data + i * lines.lineStride;
    positions[i] = static_cast<int64_t>(hasLongRows ? findInRow(line, lines.length, sign)
                                                    : findInLine(line, lines.length, lines.stride, largest ? 1 : -1));
  }
}

size_t topScratchKeys(size_t length, size_t k) { return roomFor(length, k) + kLanes; }

// A key is a rank above the complement of a position. Once k are known, most vectors fall short of the worst of them.
void findTop(const float* values, size_t length, size_t k, bool largest, int64_t* positions, size_t positionStride,
             int64_t* scratch) {
  const Int4 flip = Int4{} - (largest ? 0 : 1);
  const size_t room = roomFor(length, k);
  Int4 floor = Int4{} + INT32_MIN;
  size_t count = 0;
  for (size_t first = 0; first < length; first += kLanes) {
    const Int4 ranks = ranksOf(load(values + first)) ^ flip;
    if (!wasm_v128_any_true(as<v128_t>(ranks > floor))) continue;
    const Int4 passes = (ranks > floor) & firstLanes(length - first);
    OCELLUS_UNROLL
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      scratch[count] = int64_t{ranks[lane]} << 32 | ~static_cast<uint32_t>(first + lane);
      count += passes[lane] & 1;
    }
    if (count <= room) continue;
    bringForward(scratch, count, k, false);
    count = k;
    floor = Int4{} + static_cast<int32_t>(*std::min_element(scratch, scratch + k) >> 32);
  }
  bringForward(scratch, count, k, true);
  for (size_t i = 0; i < k; ++i) positions[i * positionStride] = ~static_cast<uint32_t>(scratch[i]);
}

size_t findNonZero(const uint8_t* bytes, size_t count, int64_t* positions) {
  size_t found = 0;
  for (size_t first = 0; first < count; first += 16) {
    uint32_t mask = wasm_i8x16_bitmask(wasm_i8x16_ne(wasm_v128_load(bytes + first), wasm_i8x16_splat(0)));
    if (count - first < 16) mask &= (1U << (count - first)) - 1;
    for (; mask != 0; mask &= mask - 1) positions[found++] = static_cast<int64_t>(first + std::countr_zero(mask));
  }
  return found;
}

}  // namespace ocellus::kernels
