#include "kernels/layer_norm.h"

#include <cmath>

#include "kernels/simd.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// The mean of `term` over a row. Four sums hide the latency of addition.
template <class Term>
OCELLUS_INLINE float meanOf(const float* x, size_t length, Term term) {
  Float4 sums[4] = {};
  size_t i = 0;
  for (; i + 4 * kLanes <= length; i += 4 * kLanes) {
    OCELLUS_UNROLL
    for (size_t v = 0; v < 4; ++v) sums[v] += term(load(x + i + v * kLanes));
  }
  for (; i < length; i += kLanes) sums[0] += as<Float4>(as<Int4>(term(load(x + i))) & firstLanes(length - i));
  return sumOfLanes((sums[0] + sums[1]) + (sums[2] + sums[3])) / static_cast<float>(length);
}

/// The variance has a pass of its own, since a mean square less a squared mean cancels badly.
OCELLUS_KERNEL void normalizeRow(const LayerNorm& norm, const float* input, float* output) {
  const auto [length, scale, shift, epsilon, centre] = norm;
  const Float4 mean = splat(centre ? meanOf(input, length, [](Float4 x) { return x; }) : 0);
  const float variance = meanOf(input, length, [mean](Float4 x) { return (x - mean) * (x - mean); });
  const Float4 factor = splat(1 / std::sqrt(variance + epsilon));
  for (size_t i = 0; i < length; i += kLanes) {
    Float4 y = (load(input + i) - mean) * factor;
    if (scale != nullptr) y *= load(scale + i);
    if (shift != nullptr) y += load(shift + i);
    storeUpTo(output + i, y, length - i);
  }
}

}  // namespace

void layerNorm(const LayerNorm& norm, const float* input, float* output, size_t rows) {
  for (size_t row = 0; row < rows; ++row) normalizeRow(norm, input + row * norm.length, output + row * norm.length);
}

}  // namespace ocellus::kernels
