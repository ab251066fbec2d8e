// The elementwise kernels for logarithms, powers and angles. Unusual arguments are left to the C library.
#include <cmath>
#include <numbers>

#include "kernels/map_loops.h"
#include "kernels/vector_math.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

using Double2 = double __attribute__((vector_size(16)));
using Long2 = uint64_t __attribute__((vector_size(16)));

constexpr float kInfinity = __builtin_inff();
/// Adding this rounds a double to an integer, and leaves that integer in the low bits.
constexpr double kRounder = 0x1.8p52;

OCELLUS_INLINE Double2 doubles(double x) { return opaque(Double2{x, x}); }
OCELLUS_INLINE Double2 lowHalf(Float4 x) { return as<Double2>(wasm_f64x2_promote_low_f32x4(as<v128_t>(x))); }
OCELLUS_INLINE Double2 highHalf(Float4 x) { return lowHalf(__builtin_shufflevector(x, x, 2, 3, 2, 3)); }

OCELLUS_INLINE Float4 joinHalves(Double2 low, Double2 high) {
  const auto narrow = [](Double2 x) { return as<Float4>(wasm_f32x4_demote_f64x2_zero(as<v128_t>(x))); };
  return __builtin_shufflevector(narrow(low), narrow(high), 0, 1, 4, 5);
}

OCELLUS_INLINE Double2 multiplyAdd(Double2 a, Double2 b, Double2 c) {
#ifdef __wasm_relaxed_simd__
  return as<Double2>(wasm_f64x2_relaxed_madd(as<v128_t>(a), as<v128_t>(b), as<v128_t>(c)));
#else
  return a * b + c;
#endif
}

template <size_t N>
OCELLUS_INLINE Double2 polynomial(Double2 x, const double (&highestFirst)[N]) {
  Double2 sum = doubles(highestFirst[0]);
  OCELLUS_UNROLL
  for (size_t i = 1; i < N; ++i) sum = multiplyAdd(sum, x, doubles(highestFirst[i]));
  return sum;
}

OCELLUS_INLINE bool any(Int4 mask) { return wasm_v128_any_true(as<v128_t>(mask)); }

/// Recomputes the lanes of `mask` with the C library. Each lane thus depends on its own arguments alone.
OCELLUS_KERNEL Float4 mend(Float4 result, Int4 mask, Float4 a, Float4 b, double (*function)(double, double)) {
  for (size_t lane = 0; lane < kLanes; ++lane) {
    if (mask[lane] != 0) result[lane] = static_cast<float>(function(a[lane], b[lane]));
  }
  return result;
}

/// A positive normal number as mantissa × 2^exponent, with the mantissa between the roots of ½ and 2.
struct Binary {
  Int4 exponent;
  Float4 mantissa;

  OCELLUS_INLINE explicit Binary(Float4 x)
      : exponent(as<Int4>(as<Uint4>(x) - as<Uint4>(constant(0.70710678F))) >> 23),
        mantissa(as<Float4>(as<Uint4>(x) - (as<Uint4>(exponent) << 23))) {}
};

OCELLUS_INLINE Int4 isPositiveNormal(Float4 x) { return (x >= constant(0x1p-126F)) & (x < constant(kInfinity)); }

/// log((1 + s) / (1 - s)) for |s| <= 1/3, by its series.
OCELLUS_INLINE Float4 logOfRatio(Float4 s) {
  return s * simd::polynomial(s * s, {2.0F / 13, 2.0F / 11, 2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2.0F});
}

/// (mantissa × 2^exponent)^power, to about 1e-9, so that a result which a float can hold is exact.
OCELLUS_INLINE Double2 raise(Double2 mantissa, Double2 exponent, Double2 power) {
  constexpr double kScale = 2 * std::numbers::log2e;
  const Double2 s = (mantissa - doubles(1)) / (mantissa + doubles(1));
  const Double2 log2 =
      exponent + s * polynomial(s * s, {kScale / 11, kScale / 9, kScale / 7, kScale / 5, kScale / 3, kScale});
  const auto t = as<Double2>(
      wasm_f64x2_pmin(wasm_f64x2_pmax(as<v128_t>(log2 * power), as<v128_t>(doubles(-200))), as<v128_t>(doubles(200))));
  const Double2 rounded = t + doubles(kRounder);
  const Double2 r = (t - (rounded - doubles(kRounder))) * doubles(std::numbers::ln2);
  const Double2 fraction =
      polynomial(r, {1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1.0, 1.0});
  return as<Double2>(as<Long2>(fraction) + (as<Long2>(rounded) << 52));
}

/// sin(x + quarterTurns × π/2), or tan(x). `exact` takes over where doubles cannot reduce x.
OCELLUS_KERNEL void mapWave(const Map& job, uint32_t quarterTurns, bool isTangent, double (*exact)(double, double)) {
  mapLanes(job, [=](Float4 x) {
    const auto turns = [](Double2 half) { return half * doubles(2 / std::numbers::pi) + doubles(kRounder); };
    const auto rest = [&](Double2 half) {
      return half - (turns(half) - doubles(kRounder)) * doubles(std::numbers::pi / 2);
    };
    const Uint4 quadrant =
        __builtin_shufflevector(as<Uint4>(turns(lowHalf(x))), as<Uint4>(turns(highHalf(x))), 0, 2, 4, 6) + quarterTurns;
    const Float4 r = joinHalves(rest(lowHalf(x)), rest(highHalf(x)));
    const Float4 sine = r * simd::polynomial(r * r, {1.0F / 362880, -1.0F / 5040, 1.0F / 120, -1.0F / 6, 1.0F});
    const Float4 cosine = simd::polynomial(r * r, {1.0F / 40320, -1.0F / 720, 1.0F / 24, -0.5F, 1.0F});
    const Int4 odd = as<Int4>(quadrant << 31) < 0;
    const Float4 wave = odd ? cosine : sine;
    const Float4 result =
        isTangent ? wave / (odd ? -sine : cosine) : as<Float4>(as<Uint4>(wave) ^ (quadrant >> 1 << 31));
    const Int4 huge = abs(x) > constant(0x1p22F);
    return any(huge) ? mend(result, huge, x, x, exact) : result;
  });
}

}  // namespace

void mapLog(const Map& job) {
  mapLanes(job, [](Float4 x) {
    const Binary parts(x);
    const Float4 result =
        simd::multiplyAdd(__builtin_convertvector(parts.exponent, Float4), std::numbers::ln2_v<float>,
                          logOfRatio((parts.mantissa - constant(1)) / (parts.mantissa + constant(1))));
    const Int4 odd = ~isPositiveNormal(x);
    return any(odd) ? mend(result, odd, x, x, [](double a, double) { return std::log(a); }) : result;
  });
}

void mapSoftplus(const Map& job) {
  mapLanes(job, [](Float4 x) {
    const Float4 e = expOfNonPositive(-abs(x));
    return max(x, splat(0)) + logOfRatio(e / (e + constant(2)));
  });
}

void mapPower(const Map& job) {
  mapLanes(job, [](Float4 base, Float4 power) {
    const Binary parts(abs(base));
    const Float4 exponent = __builtin_convertvector(parts.exponent, Float4);
    const Float4 magnitude = joinHalves(raise(lowHalf(parts.mantissa), lowHalf(exponent), lowHalf(power)),
                                        raise(highHalf(parts.mantissa), highHalf(exponent), highHalf(power)));
    const Int4 usual = isPositiveNormal(abs(base)) & (abs(power) < constant(kInfinity));
    const Int4 whole = floor(power) == power;
    const Float4 half = power * constant(0.5F);
    const Int4 sign = whole & (floor(half) != half) & as<Int4>(base) & as<Int4>(constant(-0.0F));
    const auto result = as<Float4>((as<Int4>(magnitude) & usual) | sign);
    const Int4 odd = ~((usual & (whole | (base > 0))) | ((base == 0) & (power > 0)));
    return any(odd) ? mend(result, odd, base, power, [](double a, double b) { return std::pow(a, b); }) : result;
  });
}

void mapAtan(const Map& job) {
  mapLanes(job, [](Float4 x) {
    // A turn by none, one or two eighths leaves a tangent within that of π/8, where the series is short.
    const Float4 t = abs(x);
    const Int4 steep = t > constant(2.41421356F);
    const Int4 middle = t > constant(0.41421356F);
    const Float4 r = (steep ? constant(-1) : (middle ? t - constant(1) : t)) /
                     (steep ? t : (middle ? t + constant(1) : constant(1)));
    const Float4 rest = r * simd::polynomial(r * r, {-1.0F / 15, 1.0F / 13, -1.0F / 11, 1.0F / 9, -1.0F / 7, 1.0F / 5,
                                                     -1.0F / 3, 1.0F});
    return withSignOf(rest - __builtin_convertvector(steep + middle, Float4) * constant(0.785398163F), x);
  });
}

void mapSin(const Map& job) {
  mapWave(job, 0, false, [](double x, double) { return std::sin(x); });
}

void mapTan(const Map& job) {
  mapWave(job, 0, true, [](double x, double) { return std::tan(x); });
}

void mapCos(const Map& job) {
  mapWave(job, 1, false, [](double x, double) { return std::cos(x); });
}

}  // namespace ocellus::kernels
