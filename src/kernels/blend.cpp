#include "kernels/blend.h"

#include "kernels/simd.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

template <size_t Taps>
OCELLUS_KERNEL void blendTaps(const Blend& shared) {
  const Blend job = shared;
  for (size_t run = 0; run < job.runs; ++run) {
    const float* sources[Taps];
    Float4 weights[Taps];
    OCELLUS_UNROLL
    for (size_t tap = 0; tap < Taps; ++tap) {
      sources[tap] = job.input + job.positions[run * Taps + tap] * job.inputStride;
      weights[tap] = loadSplat(job.weights + run * Taps + tap);
    }
    const auto sumAt = [&](size_t i) {
      Float4 sum = load(sources[0] + i);
      if (Taps > 1) sum *= weights[0];
      OCELLUS_UNROLL
      for (size_t tap = 1; tap < Taps; ++tap) sum = multiplyAdd(load(sources[tap] + i), weights[tap], sum);
      return sum;
    };
    float* output = job.output + run * job.outputStride;
    size_t i = 0;
    for (; i + kLanes <= job.length; i += kLanes) store(output + i, sumAt(i));
    if (i < job.length) storeUpTo(output + i, sumAt(i), job.length - i);
  }
}

}  // namespace

void blend(const Blend& job) {
  if (job.taps == 1) return blendTaps<1>(job);
  job.taps == 2 ? blendTaps<2>(job) : blendTaps<4>(job);
}

}  // namespace ocellus::kernels
