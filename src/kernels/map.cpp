#include "kernels/map.h"

#include <type_traits>

#include "kernels/vector_math.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// `function` takes as many vectors as it needs.
template <class Function>
OCELLUS_INLINE void mapWith(const Map& shared, const Function& function) {
  const Map job = shared;
  const auto& [first, second, third] = job.arguments;
  for (size_t row = 0; row < job.rows; ++row) {
    const float* a = first.data + row * first.rowStride;
    const float* b = second.data + row * second.rowStride;
    const float* c = third.data + row * third.rowStride;
    float* output = job.output + row * job.outputStride;
    for (size_t left = job.columns;;
         left -= kLanes, output += kLanes, a += first.step, b += second.step, c += third.step) {
      Float4 result;
      if constexpr (std::is_invocable_v<Function, Float4>) {
        result = function(load(a));
      } else if constexpr (std::is_invocable_v<Function, Float4, Float4>) {
        result = function(load(a), load(b));
      } else {
        result = function(load(a), load(b), load(c));
      }
      if (left <= kLanes) {
        storeUpTo(output, result, left);
        break;
      }
      store(output, result);
    }
  }
}

/// Unlike simd::min and simd::max, these give NaN if either is.
OCELLUS_INLINE Float4 keepingNaN(Float4 result, Float4 b) { return as<Float4>(as<Int4>(result) | (b != b)); }

}  // namespace

void mapAbs(const Map& job) {
  mapWith(job, [](Float4 x) { return abs(x); });
}
void mapNegate(const Map& job) {
  mapWith(job, [](Float4 x) { return -x; });
}
void mapFloor(const Map& job) {
  mapWith(job, [](Float4 x) { return floor(x); });
}
void mapRoundHalfEven(const Map& job) {
  mapWith(job, [](Float4 x) { return roundHalfEven(x); });
}
void mapRoundHalfAway(const Map& job) {
  // Adding the float just below a half is exact enough for a tie, and does not make a tie of its neighbour.
  mapWith(job, [almostHalf = constant(0.49999997F), sign = as<Int4>(constant(-0.0F))](Float4 x) {
    return as<Float4>(as<Int4>(floor(abs(x) + almostHalf)) | (as<Int4>(x) & sign));
  });
}
void mapSqrt(const Map& job) {
  mapWith(job, [](Float4 x) { return sqrt(x); });
}
void mapRsqrt(const Map& job) {
  mapWith(job, [](Float4 x) { return constant(1) / sqrt(x); });
}
void mapExp(const Map& job) {
  mapWith(job, [](Float4 x) { return exp(x); });
}
void mapTanh(const Map& job) {
  mapWith(job, [](Float4 x) { return tanh(x); });
}
void mapSigmoid(const Map& job) {
  mapWith(job, [](Float4 x) { return constant(1) / sigmoidDivisor(x); });
}
void mapErf(const Map& job) {
  mapWith(job, [](Float4 x) { return erf(x); });
}
void mapSilu(const Map& job) {
  mapWith(job, [](Float4 x) { return x / sigmoidDivisor(x); });
}

void mapGelu(const Map& job) {
  mapWith(job, [](Float4 x) {
    const Float4 tail = constant(0.5F) * erfcOfNonNegative(abs(x) * constant(0.707106781F));
    return x * (x < 0 ? tail : constant(1) - tail);
  });
}

void mapGeluTanh(const Map& job) {
  mapWith(job, [](Float4 x) { return x / sigmoidDivisor(x * polynomial(x * x, {0.0713548163F, 1.595769122F})); });
}

void mapHardSwish(const Map& job) {
  mapWith(job, [](Float4 x) { return x * clamp(polynomial(x, {1.0F / 6, 0.5F}), constant(0), constant(1)); });
}

void mapAdd(const Map& job) {
  mapWith(job, [](Float4 a, Float4 b) { return a + b; });
}
void mapSubtract(const Map& job) {
  mapWith(job, [](Float4 a, Float4 b) { return a - b; });
}
void mapMultiply(const Map& job) {
  mapWith(job, [](Float4 a, Float4 b) { return a * b; });
}
void mapDivide(const Map& job) {
  mapWith(job, [](Float4 a, Float4 b) { return a / b; });
}
void mapMinimum(const Map& job) {
  mapWith(job, [](Float4 a, Float4 b) { return keepingNaN(min(a, b), b); });
}
void mapMaximum(const Map& job) {
  mapWith(job, [](Float4 a, Float4 b) { return keepingNaN(max(a, b), b); });
}

void mapPrelu(const Map& job) {
  mapWith(job, [](Float4 x, Float4 slope) { return multiplyAdd(min(x, splat(0)), slope, max(x, splat(0))); });
}

void mapClamp(const Map& job) {
  mapWith(job, [](Float4 x, Float4 low, Float4 high) { return clamp(x, low, high); });
}
void mapMultiplyAdd(const Map& job) {
  mapWith(job, [](Float4 a, Float4 b, Float4 c) { return multiplyAdd(a, b, c); });
}

void mapScalar(const Map& job, size_t arity, double (*function)(double, double, double)) {
  for (size_t row = 0; row < job.rows; ++row) {
    for (size_t column = 0; column < job.columns; ++column) {
      double in[3] = {};
      for (size_t i = 0; i < arity; ++i) {
        const Stream& stream = job.arguments[i];
        in[i] = stream.data[row * stream.rowStride + (stream.step != 0 ? column : 0)];
      }
      job.output[row * job.outputStride + column] = static_cast<float>(function(in[0], in[1], in[2]));
    }
  }
}

void splatEach(const float* values, size_t stride, size_t count, float* output) {
  for (size_t i = 0; i < count; ++i) store(output + i * kLanes, loadSplat(values + i * stride));
}

void bytesToFloats(const uint8_t* bytes, bool isSigned, size_t count, float* output) {
  const int32_t sign = isSigned ? 128 : 0;
  for (size_t i = 0; i < count; i += kLanes) {
    const auto wide = as<Int4>(wasm_u32x4_extend_low_u16x8(wasm_u16x8_load8x8(bytes + i)));
    storeUpTo(output + i, __builtin_convertvector((wide ^ sign) - sign, Float4), count - i);
  }
}

void floatsToBytes(const float* values, size_t count, uint8_t* output) {
  for (size_t i = 0; i < count; i += kLanes) {
    const Float4 x = load(values + i);
    // Where int32 saturates and int64 does not, a float is a multiple of 256.
    const Int4 whole = as<Int4>(wasm_i32x4_trunc_sat_f32x4(as<v128_t>(x))) & ((x < 0x1p31F) | (x >= 0x1p63F));
    using Bytes16 = uint8_t __attribute__((vector_size(16)));
    const auto bytes = as<Bytes16>(whole);
    if (count - i >= kLanes) {
      const Bytes16 packed = __builtin_shufflevector(bytes, bytes, 0, 4, 8, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
      __builtin_memcpy(output + i, &packed, kLanes);
    } else {
      for (size_t lane = 0; i + lane < count; ++lane) output[i + lane] = static_cast<uint8_t>(whole[lane]);
    }
  }
}

}  // namespace ocellus::kernels
