#include "kernels/reduce.h"

#include <algorithm>
#include <limits>

#include "kernels/simd.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// Long sums are taken in chunks, which keeps the rounding error from growing with their length.
constexpr size_t kChunk = 256;

template <Combine Kind>
OCELLUS_INLINE Float4 identity() {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  return splat(Kind == Combine::Sum ? 0 : (Kind == Combine::Max ? -kInfinity : kInfinity));
}

template <Combine Kind>
OCELLUS_INLINE Float4 combined(Float4 total, Float4 x) {
  return Kind == Combine::Sum ? total + x : (Kind == Combine::Max ? max(total, x) : min(total, x));
}

/// Combines `count` groups of adjacent vectors into `totals`.
template <Combine Kind, size_t Vectors>
OCELLUS_INLINE void accumulate(Float4 (&totals)[Vectors], const float* input, size_t count, size_t stride) {
  for (size_t start = 0; start < count; start += kChunk) {
    Float4 parts[Vectors];
    OCELLUS_UNROLL
    for (Float4& part : parts) part = identity<Kind>();
    for (size_t i = start, end = std::min(start + kChunk, count); i < end; ++i) {
      OCELLUS_UNROLL
      for (size_t v = 0; v < Vectors; ++v) parts[v] = combined<Kind>(parts[v], load(input + i * stride + v * kLanes));
    }
    OCELLUS_UNROLL
    for (size_t v = 0; v < Vectors; ++v) totals[v] = combined<Kind>(totals[v], parts[v]);
  }
}

template <Combine Kind, size_t Vectors>
OCELLUS_INLINE void reduceChannels(const WindowReduction& job, const float* input, float* output, size_t channels) {
  Float4 totals[Vectors];
  OCELLUS_UNROLL
  for (Float4& total : totals) total = identity<Kind>();
  for (size_t row = 0; row < job.rows; ++row) {
    accumulate<Kind>(totals, input + row * job.rowStride, job.columns, job.columnStride);
  }
  OCELLUS_UNROLL
  for (size_t v = 0; v < Vectors; ++v) storeUpTo(output + v * kLanes, totals[v] * job.scale, channels - v * kLanes);
}

template <Combine Kind>
OCELLUS_KERNEL void reduceWindowsOf(const WindowReduction& shared) {
  constexpr size_t kWide = 4 * kLanes;
  const WindowReduction job = shared;
  for (size_t i = 0; i < job.count; ++i) {
    const float* input = job.input + i * job.inputStep;
    float* output = job.output + i * job.outputStep;
    if (job.channels < kWide) {
      size_t c = 0;
      for (; c + kLanes < job.channels; c += 2 * kLanes)
        reduceChannels<Kind, 2>(job, input + c, output + c, job.channels - c);
      if (c < job.channels) reduceChannels<Kind, 1>(job, input + c, output + c, job.channels - c);
      continue;
    }
    for (size_t group = 0; group < job.channels; group += kWide) {
      const size_t c = std::min(group, job.channels - kWide);
      reduceChannels<Kind, 4>(job, input + c, output + c, kWide);
    }
  }
}

template <Combine Kind>
OCELLUS_KERNEL void reduceRowsOf(const float* input, size_t rows, size_t length, float scale, float* output) {
  constexpr size_t kWide = 4 * kLanes;
  for (size_t row = 0; row < rows; ++row, input += length) {
    Float4 totals[4] = {identity<Kind>(), identity<Kind>(), identity<Kind>(), identity<Kind>()};
    accumulate<Kind>(totals, input, length / kWide, kWide);
    Float4 total = combined<Kind>(combined<Kind>(totals[0], totals[1]), combined<Kind>(totals[2], totals[3]));
    for (size_t i = length / kWide * kWide; i < length; i += kLanes) {
      total = combined<Kind>(total, firstLanes(length - i) ? load(input + i) : identity<Kind>());
    }
    total = combined<Kind>(total, __builtin_shufflevector(total, total, 2, 3, 0, 1));
    output[row] = combined<Kind>(total, __builtin_shufflevector(total, total, 1, 0, 3, 2))[0] * scale;
  }
}

}  // namespace

void reduceWindows(Combine combine, const WindowReduction& job) {
  static constexpr decltype(&reduceWindowsOf<Combine::Sum>) kKernels[] = {
      reduceWindowsOf<Combine::Sum>, reduceWindowsOf<Combine::Max>, reduceWindowsOf<Combine::Min>};
  kKernels[static_cast<size_t>(combine)](job);
}

void reduceRows(Combine combine, const float* input, size_t rows, size_t length, float scale, float* output) {
  static constexpr decltype(&reduceRowsOf<Combine::Sum>) kKernels[] = {
      reduceRowsOf<Combine::Sum>, reduceRowsOf<Combine::Max>, reduceRowsOf<Combine::Min>};
  kKernels[static_cast<size_t>(combine)](input, rows, length, scale, output);
}

}  // namespace ocellus::kernels
