// A short straight-line computation on one element of each operand. It is the body of the
// elementwise primitive and the epilogue of a convolution or matrix product.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "graph/function.h"

namespace ocellus {

/// An operand of the program, or the result of an earlier instruction.
struct Register {
  bool isOperand = true;
  uint8_t index = 0;

  static Register operand(size_t index) { return {true, static_cast<uint8_t>(index)}; }
  static Register result(size_t index) { return {false, static_cast<uint8_t>(index)}; }
  bool operator==(const Register&) const = default;
};

struct Instruction {
  Function function;
  /// The type of the result.
  DType dtype;
  std::array<Register, 3> arguments;

  std::span<const Register> used() const { return {arguments.data(), infoOf(function).arity}; }
  std::span<Register> used() { return {arguments.data(), infoOf(function).arity}; }
  bool operator==(const Instruction&) const = default;
};

/// The value of a program is that of its last instruction.
using Program = std::vector<Instruction>;

/// The most instructions, and the most operands, that a program may have.
inline constexpr size_t kMaxProgramSize = 16;

/// Such as "{add($0, $1); tanh(#0)}", where $i is an operand and #i an earlier result.
void appendText(std::string& out, const Program& program);

}  // namespace ocellus
