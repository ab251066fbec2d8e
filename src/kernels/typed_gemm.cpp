#include "kernels/typed_gemm.h"

#include <algorithm>

#include "kernels/simd.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

using Double2 = double __attribute__((vector_size(16)));

/// A tile is one row by four of `Lanes`. It may read past the end of a row of b.
template <class Element, class Lanes>
OCELLUS_KERNEL void multiply(const TypedGemm& shared) {
  constexpr size_t kVectors = 4;
  constexpr size_t kWidth = kVectors * sizeof(Lanes) / sizeof(Element);
  const TypedGemm job = shared;
  for (size_t column = 0; column < job.columns; column += kWidth) {
    const auto* a = static_cast<const Element*>(job.a);
    for (size_t row = 0; row < job.rows; ++row) {
      Lanes sums[kVectors] = {};
      const Element* b = static_cast<const Element*>(job.b) + column;
      for (const Element* end = a + job.depth; a != end; ++a, b += job.columns) {
        OCELLUS_UNROLL
        for (size_t v = 0; v < kVectors; ++v) {
          Lanes lanes;
          __builtin_memcpy(&lanes, b + v * kWidth / kVectors, sizeof lanes);
          sums[v] += lanes * *a;
        }
      }
      Element results[kWidth];
      __builtin_memcpy(results, sums, sizeof sums);
      Element* c = static_cast<Element*>(job.c) + row * job.columns + column;
      for (size_t i = 0; i < std::min(kWidth, job.columns - column); ++i) c[i] = results[i];
    }
  }
}

}  // namespace

void gemmOfDoubles(const TypedGemm& job) { multiply<double, Double2>(job); }
void gemmOf32Bits(const TypedGemm& job) { multiply<uint32_t, Uint4>(job); }
// Few CPUs multiply vectors of 64 bits.
void gemmOf64Bits(const TypedGemm& job) { multiply<uint64_t, uint64_t>(job); }

}  // namespace ocellus::kernels
