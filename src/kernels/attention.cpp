#include "kernels/attention.h"

#include <algorithm>
#include <limits>

#include "kernels/vector_math.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

template <size_t Vectors>
OCELLUS_KERNEL void weighColumns(const StridedRows& rows, size_t column, const float* weights, float* output) {
  const size_t stride = rows.stride;
  const float* row = rows.data + column;
  Float4 sums[Vectors] = {};
  for (const float* end = weights + rows.count; weights != end; ++weights, row += stride) {
    const Float4 weight = loadSplat(weights);
    OCELLUS_UNROLL
    for (size_t v = 0; v < Vectors; ++v) sums[v] = multiplyAdd(load(row + v * kLanes), weight, sums[v]);
  }
  OCELLUS_UNROLL
  for (size_t v = 0; v < Vectors; ++v) store(output + column + v * kLanes, sums[v]);
}

}  // namespace

OCELLUS_KERNEL void dotRows(const StridedRows& rows, const float* vector, float* output) {
  const auto [data, stride, count, length] = rows;
  for (size_t first = 0; first < count; first += kLanes) {
    // Past the end, the last row is done again.
    const float* starts[kLanes];
    OCELLUS_UNROLL
    for (size_t r = 0; r < kLanes; ++r) starts[r] = data + std::min(first + r, count - 1) * stride;
    Float4 sums[kLanes] = {};
    for (size_t i = 0; i < length; i += kLanes) {
      const Float4 x = load(vector + i);
      OCELLUS_UNROLL
      for (size_t r = 0; r < kLanes; ++r) sums[r] = multiplyAdd(load(starts[r] + i), x, sums[r]);
    }
    transpose(sums);
    storeUpTo(output + first, (sums[0] + sums[1]) + (sums[2] + sums[3]), count - first);
  }
}

void weighRows(const StridedRows& rows, const float* weights, float* output) {
  constexpr size_t kWide = 8;
  size_t column = 0;
  for (; column + kWide * kLanes <= rows.length; column += kWide * kLanes)
    weighColumns<kWide>(rows, column, weights, output);
  for (; column < rows.length; column += kLanes) weighColumns<1>(rows, column, weights, output);
}

OCELLUS_KERNEL void scaleRow(const float* input, size_t length, float factor, float* output) {
  const Float4 factors = splat(factor);
  for (size_t i = 0; i < length; i += kLanes) storeUpTo(output + i, load(input + i) * factors, length - i);
}

OCELLUS_KERNEL float exponentiate(float* scores, size_t length) {
  float* const end = scores + length;
  // A finite start makes zeros of a row that is all minus infinity.
  Float4 even = splat(std::numeric_limits<float>::lowest());
  Float4 odd = even;
  for (const float* p = scores; p != end; p += 2 * kLanes) {
    even = max(even, load(p));
    odd = max(odd, load(p + kLanes));
  }
  Float4 largest = max(even, odd);
  largest = max(largest, __builtin_shufflevector(largest, largest, 2, 3, 0, 1));
  largest = max(largest, __builtin_shufflevector(largest, largest, 1, 0, 3, 2));
  Float4 sum{};
  for (float* p = scores; p != end; p += kLanes) {
    const Float4 power = expOfNonPositive(load(p) - largest);
    store(p, power);
    sum += power;
  }
  return sumOfLanes(sum);
}

}  // namespace ocellus::kernels
