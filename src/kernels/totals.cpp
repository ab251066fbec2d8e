#include "kernels/totals.h"

#include <type_traits>

#include "kernels/simd.h"

namespace ocellus::kernels {
namespace {

/// Along a row, the total is kept as `Total`. With `Running`, every partial total is stored.
template <class T, class Total, bool Running, class Function>
OCELLUS_KERNEL void accumulate(const Planes job, Function function) {
  const size_t outputStride = Running ? job.inner : 0;
  for (size_t plane = 0; plane < job.outer; ++plane) {
    const T* input = static_cast<const T*>(job.input) + plane * job.length * job.inner;
    T* output = static_cast<T*>(job.output) + plane * (Running ? job.length : 1) * job.inner;
    for (size_t column = 0; column < job.columns; ++column) output[column] = input[column];
    if (job.inner == 1) {
      Total total = input[0];
      for (size_t i = 1; i < job.length; ++i) {
        total = function(total, input[i]);
        if (Running) output[i] = static_cast<T>(total);
      }
      if (!Running) output[0] = static_cast<T>(total);
      continue;
    }
    for (size_t i = 1; i < job.length; ++i, output += outputStride) {
      input += job.inner;
      for (size_t column = 0; column < job.columns; ++column)
        output[outputStride + column] = function(output[column], input[column]);
    }
  }
}

constexpr auto kAdd = [](auto a, auto b) { return a + b; };

template <class T>
void reduceAs(Combine combine, const Planes& job) {
  using Bits = std::make_unsigned_t<T>;
  if (combine == Combine::Sum) return accumulate<Bits, Bits, false>(job, kAdd);
  // The complement reverses the order.
  accumulate<T, T, false>(job, [flip = static_cast<T>(combine == Combine::Max ? 0 : -1)](T a, T b) {
    return (a ^ flip) < (b ^ flip) ? b : a;
  });
}

}  // namespace

void runningSums(DType dtype, const Planes& job) {
  if (dtype == DType::Float32) return accumulate<float, double, true>(job, kAdd);
  if (dtype == DType::Int32) return accumulate<uint32_t, uint32_t, true>(job, kAdd);
  accumulate<uint64_t, uint64_t, true>(job, kAdd);
}

void reduceIntegers(DType dtype, Combine combine, const Planes& job) {
  (dtype == DType::Int32 ? reduceAs<int32_t> : reduceAs<int64_t>)(combine, job);
}

}  // namespace ocellus::kernels
