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

OCELLUS_KERNEL void blendAnyTaps(const Blend& job) {
  for (size_t run = 0; run < job.runs; ++run) {
    for (size_t i = 0; i < job.length; i += kLanes) {
      Float4 sum{};
      for (size_t entry = run * job.taps; entry < (run + 1) * job.taps; ++entry) {
        sum = multiplyAdd(load(job.input + job.positions[entry] * job.inputStride + i), loadSplat(job.weights + entry),
                          sum);
      }
      storeUpTo(job.output + run * job.outputStride + i, sum, job.length - i);
    }
  }
}

}  // namespace

void blend(const Blend& job) {
  switch (job.taps) {
    case 1: return blendTaps<1>(job);
    case 2: return blendTaps<2>(job);
    case 4: return blendTaps<4>(job);
    default: return blendAnyTaps(job);
  }
}

void accumulateSample(Accumulate how, const PixelSample& sample, const float* image, size_t channels, float* output) {
  for (size_t i = 0; i < channels; i += kLanes) {
    Float4 sum = how == Accumulate::Add ? load(output + i) : Float4{};
    for (size_t tap = 0; tap < sample.taps; ++tap) {
      sum = multiplyAdd(load(image + sample.pixels[tap] * channels + i), loadSplat(sample.weights + tap), sum);
    }
    store(output + i, how == Accumulate::Max ? max(load(output + i), sum) : sum);
  }
}

}  // namespace ocellus::kernels
