#include "backend/webgpu/functions.h"

#include <algorithm>

#include "backend/webgpu/words.h"

namespace ocellus::webgpu {
namespace {

/// A body in the arguments a, b and c, for f32, for i32 and for int64. Empty where there is none.
/// One without `return` is an expression.
struct Row {
  Function function;
  std::string_view onReals;
  std::string_view onWords = {};
  std::string_view onLongs = {};
};

// A compiler may assume that floats are finite, so NaN and infinity are told by their bits. WGSL
// promises little of its sin and tanh, and nothing of pow for a base that is not positive.
using enum Function;
constexpr Row kRows[] = {
    {Abs, "abs(a)", "abs(a)", "select(a, long_negate(a), i32(a.y) < 0)"},
    {Negate, "-a", "-a", "vec2u(0 - a.x, 0 - a.y - u32(a.x != 0))"},
    {Sign, "select(sign(a), a, real_is_nan(a))", "sign(a)",
     "select(vec2u(u32(any(a != vec2u())), 0), ~vec2u(), i32(a.y) < 0)"},
    {Floor, "floor(a)", "a", "a"},
    {Ceil, "ceil(a)", "a", "a"},
    {RoundHalfEven, "round(a)", "a", "a"},
    {RoundHalfAway, "trunc(a) + select(0.0, sign(a), abs(a - trunc(a)) >= 0.5)", "a", "a"},
    {RoundToFloat16,
     "let bits = bitcast<u32>(a); if (real_is_nan(a)) { return a; }"
     "if (abs(a) >= 65520.0) { return bitcast<f32>((bits & 0x80000000) | 0x7f800000); }"
     "if (abs(a) < 0x1p-14) { return round(a * 0x1p24) * 0x1p-24; }"
     "return bitcast<f32>((bits + 0xfff + ((bits >> 13) & 1)) & 0xffffe000);"},
    {RoundToBfloat16,
     "let bits = bitcast<u32>(a);"
     "return select(bitcast<f32>((bits + 0x7fff + ((bits >> 16) & 1)) & 0xffff0000), a, real_is_nan(a));"},
    {Sqrt, "sqrt(a)"},
    {Rsqrt, "inverseSqrt(a)"},
    {Exp, "exp(a)"},
    {Expm1,
     "select(exp(a) - 1, a * (1 + a / 2 * (1 + a / 3 * (1 + a / 4 * (1 + a / 5 * (1 + a / 6))))), abs(a) < 0.2)"},
    {Log, "log(a)"},
    {Log1p,
     "let s = a / (2 + a); let t = s * s;"
     "return select(log(1 + a), 2 * s * (1 + t * (1.0 / 3 + t * (0.2 + t / 7))), abs(a) < 0.3);"},
    {Sin, "let turns = round(a * 0.318309886); return wave(a, turns) * (1 - 2 * abs(turns % 2));"},
    {Cos, "let turns = round(a * 0.318309886 + 0.5); return wave(a, turns - 0.5) * (1 - 2 * abs(turns % 2));"},
    {Tan, "real_sin(a) / real_cos(a)"},
    {Asin, "real_atan2(a, sqrt((1 - a) * (1 + a)))"},
    {Acos, "real_atan2(sqrt((1 - a) * (1 + a)), a)"},
    {Atan,
     "let large = abs(a) > 1; var t = select(abs(a), 1 / abs(a), large);"
     "for (var i = 0; i < 2; i++) { t /= 1 + sqrt(1 + t * t); }"
     "let s = t * t; let angle = 4 * t * (1 - s * (1.0 / 3 - s * (0.2 - s * (1.0 / 7 - s / 9))));"
     "return select(1.0, -1.0, a < 0) * select(angle, 1.57079633 - angle, large);"},
    {Sinh, "(real_expm1(a) - real_expm1(-a)) / 2"},
    {Cosh, "(exp(a) + exp(-a)) / 2"},
    {Tanh, "let e = real_expm1(2 * real_clamp(a, -10, 10)); return e / (e + 2);"},
    {Asinh,
     "let x = abs(a); return sign(a) * select(real_log1p(x + x * x / (1 + sqrt(1 + x * x))), log(x) + 0.693147181, x > "
     "1e8);"},
    {Acosh, "select(real_log1p(a - 1 + sqrt(a - 1) * sqrt(a + 1)), log(a) + 0.693147181, a > 1e8)"},
    {Atanh, "(real_log1p(a) - real_log1p(-a)) / 2"},
    {Sigmoid, "let e = exp(-abs(a)); return select(1.0, e, a < 0) / (1 + e);"},
    {Erf,
     "let s = a * a;"
     "let small = 1.12837917 * a * (1 - s * (1.0 / 3 - s * (0.1 - s * (1.0 / 42 - s * (1.0 / 216 - s / 1320)))));"
     "return select(sign(a) * (1 - tail(abs(a))), small, abs(a) < 0.5);"},
    {Softplus, "max(a, 0) + real_log1p(exp(-abs(a)))"},
    {Gelu, "let half = tail(abs(a) * 0.707106781) / 2; return a * select(1 - half, half, a < 0);"},
    {GeluTanh, "a * real_sigmoid(1.59576912 * (a + 0.044715 * a * a * a))"},
    {Silu, "a * real_sigmoid(a)"},
    {HardSwish, "a * saturate(a / 6 + 0.5)"},
    {IsNan, "(bitcast<u32>(a) & 0x7fffffff) > 0x7f800000"},
    {IsInf, "(bitcast<u32>(a) & 0x7fffffff) == 0x7f800000"},
    {Not, "(bitcast<u32>(a) << 1) == 0", "a == 0", "all(a == vec2u())"},
    {BitwiseNot, {}, "~a", "~a"},
    {Add, "a + b", "a + b", "let low = a.x + b.x; return vec2u(low, a.y + b.y + u32(low < a.x));"},
    {Subtract,
     "select(a - b, not_a_number(a), bitcast<u32>(a) == bitcast<u32>(b) && (~bitcast<u32>(a) & 0x7f800000) == 0)",
     "a - b", "vec2u(a.x - b.x, a.y - b.y - u32(a.x < b.x))"},
    {Multiply, "a * b", "a * b",
     "let p = vec2u(a.x & 0xffff, a.x >> 16); let q = vec2u(b.x & 0xffff, b.x >> 16);"
     "let first = p.y * q.x + ((p.x * q.x) >> 16); let second = p.x * q.y + (first & 0xffff);"
     "return vec2u(a.x * b.x, p.y * q.y + (first >> 16) + (second >> 16) + a.x * b.y + a.y * b.x);"},
    // A quotient may be 2.5 ULP off, which a floor after it would turn into a whole number.
    {Divide, "let q = a / b; let near = round(q); return select(q, near, near * b == a);", "select(a / b, 0, b == 0)",
     "let n = long_abs(a); let d = long_abs(b); var quotient = vec2u(); var rest = vec2u();"
     "if (long_not(b)) { return quotient; }"
     "if ((n.y | d.y) == 0) { quotient.x = n.x / d.x; } else { for (var bit = 63; bit >= 0; bit--) {"
     "  rest = long_add(rest, rest); rest.x |= (n[bit >> 5] >> u32(bit & 31)) & 1; quotient = long_add(quotient, "
     "quotient);"
     "  if (rest.y > d.y || (rest.y == d.y && rest.x >= d.x)) { rest = long_subtract(rest, d); quotient.x++; } } }"
     "return select(quotient, long_negate(quotient), i32(a.y ^ b.y) < 0);"},
    {FloorDivide, "let near = round(a / b); return select(floor(a / b), near, near * b == a);",
     "word_divide(a, b) - i32(word_remainder(a, b) != 0 && (a ^ b) < 0)",
     "long_subtract(long_divide(a, b), vec2u(u32(!long_not(long_remainder(a, b)) && i32(a.y ^ b.y) < 0), 0))"},
    {FloorModulo, "let r = real_remainder(a, b); return r + select(0.0, b, r != 0 && (r < 0) != (b < 0));",
     "let r = word_remainder(a, b); return r + select(0, b, r != 0 && (r ^ b) < 0);",
     "let r = long_remainder(a, b); return select(r, long_add(r, b), !long_not(r) && i32(r.y ^ b.y) < 0);"},
    // Long division, which is exact where a - b * trunc(a / b) is not.
    {Remainder,
     "var rest = abs(a); let d = abs(b); if (real_is_nan(a) || real_is_nan(b) || real_is_inf(a) || d == 0) { return "
     "not_a_number(a); }"
     "if (real_is_inf(b)) { return a; }"
     "for (var shift = frexp(rest).exp - frexp(d).exp; shift >= 0; shift--) {"
     "  let part = ldexp(frexp(d).fract * 2, frexp(d).exp + shift - 1); if (rest >= part) { rest -= part; } }"
     "return select(rest, -rest, a < 0);",
     "a % b", "select(long_subtract(a, long_multiply(long_divide(a, b), b)), b, long_not(b))"},
    {Power,
     "if (b == 0 || a == 1) { return 1; } let whole = b == floor(b); if (a < 0 && !whole) { return not_a_number(a); }"
     "return select(1.0, -1.0, a < 0 && abs(b % 2) == 1) * select(exp2(b * log2(abs(a))), select(1 / abs(a), 0.0, b > "
     "0), a == 0);",
     "if (b < 0 && abs(a) != 1) { return 0; } var result = 1; var factor = a;"
     "for (var rest = u32(b); rest != 0; rest >>= 1) { if ((rest & 1) != 0) { result *= factor; } factor *= factor; }"
     "return result;"},
    {Atan2,
     "let side = select(1.0, -1.0, bitcast<i32>(a) < 0); let behind = bitcast<i32>(b) < 0;"
     "if (b == 0 && a != 0) { return side * 1.57079633; }"
     "return select(real_atan(a / b), 0.0, a == 0) + select(0.0, side * 3.14159265, behind);"},
    {LogAddExp, "real_maximum(a, b) + select(real_log1p(exp(-abs(a - b))), 0.693147181, a == b)"},
    {Minimum, "select(a, b, b < a || real_is_nan(b))", "min(a, b)", "select(a, b, long_less(b, a))"},
    {Maximum, "select(a, b, b > a || real_is_nan(b))", "max(a, b)", "select(a, b, long_less(a, b))"},
    {Prelu, "select(a, a * b, a < 0)", "select(a, a * b, a < 0)", "select(a, long_multiply(a, b), i32(a.y) < 0)"},
    {Equal, "a == b && !real_is_nan(a)", "a == b", "all(a == b)"},
    {Less, "a < b", "a < b", "i32(a.y) < i32(b.y) || (a.y == b.y && a.x < b.x)"},
    {LessEqual, "a <= b", "a <= b", "!long_less(b, a)"},
    {And, "!real_not(a) && !real_not(b)", "a != 0 && b != 0", "!long_not(a) && !long_not(b)"},
    {Or, "!real_not(a) || !real_not(b)", "a != 0 || b != 0", "!long_not(a) || !long_not(b)"},
    {Xor, "real_not(a) != real_not(b)", "(a != 0) != (b != 0)", "long_not(a) != long_not(b)"},
    {BitwiseAnd, {}, "a & b", "a & b"},
    {BitwiseOr, {}, "a | b", "a | b"},
    {BitwiseXor, {}, "a ^ b", "a ^ b"},
    {ShiftLeft, {}, "select(0, a << u32(b), u32(b) < 32)"},
    {ShiftRight, {}, "a >> min(u32(b), 31)"},
    {Clamp, "select(min(max(a, b), c), a, real_is_nan(a))", "min(max(a, b), c)", "long_minimum(long_maximum(a, b), c)"},
};

struct Helper {
  std::string_view call;
  std::string_view code;
};

constexpr Helper kHelpers[] = {
    // The sine of a - turns * pi, which lies within half a turn of zero. Pi is in parts whose products are exact.
    {"wave(", R"(fn wave(a: f32, turns: f32) -> f32 {
  let x = fma(turns, -1.50995799e-7, fma(turns, -9.67502594e-4, fma(turns, -3.140625, a)));
  let s = x * x;
  return x * (1 - s / 6 * (1 - s / 20 * (1 - s / 42 * (1 - s / 72 * (1 - s / 110)))));
}
)"},
    // erfc, for x >= 0, by Abramowitz and Stegun's 7.1.26.
    {"tail(", R"(fn tail(x: f32) -> f32 {
  let t = 1 / (1 + 0.3275911 * x);
  return t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429)))) * exp(-x * x);
}
)"},
    // WGSL refuses a NaN that it can work out by itself.
    {"not_a_number(", "fn not_a_number(seed: f32) -> f32 { return bitcast<f32>(bitcast<u32>(seed) | 0x7fc00000); }\n"},
};

constexpr std::string_view kLongToReal = R"(fn long_to_real(a: vec2u) -> f32 {
  if (i32(a.y) == (i32(a.x) >> 31)) { return f32(i32(a.x)); }
  return f32(i32(a.y)) * 0x1p32 + f32(a.x);
}
)";

/// These two truncate and saturate, and NaN gives 0.
constexpr std::string_view kRealToWord = R"(fn real_to_word(a: f32) -> i32 {
  return select(select(i32(a), 0x7fffffff, a >= 0x1p31), 0, (bitcast<u32>(a) & 0x7fffffff) > 0x7f800000);
}
)";

constexpr std::string_view kRealToLong = R"(fn real_to_long(a: f32) -> vec2u {
  let size = trunc(abs(a));
  if ((bitcast<u32>(a) & 0x7fffffff) > 0x7f800000) { return vec2u(); }
  if (size >= 0x1p63) { return select(vec2u(0xffffffff, 0x7fffffff), vec2u(0, 0x80000000), a < 0); }
  let high = floor(size * 0x1p-32);
  let whole = vec2u(u32(size - high * 0x1p32), u32(high));
  return select(whole, vec2u(0 - whole.x, 0 - whole.y - u32(whole.x != 0)), a < 0);
}
)";

std::string_view prefixOf(DType dtype) {
  return dtype == DType::Float32 ? "real_" : (dtype == DType::Int64 ? "long_" : "word_");
}

std::string_view bodyOf(Function function, DType dtype) {
  const Row* row = std::ranges::find(kRows, function, &Row::function);
  if (row == std::end(kRows)) return {};
  return dtype == DType::Float32 ? row->onReals : (dtype == DType::Int64 ? row->onLongs : row->onWords);
}

/// Adds the function, with all that it calls, and gives its name.
std::string declare(Shader& shader, Function function, DType dtype) {
  const FunctionInfo& info = infoOf(function);
  const std::string_view body = bodyOf(function, dtype);
  std::string name = text(prefixOf(dtype), info.name);
  for (const Row& row : kRows) {
    if (body.find(text(prefixOf(dtype), infoOf(row.function).name, "(")) != std::string_view::npos) {
      declare(shader, row.function, dtype);
    }
  }
  for (const Helper& helper : kHelpers) {
    if (body.find(helper.call) != std::string_view::npos) shader.addOnce(helper.code);
  }
  std::string parameters;
  for (size_t i = 0; i < info.arity; ++i)
    appendItem(parameters, text(std::string_view("abc").substr(i, 1), ": ", wgslType(dtype)));
  const bool isExpression = body.find("return") == std::string_view::npos;
  shader.addOnce(text("fn ", name, "(", parameters, ") -> ", info.isPredicate ? "bool" : wgslType(dtype), " { ",
                      isExpression ? text("return ", body, ";") : body, " }\n"));
  return name;
}

std::string isTrue(Shader& shader, const std::string& x, DType dtype) {
  return text("!", declare(shader, Not, dtype), "(", x, ")");
}

/// From the range of i32 to that of a narrower type.
std::string wrapped(const std::string& x, DType dtype) {
  if (elementSize(dtype) >= 4) return x;
  const size_t bits = elementSize(dtype) * 8;
  const bool isSigned = dtype == DType::Int8 || dtype == DType::Int16;
  return isSigned ? text("extractBits(", x, ", 0, ", bits, ")") : text("((", x, ") & ", (1 << bits) - 1, ")");
}

std::string converted(Shader& shader, const std::string& x, DType from, DType to) {
  if (from == to) return x;
  if (to == DType::Bool) return text("i32(", isTrue(shader, x, from), ")");
  if (from == DType::Float32) {
    shader.addOnce(to == DType::Int64 ? kRealToLong : kRealToWord);
    return wrapped(text(to == DType::Int64 ? "real_to_long(" : "real_to_word(", x, ")"), to);
  }
  if (from != DType::Int64) {
    if (to == DType::Int64) return text("bitcast<vec2u>(vec2i(", x, ", (", x, ") >> 31))");
    return to == DType::Float32 ? text("f32(", x, ")") : wrapped(x, to);
  }
  if (to != DType::Float32) return wrapped(text("i32((", x, ").x)"), to);
  shader.addOnce(kLongToReal);
  return text("long_to_real(", x, ")");
}

}  // namespace

bool hasWgsl(const Instruction& instruction, DType argumentType) {
  return isOnDevice(instruction.dtype) && (instruction.function == Cast || instruction.function == Select ||
                                           !bodyOf(instruction.function, argumentType).empty());
}

std::string wgslCall(Shader& shader, Function function, std::span<const Expression> arguments, DType to) {
  const DType from = arguments.back().dtype;
  if (function == Cast) return converted(shader, arguments[0].code, from, to);
  if (function == Select) {
    return text("select(", arguments[2].code, ", ", arguments[1].code, ", ",
                isTrue(shader, arguments[0].code, arguments[0].dtype), ")");
  }
  std::string list;
  for (const Expression& argument : arguments) appendItem(list, argument.code);
  const std::string call = text(declare(shader, function, from), "(", list, ")");
  if (infoOf(function).isPredicate) return converted(shader, text("i32(", call, ")"), DType::Bool, to);
  return converted(shader, call, wordType(from), to);
}

}  // namespace ocellus::webgpu
