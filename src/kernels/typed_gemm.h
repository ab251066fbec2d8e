// Matrix products of doubles, and of integers that wrap.
#pragma once

#include <cstddef>

namespace ocellus::kernels {

/// c = a × b, all dense.
struct TypedGemm {
  const void* a;
  const void* b;
  void* c;
  size_t rows;
  size_t depth;
  size_t columns;
};

void gemmOfDoubles(const TypedGemm& job);
void gemmOf32Bits(const TypedGemm& job);
void gemmOf64Bits(const TypedGemm& job);

}  // namespace ocellus::kernels
