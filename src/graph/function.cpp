#include "graph/function.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ocellus {
namespace {

// Integer arithmetic wraps, and division by zero gives zero: data must never trap.
int64_t wrap(uint64_t bits) { return static_cast<int64_t>(bits); }
uint64_t bits(int64_t value) { return static_cast<uint64_t>(value); }

int64_t divide(int64_t a, int64_t b) {
  if (b == 0) return 0;
  return b == -1 ? wrap(0 - bits(a)) : a / b;
}

int64_t remainder(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }

template <class T>
bool signsDiffer(T rest, T divisor) {
  return rest != 0 && (rest < 0) != (divisor < 0);
}

int64_t withSignOf(int64_t rest, int64_t divisor) { return signsDiffer(rest, divisor) ? rest + divisor : rest; }

double withSignOf(double rest, double divisor) {
  return signsDiffer(rest, divisor) ? rest + divisor : std::copysign(rest, divisor);
}

uint64_t power(uint64_t base, uint64_t exponent) {
  uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if ((exponent & 1) != 0) result *= base;
  }
  return result;
}

/// Rounds, with ties to even, to an IEEE format with that many significant bits and that largest exponent.
double roundToFormat(double x, int precision, int maxExponent) {
  if (!std::isfinite(x) || x == 0) return x;
  const double unit = std::ldexp(1.0, std::max(std::ilogb(x), 1 - maxExponent) - (precision - 1));
  const double rounded = std::nearbyint(x / unit) * unit;
  return std::abs(rounded) >= std::ldexp(2.0, maxExponent) ? std::copysign(HUGE_VAL, x) : rounded;
}

double logAddExp(double a, double b) {
  // Equal infinities have no difference.
  return std::max(a, b) + (a == b ? std::numbers::ln2 : std::log1p(std::exp(-std::abs(a - b))));
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

// Each row is a formula in the arguments a, b and c.
#define FORMULA(Type, formula) \
  [](Type a, [[maybe_unused]] Type b, [[maybe_unused]] Type c) { return static_cast<Type>(formula); }
#define REAL(formula) FORMULA(double, formula)
#define INTEGER(formula) FORMULA(int64_t, formula)
#define UINT64(formula) FORMULA(uint64_t, formula)
#define BOTH(formula) REAL(formula), INTEGER(formula)
#define ALL(formula) BOTH(formula), UINT64(formula)

using enum Function;

constexpr FunctionInfo kFunctions[] = {
    {Cast, "cast", 1, false, BOTH(a)},
    {Abs, "abs", 1, false, REAL(std::abs(a)), INTEGER(a < 0 ? wrap(0 - bits(a)) : a), UINT64(a)},
    {Negate, "negate", 1, false, REAL(-a), INTEGER(0 - bits(a))},
    {Sign, "sign", 1, false, BOTH(a > 0 ? 1 : (a < 0 ? -1 : a)), UINT64(a != 0)},
    {Floor, "floor", 1, false, REAL(std::floor(a)), INTEGER(a)},
    {Ceil, "ceil", 1, false, REAL(std::ceil(a)), INTEGER(a)},
    {RoundHalfEven, "round_half_even", 1, false, REAL(std::nearbyint(a)), INTEGER(a)},
    {RoundHalfAway, "round_half_away", 1, false, REAL(std::round(a)), INTEGER(a)},
    {RoundToFloat16, "round_to_float16", 1, false, REAL(roundToFormat(a, 11, 15)), nullptr},
    {RoundToBfloat16, "round_to_bfloat16", 1, false, REAL(roundToFormat(a, 8, 127)), nullptr},
    {Sqrt, "sqrt", 1, false, REAL(std::sqrt(a)), nullptr},
    {Rsqrt, "rsqrt", 1, false, REAL(1 / std::sqrt(a)), nullptr},
    {Exp, "exp", 1, false, REAL(std::exp(a)), nullptr},
    {Expm1, "expm1", 1, false, REAL(std::expm1(a)), nullptr},
    {Log, "log", 1, false, REAL(std::log(a)), nullptr},
    {Log1p, "log1p", 1, false, REAL(std::log1p(a)), nullptr},
    {Sin, "sin", 1, false, REAL(std::sin(a)), nullptr},
    {Cos, "cos", 1, false, REAL(std::cos(a)), nullptr},
    {Tan, "tan", 1, false, REAL(std::tan(a)), nullptr},
    {Asin, "asin", 1, false, REAL(std::asin(a)), nullptr},
    {Acos, "acos", 1, false, REAL(std::acos(a)), nullptr},
    {Atan, "atan", 1, false, REAL(std::atan(a)), nullptr},
    {Sinh, "sinh", 1, false, REAL(std::sinh(a)), nullptr},
    {Cosh, "cosh", 1, false, REAL(std::cosh(a)), nullptr},
    {Tanh, "tanh", 1, false, REAL(std::tanh(a)), nullptr},
    {Asinh, "asinh", 1, false, REAL(std::asinh(a)), nullptr},
    {Acosh, "acosh", 1, false, REAL(std::acosh(a)), nullptr},
    {Atanh, "atanh", 1, false, REAL(std::atanh(a)), nullptr},
    {Sigmoid, "sigmoid", 1, false, REAL(sigmoid(a)), nullptr},
    {Erf, "erf", 1, false, REAL(std::erf(a)), nullptr},
    {Softplus, "softplus", 1, false, REAL(std::max(a, 0.0) + std::log1p(std::exp(-std::abs(a)))), nullptr},
    {Gelu, "gelu", 1, false, REAL(a / 2 * std::erfc(-a / std::numbers::sqrt2)), nullptr},
    {GeluTanh, "gelu_tanh", 1, false, REAL(sigmoid(std::sqrt(8 / std::numbers::pi) * (a + 0.044715 * a * a * a)) * a),
     nullptr},
    {Silu, "silu", 1, false, REAL(sigmoid(a) * a), nullptr},
    {HardSwish, "hard_swish", 1, false, REAL(std::clamp(a / 6 + 0.5, 0.0, 1.0) * a), nullptr},
    {IsNan, "is_nan", 1, true, REAL(std::isnan(a)), nullptr},
    {IsInf, "is_inf", 1, true, REAL(std::isinf(a)), nullptr},
    {Not, "not", 1, true, BOTH(a == 0)},
    {BitwiseNot, "bitwise_not", 1, false, nullptr, INTEGER(~a)},
    {Add, "add", 2, false, REAL(a + b), INTEGER(bits(a) + bits(b))},
    {Subtract, "subtract", 2, false, REAL(a - b), INTEGER(bits(a) - bits(b))},
    {Multiply, "multiply", 2, false, REAL((a * b)), INTEGER(bits(a) * bits(b))},
    {Divide, "divide", 2, false, REAL(a / b), INTEGER(divide(a, b)), UINT64(b == 0 ? 0 : a / b)},
    {FloorDivide, "floor_divide", 2, false, REAL(std::floor(a / b)),
     INTEGER(divide(a, b) - (signsDiffer(remainder(a, b), b) ? 1 : 0)), UINT64(b == 0 ? 0 : a / b)},
    {FloorModulo, "floor_modulo", 2, false, REAL(withSignOf(std::fmod(a, b), b)),
     INTEGER(withSignOf(remainder(a, b), b)), UINT64(b == 0 ? 0 : a % b)},
    {Remainder, "remainder", 2, false, REAL(std::fmod(a, b)), INTEGER(remainder(a, b)), UINT64(b == 0 ? 0 : a % b)},
    {Power, "power", 2, false, REAL(std::pow(a, b)), INTEGER(b < 0 && a != 1 && a != -1 ? 0 : power(bits(a), bits(b))),
     UINT64(power(a, b))},
    {Atan2, "atan2", 2, false, REAL(std::atan2(a, b)), nullptr},
    {LogAddExp, "log_add_exp", 2, false, REAL(logAddExp(a, b)), nullptr},
    {Minimum, "minimum", 2, false, REAL(b < a || std::isnan(b) ? b : a), INTEGER(std::min(a, b)),
     UINT64(std::min(a, b))},
    {Maximum, "maximum", 2, false, REAL(b > a || std::isnan(b) ? b : a), INTEGER(std::max(a, b)),
     UINT64(std::max(a, b))},
    {Prelu, "prelu", 2, false, REAL(a < 0 ? a * b : a), INTEGER(a < 0 ? bits(a) * bits(b) : bits(a)), UINT64(a)},
    {Equal, "equal", 2, true, BOTH(a == b)},
    {Less, "less", 2, true, ALL(a < b)},
    {LessEqual, "less_equal", 2, true, ALL(a <= b)},
    {And, "and", 2, true, BOTH(a != 0 && b != 0)},
    {Or, "or", 2, true, BOTH(a != 0 || b != 0)},
    {Xor, "xor", 2, true, BOTH((a != 0) != (b != 0))},
    {BitwiseAnd, "bitwise_and", 2, false, nullptr, INTEGER((a & b))},
    {BitwiseOr, "bitwise_or", 2, false, nullptr, INTEGER(a | b)},
    {BitwiseXor, "bitwise_xor", 2, false, nullptr, INTEGER(a ^ b)},
    {ShiftLeft, "shift_left", 2, false, nullptr, INTEGER(bits(b) < 64 ? bits(a) << b : 0)},
    {ShiftRight, "shift_right", 2, false, nullptr, INTEGER(a >> std::min<uint64_t>(bits(b), 63)),
     UINT64(b < 64 ? a >> b : 0)},
    // A NaN in `a` stays NaN.
    {Clamp, "clamp", 3, false, ALL(std::min(std::max(a, b), c))},
    {Select, "select", 3, false, BOTH(a != 0 ? b : c)},
};

static_assert(std::size(kFunctions) == static_cast<size_t>(Select) + 1);
static_assert(std::ranges::is_sorted(kFunctions, {}, &FunctionInfo::function));

}  // namespace

const FunctionInfo& infoOf(Function function) { return kFunctions[static_cast<size_t>(function)]; }

Scalar evaluate(Function function, DType dtype, Scalar a, Scalar b, Scalar c) {
  const FunctionInfo& info = infoOf(function);
  if (isFloat(dtype)) return {.real = info.onReals(a.real, b.real, c.real)};
  if (dtype == DType::Uint64 && info.onUint64 != nullptr) {
    return {.integer = wrap(info.onUint64(bits(a.integer), bits(b.integer), bits(c.integer)))};
  }
  return {.integer = info.onIntegers(a.integer, b.integer, c.integer)};
}

}  // namespace ocellus
