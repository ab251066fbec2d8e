// Transcendental functions on four lanes, good to a few units in the last place. NaN stays NaN.
#pragma once

#include "kernels/simd.h"

namespace ocellus::simd {

template <size_t N>
OCELLUS_INLINE Float4 polynomial(Float4 x, const float (&highestFirst)[N]) {
  Float4 sum = constant(highestFirst[0]);
  OCELLUS_UNROLL
  for (size_t i = 1; i < N; ++i) sum = multiplyAdd(sum, x, constant(highestFirst[i]));
  return sum;
}

/// exp(Sign * x) = 2^n * (1 + r * slope), where Sign * x = n ln 2 + Sign * r.
template <int Sign>
struct ExpParts {
  /// n + 127, in the low bits.
  Uint4 exponent;
  Float4 r;
  Float4 slope;

  OCELLUS_INLINE explicit ExpParts(Float4 x) {
    constexpr float kSign = Sign;
    // Adding 1.5 * 2^23 rounds to an integer, and leaves that integer in the mantissa.
    const Float4 shift = constant(0x1.8p23F + 127);
    const Float4 shifted = multiplyAdd(x, kSign * 1.442695041F, shift);
    const Float4 n = shifted - shift;
    exponent = as<Uint4>(shifted);
    r = multiplyAdd(n, kSign * 2.12194440e-4F, multiplyAdd(n, kSign * -0.693359375F, x));
    // A minimax fit on |r| <= ln 2 / 2.
    slope = polynomial(r, {kSign * 0.00831247769F, 0.0418905501F, kSign * 0.166671163F, 0.499992288F, kSign});
  }

  /// 2^(n + bias), which must be in -126..128; the last gives infinity.
  OCELLUS_INLINE Float4 power(Uint4 bias = Uint4{}) const { return as<Float4>((exponent + bias) << 23); }
  OCELLUS_INLINE Float4 mantissa() const { return multiplyAdd(r, slope, constant(1)); }
};

OCELLUS_INLINE Float4 exp(Float4 x) {
  const ExpParts<1> parts(clamp(x, constant(-104), constant(89)));
  // Two factors reach the denormals and the largest floats, which one power of two cannot.
  const Int4 negative = x < 0;
  return parts.mantissa() * parts.power(as<Uint4>((negative & 64) - 32)) *
         (negative ? constant(0x1p-32F) : constant(0x1p32F));
}

/// exp(x) for x <= 0, with 0 in place of the denormals, which are slow on some CPUs.
OCELLUS_INLINE Float4 expOfNonPositive(Float4 x) {
  const ExpParts<1> parts(x);
  return as<Float4>(as<Int4>(parts.mantissa() * parts.power()) & ~(x < constant(-87)));
}

/// 1 + exp(-x): the divisor of a sigmoid.
OCELLUS_INLINE Float4 sigmoidDivisor(Float4 x) {
  const ExpParts<-1> parts(clamp(x, constant(-89), constant(87)));
  return multiplyAdd(parts.power(), parts.mantissa(), constant(1));
}

OCELLUS_INLINE Float4 withSignOf(Float4 magnitude, Float4 x) {
  return as<Float4>(as<Uint4>(abs(magnitude)) | (as<Uint4>(x) & as<Uint4>(constant(-0.0F))));
}

OCELLUS_INLINE Float4 tanh(Float4 x) {
  const Float4 magnitude = min(abs(x), constant(10));
  const ExpParts<-1> parts(magnitude + magnitude);
  const Float4 power = parts.power();
  const Float4 expMinusOne = multiplyAdd(power * parts.r, parts.slope, power - constant(1));
  return withSignOf(expMinusOne / (expMinusOne + constant(2)), x);
}

/// erfc(x) for x >= 0, to 2e-7 absolute (Abramowitz and Stegun, 7.1.26).
OCELLUS_INLINE Float4 erfcOfNonNegative(Float4 x) {
  const Float4 t = constant(1) / polynomial(x, {0.3275911F, 1.0F});
  return t * polynomial(t, {1.061405429F, -1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F}) *
         expOfNonPositive(-x * x);
}

OCELLUS_INLINE Float4 erf(Float4 x) {
  // Near zero the Taylor series keeps the relative error small.
  const Float4 series =
      x * polynomial(x * x, {-8.5483e-4F, 5.223978e-3F, -2.6866171e-2F, 0.112837917F, -0.376126389F, 1.128379167F});
  return abs(x) < constant(0.5F) ? series : withSignOf(constant(1) - erfcOfNonNegative(abs(x)), x);
}

}  // namespace ocellus::simd
