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

template <class T>
T withSignOf(T rest, T divisor) {
  return signsDiffer(rest, divisor) ? rest + divisor : rest;
}

int64_t power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t result = 1;
  for (uint64_t factor = bits(base), rest = bits(exponent); rest != 0; rest >>= 1, factor *= factor) {
    if ((rest & 1) != 0) result *= factor;
  }
  return wrap(result);
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

// Each row is a formula in the arguments a, b and c.
#define FORMULA(Type, formula) \
  [](Type a, [[maybe_unused]] Type b, [[maybe_unused]] Type c) { return static_cast<Type>(formula); }
#define REAL(formula) FORMULA(double, formula)
#define INTEGER(formula) FORMULA(int64_t, formula)
#define BOTH(formula) REAL(formula), INTEGER(formula)

using enum Function;

constexpr FunctionInfo kFunctions[] = {
    {Cast, "cast", 1, false, BOTH(a)},
    {Abs, "abs", 1, false, REAL(std::abs(a)), INTEGER(a < 0 ? wrap(0 - bits(a)) : a)},
    {Negate, "negate", 1, false, REAL(-a), INTEGER(0 - bits(a))},
    {Sign, "sign", 1, false, BOTH(a > 0 ? 1 : (a < 0 ? -1 : a))},
    {Floor, "floor", 1, false, REAL(std::floor(a)), INTEGER(a)},
    {Ceil, "ceil", 1, false, REAL(std::ceil(a)), INTEGER(a)},
    {RoundHalfEven, "round_half_even", 1, false, REAL(std::nearbyint(a)), INTEGER(a)},
    {RoundHalfAway, "round_half_away", 1, false, REAL(std::round(a)), INTEGER(a)},
    {Sqrt, "sqrt", 1, false, REAL(std::sqrt(a)), nullptr},
    {Rsqrt, "rsqrt", 1, false, REAL(1 / std::sqrt(a)), nullptr},
    {Exp, "exp", 1, false, REAL(std::exp(a)), nullptr},
    {Log, "log", 1, false, REAL(std::log(a)), nullptr},
    {Sin, "sin", 1, false, REAL(std::sin(a)), nullptr},
    {Cos, "cos", 1, false, REAL(std::cos(a)), nullptr},
    {Tanh, "tanh", 1, false, REAL(std::tanh(a)), nullptr},
    {Sigmoid, "sigmoid", 1, false, REAL(sigmoid(a)), nullptr},
    {Erf, "erf", 1, false, REAL(std::erf(a)), nullptr},
    {Softplus, "softplus", 1, false, REAL(std::max(a, 0.0) + std::log1p(std::exp(-std::abs(a)))), nullptr},
    {Gelu, "gelu", 1, false, REAL(a / 2 * std::erfc(-a / std::numbers::sqrt2)), nullptr},
    {GeluTanh, "gelu_tanh", 1, false, REAL(sigmoid(std::sqrt(8 / std::numbers::pi) * (a + 0.044715 * a * a * a)) * a),
     nullptr},
    {Silu, "silu", 1, false, REAL(sigmoid(a) * a), nullptr},
    {HardSwish, "hard_swish", 1, false, REAL(std::clamp(a / 6 + 0.5, 0.0, 1.0) * a), nullptr},
    {Not, "not", 1, true, BOTH(a == 0)},
    {Add, "add", 2, false, REAL(a + b), INTEGER(bits(a) + bits(b))},
    {Subtract, "subtract", 2, false, REAL(a - b), INTEGER(bits(a) - bits(b))},
    {Multiply, "multiply", 2, false, REAL((a * b)), INTEGER(bits(a) * bits(b))},
    {Divide, "divide", 2, false, REAL(a / b), INTEGER(divide(a, b))},
    {FloorDivide, "floor_divide", 2, false, REAL(std::floor(a / b)),
     INTEGER(divide(a, b) - (signsDiffer(remainder(a, b), b) ? 1 : 0))},
    {FloorModulo, "floor_modulo", 2, false, REAL(withSignOf(std::fmod(a, b), b)),
     INTEGER(withSignOf(remainder(a, b), b))},
    {Remainder, "remainder", 2, false, REAL(std::fmod(a, b)), INTEGER(remainder(a, b))},
    {Power, "power", 2, false, REAL(std::pow(a, b)), INTEGER(power(a, b))},
    {Minimum, "minimum", 2, false, REAL(b < a || std::isnan(b) ? b : a), INTEGER(std::min(a, b))},
    {Maximum, "maximum", 2, false, REAL(b > a || std::isnan(b) ? b : a), INTEGER(std::max(a, b))},
    {Prelu, "prelu", 2, false, REAL(a < 0 ? a * b : a), INTEGER(a < 0 ? bits(a) * bits(b) : bits(a))},
    {Equal, "equal", 2, true, BOTH(a == b)},
    {Less, "less", 2, true, BOTH(a < b)},
    {LessEqual, "less_equal", 2, true, BOTH(a <= b)},
    {And, "and", 2, true, BOTH(a != 0 && b != 0)},
    {Or, "or", 2, true, BOTH(a != 0 || b != 0)},
    // A NaN in `a` stays NaN.
    {Clamp, "clamp", 3, false, BOTH(std::min(std::max(a, b), c))},
    {Select, "select", 3, false, BOTH(a != 0 ? b : c)},
};

static_assert(std::size(kFunctions) == static_cast<size_t>(Select) + 1);
static_assert(std::ranges::is_sorted(kFunctions, {}, &FunctionInfo::function));

}  // namespace

const FunctionInfo& infoOf(Function function) { return kFunctions[static_cast<size_t>(function)]; }

}  // namespace ocellus
