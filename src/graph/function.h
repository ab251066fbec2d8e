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
  /// To the nearest value of that format, without changing the type.
  RoundToFloat16,
  RoundToBfloat16,
  Sqrt,
  Rsqrt,
  Exp,
  Expm1,
  Log,
  Log1p,
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Sinh,
  Cosh,
  Tanh,
  Asinh,
  Acosh,
  Atanh,
  Sigmoid,
  Erf,
  Softplus,
  Gelu,
  GeluTanh,
  Silu,
  HardSwish,
  IsNan,
  IsInf,
  Not,
  BitwiseNot,
  // Two.
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  FloorModulo,
  Remainder,
  Power,
  Atan2,
  LogAddExp,
  Minimum,
  Maximum,
  Prelu,
  Equal,
  Less,
  LessEqual,
  And,
  Or,
  Xor,
  BitwiseAnd,
  BitwiseOr,
  BitwiseXor,
  /// A count that is negative, or not below the width, shifts every bit out. Signed types keep their sign going right.
  ShiftLeft,
  ShiftRight,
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
  /// Where `onIntegers` would take the upper half of Uint64 for negative numbers.
  uint64_t (*onUint64)(uint64_t, uint64_t, uint64_t) = nullptr;

  bool accepts(DType dtype) const { return isFloat(dtype) ? onReals != nullptr : onIntegers != nullptr; }
};

const FunctionInfo& infoOf(Function function);

/// Applies a function to arguments of a type that it accepts. The result is of their kind, and not yet narrowed.
Scalar evaluate(Function function, DType dtype, Scalar a, Scalar b = {}, Scalar c = {});

}  // namespace ocellus
