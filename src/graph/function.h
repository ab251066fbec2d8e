// The scalar functions of elementwise programs. A new one is a name here and a row in function.cpp.
#pragma once

#include <cstdint>
#include <string_view>

#include "tensor/dtype.h"

namespace ocellus {

enum class Function : uint8_t {
  // One argument.
  Cast,
  Abs,
  Negate,
  Sign,
  Floor,
  Ceil,
  RoundHalfEven,
  RoundHalfAway,
  Sqrt,
  Rsqrt,
  Exp,
  Log,
  Sin,
  Cos,
  Tanh,
  Sigmoid,
  Erf,
  Softplus,
  Gelu,
  GeluTanh,
  Silu,
  HardSwish,
  Not,
  // Two.
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  FloorModulo,
  Remainder,
  Power,
  Minimum,
  Maximum,
  Prelu,
  Equal,
  Less,
  LessEqual,
  And,
  Or,
  // Three.
  Clamp,
  Select,
};

struct FunctionInfo {
  Function function;
  std::string_view name;
  uint8_t arity;
  /// The result is Bool, rather than the type of the last argument.
  bool isPredicate;
  /// The reference code for float and for other arguments; null where the function has none.
  double (*onReals)(double, double, double);
  int64_t (*onIntegers)(int64_t, int64_t, int64_t);
};

const FunctionInfo& infoOf(Function function);

}  // namespace ocellus
