// Transcendental functions on four lanes, good to a few units in the last place. NaN stays NaN.
#pragma once

#include "kernels/simd.h"

namespace ocellus::simd {

template <size_t N>
OCELLUS_INLINE Float4 polynomial(Float4 x, const float (&highestFirst)[N]) {
  Float4 sum = splat(highestFirst[0]);
  OCELLUS_UNROLL
  for (size_t i = 1; i < N; ++i) sum = multiplyAdd(sum, x, splat(highestFirst[i]));
  return sum;
}

/// exp(x) = 2^n * (1 + rest), with x = n ln 2 + r and rest = exp(r) - 1.
struct ExpParts {
  /// n, in the low bits.
  Uint4 exponent;
  Float4 rest;

  OCELLUS_INLINE explicit ExpParts(Float4 x) {
    // Adding 1.5 * 2^23 rounds to an integer, and leaves that integer in the mantissa.
    const Float4 shifted = multiplyAdd(x, 1.442695041F, splat(0x1.8p23F));
    const Float4 n = shifted - 0x1.8p23F;
    Float4 r = multiplyAdd(n, -0.693359375F, x);
    r = multiplyAdd(n, 2.12194440e-4F, r);
    exponent = as<Uint4>(shifted);
    rest = multiplyAdd(r * r, polynomial(r, {1.39260e-3F, 8.36321e-3F, 4.166655e-2F, 1.6666577e-1F, 0.5F}), r);
  }

  /// 2^(n + bias), which must be in -126..128; the last gives infinity.
  OCELLUS_INLINE Float4 power(Uint4 bias = Uint4{}) const { return as<Float4>((exponent + bias + 127U) << 23); }
};

OCELLUS_INLINE Float4 exp(Float4 x) {
  const ExpParts parts(clamp(x, splat(-104), splat(89)));
  // Two factors reach the denormals and the largest floats, which one power of two cannot.
  const Int4 negative = x < 0;
  const Float4 power = parts.power(as<Uint4>((negative & 64) - 32));
  return multiplyAdd(power, parts.rest, power) * (negative ? splat(0x1p-32F) : splat(0x1p32F));
}

/// exp(x) for x <= 0, with 0 in place of the denormals, which are slow on some CPUs.
OCELLUS_INLINE Float4 expOfNonPositive(Float4 x) {
  const ExpParts parts(x);
  const Float4 power = parts.power();
  return as<Float4>(as<Int4>(multiplyAdd(power, parts.rest, power)) & ~(x < -87));
}

/// 1 + exp(-x): the divisor of a sigmoid.
OCELLUS_INLINE Float4 sigmoidDivisor(Float4 x) {
  const ExpParts parts(clamp(-x, splat(-87), splat(89)));
  return multiplyAdd(parts.power(), parts.rest + 1, splat(1));
}

OCELLUS_INLINE Float4 withSignOf(Float4 magnitude, Float4 x) {
  return as<Float4>(as<Uint4>(abs(magnitude)) | (as<Uint4>(x) & 0x80000000U));
}

OCELLUS_INLINE Float4 tanh(Float4 x) {
  const ExpParts parts(min(abs(x), splat(10)) * -2);
  const Float4 power = parts.power();
  const Float4 expMinusOne = multiplyAdd(power, parts.rest, power - 1);
  return withSignOf(expMinusOne / (expMinusOne + 2), x);
}

/// erfc(x) for x >= 0, to 2e-7 absolute (Abramowitz and Stegun, 7.1.26).
OCELLUS_INLINE Float4 erfcOfNonNegative(Float4 x) {
  const Float4 t = 1 / multiplyAdd(x, 0.3275911F, splat(1));
  return t * polynomial(t, {1.061405429F, -1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F}) *
         expOfNonPositive(-x * x);
}

OCELLUS_INLINE Float4 erf(Float4 x) {
  // Near zero the Taylor series keeps the relative error small.
  const Float4 series =
      x * polynomial(x * x, {-8.5483e-4F, 5.223978e-3F, -2.6866171e-2F, 0.112837917F, -0.376126389F, 1.128379167F});
  return abs(x) < 0.5F ? series : withSignOf(1 - erfcOfNonNegative(abs(x)), x);
}

}  // namespace ocellus::simd
