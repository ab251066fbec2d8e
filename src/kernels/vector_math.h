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

/// exp(x) for x <= 0, with 0 in place of nearly all denormals, which are slow on some CPUs. It has few
/// enough constants to keep them in registers; the price is an error that grows to 4e-6 of the
/// smallest results.
OCELLUS_INLINE Float4 expOfNonPositive(Float4 x) {
  const Float4 log2OfE = constant(1.442695041F);
  const Float4 shift = constant(0x1.8p23F + 127);
  // At this bound the exponent's bits are all clear.
  x = max(x, constant(-88));
  const Float4 shifted = multiplyAdd(x, log2OfE, shift);
  const Float4 fraction = multiplyAdd(x, log2OfE, shift - shifted);
  return as<Float4>(as<Uint4>(shifted) << 23) *
         polynomial(fraction, {0.00133001886F, 0.00966980926F, 0.0555056060F, 0.240222802F, 0.693147181F, 1.0F});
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

/// The chance that a standard normal number is above x >= 0, to 1e-6 absolute, and to 5e-7 when
/// multiplied by x. A minimax fit of the form of Abramowitz and Stegun's 26.2.19, which needs no exp.
OCELLUS_INLINE Float4 normalTail(Float4 x) {
  Float4 power = polynomial(
      x, {6.21684649e-6F, 4.66705824e-5F, 5.1273124e-5F, 0.00340929278F, 0.0220836997F, 0.0520739816F, 1.04427385F});
  OCELLUS_UNROLL
  for (int squarings = 0; squarings < 4; ++squarings) power *= power;
  return constant(1) / power;
}

OCELLUS_INLINE Float4 erf(Float4 x) {
  // Near zero the Taylor series keeps the relative error small.
  const Float4 series =
      x * polynomial(x * x, {-8.5483e-4F, 5.223978e-3F, -2.6866171e-2F, 0.112837917F, -0.376126389F, 1.128379167F});
  return abs(x) < constant(0.5F) ? series : withSignOf(constant(1) - erfcOfNonNegative(abs(x)), x);
}

}  // namespace ocellus::simd
