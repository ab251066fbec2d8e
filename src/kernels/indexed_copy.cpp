#include "kernels/indexed_copy.h"

#include <algorithm>

#include "kernels/simd.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

constexpr size_t kVectorBytes = 16;

template <class Integer>
OCELLUS_KERNEL size_t resolve(const IndexList& shared, uint32_t* offsets) {
  const IndexList list = shared;
  for (size_t part = 0; part < list.length; ++part) {
    const Integer* number = static_cast<const Integer*>(list.numbers) + part;
    const int64_t limit = list.limits[part];
    const auto step = static_cast<uint32_t>(list.steps[part]);
    for (size_t i = 0; i < list.count; ++i, number += list.length) {
      const int64_t position = *number + (*number < 0 ? limit : 0);
      if (static_cast<uint64_t>(position) >= static_cast<uint64_t>(limit)) return i * list.length + part;
      offsets[i] = (part == 0 ? 0 : offsets[i]) + static_cast<uint32_t>(position) * step;
    }
  }
  return SIZE_MAX;
}

/// For four or more indices of one number each. Gives whether all are in range.
template <class Integer>
OCELLUS_KERNEL bool resolveSingles(const IndexList& list, uint32_t* offsets) {
  const Int4 limit = opaque(Int4{} + static_cast<int32_t>(list.limits[0]));
  const Uint4 step = opaque(Uint4{} + static_cast<uint32_t>(list.steps[0]));
  const auto* numbers = static_cast<const Integer*>(list.numbers);
  Int4 bad{};
  for (size_t i = 0; i < list.count; i += kLanes) {
    const size_t first = std::min(i, list.count - kLanes);
    auto low = as<Int4>(wasm_v128_load(numbers + first));
    if constexpr (sizeof(Integer) == 8) {
      const auto next = as<Int4>(wasm_v128_load(numbers + first + 2));
      const Int4 high = __builtin_shufflevector(low, next, 1, 3, 5, 7);
      low = __builtin_shufflevector(low, next, 0, 2, 4, 6);
      bad |= high ^ (low >> 31);
    }
    const Int4 position = low + (limit & (low >> 31));
    bad |= (position >> 31) | (position >= limit);
    wasm_v128_store(offsets + first, as<v128_t>(as<Uint4>(position) * step));
  }
  return !wasm_v128_any_true(as<v128_t>(bad));
}

/// Calls `move(slice in the data, packed slice)`.
template <class Move>
OCELLUS_INLINE void forEachSlice(const IndexedCopy& shared, const Move& move) {
  const IndexedCopy job = shared;
  const size_t bytes = job.sliceLength * job.elementSize;
  const size_t dataStep = job.dataColumnStride * job.elementSize;
  uint8_t* packed = job.packed;
  for (size_t row = 0; row < job.rows; ++row) {
    uint8_t* data = job.data + row * job.dataRowStride * job.elementSize;
    const uint32_t* offset = job.offsets + row * job.offsetRowStride;
    for (const uint8_t* end = packed + job.columns * bytes; packed != end;
         packed += bytes, data += dataStep, offset += job.offsetColumnStride) {
      move(data + *offset * job.elementSize, packed);
    }
  }
}

template <size_t Bytes>
OCELLUS_INLINE void copyBytes(const uint8_t* source, uint8_t* target) {
  if constexpr (Bytes == kVectorBytes) {
    wasm_v128_store(target, wasm_v128_load(source));
  } else {
    __builtin_memcpy(target, source, Bytes);
  }
}

/// A slice is one piece, or else as many as it needs, of which the last may overlap.
template <bool Gathers, size_t Bytes, bool IsOnePiece>
OCELLUS_KERNEL void copyPieces(const IndexedCopy& job) {
  forEachSlice(job,
               [last = IsOnePiece ? 0 : job.sliceLength * job.elementSize - Bytes](uint8_t* data, uint8_t* packed) {
                 const uint8_t* source = Gathers ? data : packed;
                 uint8_t* target = Gathers ? packed : data;
                 if constexpr (!IsOnePiece) {
                   for (size_t i = 0; i < last; i += Bytes) copyBytes<Bytes>(source + i, target + i);
                 }
                 copyBytes<Bytes>(source + last, target + last);
               });
}

template <bool Gathers>
void copySlices(const IndexedCopy& job) {
  const size_t bytes = job.sliceLength * job.elementSize;
  if (bytes >= kVectorBytes) return copyPieces<Gathers, kVectorBytes, false>(job);
  if (bytes == 8) return copyPieces<Gathers, 8, true>(job);
  if (bytes == 4) return copyPieces<Gathers, 4, true>(job);
  if (bytes > 4) return copyPieces<Gathers, 4, false>(job);
  copyPieces<Gathers, 1, false>(job);
}

}  // namespace

size_t resolveIndices(const IndexList& list, uint32_t* offsets) {
  const bool suitsVectors = list.length == 1 && list.count >= kLanes && list.limits[0] <= INT32_MAX;
  if (suitsVectors && (list.isInt64 ? resolveSingles<int64_t> : resolveSingles<int32_t>)(list, offsets))
    return SIZE_MAX;
  return list.isInt64 ? resolve<int64_t>(list, offsets) : resolve<int32_t>(list, offsets);
}

void gatherSlices(const IndexedCopy& job) { copySlices<true>(job); }

void scatterSlices(const IndexedCopy& job) { copySlices<false>(job); }

void addFloatSlices(const IndexedCopy& job) {
  forEachSlice(job, [length = job.sliceLength](uint8_t* data, const uint8_t* packed) {
    auto* totals = reinterpret_cast<float*>(data);
    const auto* terms = reinterpret_cast<const float*>(packed);
    size_t i = 0;
    for (; i + kLanes <= length; i += kLanes) store(totals + i, load(totals + i) + load(terms + i));
    for (; i < length; ++i) totals[i] += terms[i];
  });
}

}  // namespace ocellus::kernels
