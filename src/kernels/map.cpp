#include "kernels/map.h"

#include "kernels/map_loops.h"
#include "kernels/vector_math.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// Unlike simd::min and simd::max, these give NaN if either is.
OCELLUS_INLINE Float4 keepingNaN(Float4 result, Float4 b) { return as<Float4>(as<Int4>(result) | (b != b)); }

template <class T>
void splatEachOf(const void* elements, size_t stride, size_t count, void* output) {
  for (size_t i = 0; i < count * kLanes; ++i)
    static_cast<T*>(output)[i] = static_cast<const T*>(elements)[i / kLanes * stride];
}

}  // namespace

void mapAbs(const Map& job) {
  mapLanes(job, [](Float4 x) { return abs(x); });
}
void mapNegate(const Map& job) {
  mapLanes(job, [](Float4 x) { return -x; });
}
void mapSign(const Map& job) {
  mapLanes(job, [](Float4 x) { return abs(x) > 0 ? withSignOf(constant(1), x) : x; });
}
void mapCeil(const Map& job) {
  mapLanes(job, [](Float4 x) { return -floor(-x); });
}
void mapFloor(const Map& job) {
  mapLanes(job, [](Float4 x) { return floor(x); });
}
void mapRoundHalfEven(const Map& job) {
  mapLanes(job, [](Float4 x) { return roundHalfEven(x); });
}
void mapRoundHalfAway(const Map& job) {
  // Adding the float just below a half is exact enough for a tie, and does not make a tie of its neighbour.
  mapLanes(job, [almostHalf = constant(0.49999997F), sign = as<Int4>(constant(-0.0F))](Float4 x) {
    return as<Float4>(as<Int4>(floor(abs(x) + almostHalf)) | (as<Int4>(x) & sign));
  });
}
void mapRoundToFloat16(const Map& job) {
  mapLanes(job, [](Float4 x) {
    // Adding a power of two that is 2^13 times as large pushes the 13 surplus bits out.
    const auto power = as<Float4>(as<Int4>(x) & as<Int4>(constant(__builtin_inff())));
    const Float4 shift = clamp(power, constant(0x1p-14F), constant(0x1p16F)) * constant(0x1p13F);
    const Float4 rounded = (abs(x) + shift) - shift;
    return withSignOf(rounded > constant(65504) ? constant(__builtin_inff()) : rounded, x);
  });
}
void mapRoundToBfloat16(const Map& job) {
  mapLanes(job, [](Float4 x) {
    const auto bits = as<Uint4>(x);
    return x != x ? x : as<Float4>((bits + (bits << 15 >> 31) + 0x7fff) >> 16 << 16);
  });
}
void mapSqrt(const Map& job) {
  mapLanes(job, [](Float4 x) { return sqrt(x); });
}
void mapRsqrt(const Map& job) {
  mapLanes(job, [](Float4 x) { return constant(1) / sqrt(x); });
}
void mapExp(const Map& job) {
  mapLanes(job, [](Float4 x) { return exp(x); });
}
void mapTanh(const Map& job) {
  mapLanes(job, [](Float4 x) { return tanh(x); });
}
void mapSigmoid(const Map& job) {
  mapLanes(job, [](Float4 x) { return constant(1) / sigmoidDivisor(x); });
}
void mapErf(const Map& job) {
  mapLanes(job, [](Float4 x) { return erf(x); });
}
void mapSilu(const Map& job) {
  mapLanes(job, [](Float4 x) { return x / sigmoidDivisor(x); });
}

void mapGelu(const Map& job) {
  mapLanes(job, [](Float4 x) {
    const Float4 tail = normalTail(abs(x));
    return x * (x < 0 ? tail : constant(1) - tail);
  });
}

void mapGeluTanh(const Map& job) {
  mapLanes(job, [](Float4 x) { return x / sigmoidDivisor(x * polynomial(x * x, {0.0713548163F, 1.595769122F})); });
}

void mapHardSwish(const Map& job) {
  mapLanes(job, [](Float4 x) { return x * clamp(polynomial(x, {1.0F / 6, 0.5F}), constant(0), constant(1)); });
}

void mapAdd(const Map& job) {
  mapLanes(job, [](Float4 a, Float4 b) { return a + b; });
}
void mapSubtract(const Map& job) {
  mapLanes(job, [](Float4 a, Float4 b) { return a - b; });
}
void mapMultiply(const Map& job) {
  mapLanes(job, [](Float4 a, Float4 b) { return a * b; });
}
void mapDivide(const Map& job) {
  mapLanes(job, [](Float4 a, Float4 b) { return a / b; });
}
void mapMinimum(const Map& job) {
  mapLanes(job, [](Float4 a, Float4 b) { return keepingNaN(min(a, b), b); });
}
void mapMaximum(const Map& job) {
  mapLanes(job, [](Float4 a, Float4 b) { return keepingNaN(max(a, b), b); });
}

void mapPrelu(const Map& job) {
  mapLanes(job, [](Float4 x, Float4 slope) { return multiplyAdd(min(x, splat(0)), slope, max(x, splat(0))); });
}

void mapClamp(const Map& job) {
  mapLanes(job, [](Float4 x, Float4 low, Float4 high) { return clamp(x, low, high); });
}
void mapMultiplyAdd(const Map& job) {
  mapLanes(job, [](Float4 a, Float4 b, Float4 c) { return multiplyAdd(a, b, c); });
}

void splatEach(const void* elements, size_t elementSize, size_t stride, size_t count, void* output) {
  switch (elementSize) {
    case 1: return splatEachOf<uint8_t>(elements, stride, count, output);
    case 2: return splatEachOf<uint16_t>(elements, stride, count, output);
    case 8: return splatEachOf<uint64_t>(elements, stride, count, output);
    default: break;
  }
  for (size_t i = 0; i < count; ++i) {
    store(static_cast<float*>(output) + i * kLanes, loadSplat(static_cast<const float*>(elements) + i * stride));
  }
}

}  // namespace ocellus::kernels
