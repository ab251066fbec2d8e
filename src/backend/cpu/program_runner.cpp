#include "backend/cpu/program_runner.h"

#include <utility>

namespace ocellus::cpu {
namespace {

using namespace kernels;

constexpr size_t kBlock = 1024;
/// Each row of a block may need a vector of its own for a broadcast operand.
constexpr size_t kMaxBlockRows = kBlock / 4;
/// The gap keeps the registers of a block from competing for the same cache sets.
constexpr size_t kRegisterFloats = kBlock + 16;
constexpr size_t kBroadcastRegisters = 3;

MapKernel vectorKernel(Function function) {
  switch (function) {
    case Function::Abs: return mapAbs;
    case Function::Negate: return mapNegate;
    case Function::Floor: return mapFloor;
    case Function::RoundHalfEven: return mapRoundHalfEven;
    case Function::RoundHalfAway: return mapRoundHalfAway;
    case Function::Sqrt: return mapSqrt;
    case Function::Rsqrt: return mapRsqrt;
    case Function::Exp: return mapExp;
    case Function::Tanh: return mapTanh;
    case Function::Sigmoid: return mapSigmoid;
    case Function::Erf: return mapErf;
    case Function::Gelu: return mapGelu;
    case Function::GeluTanh: return mapGeluTanh;
    case Function::Silu: return mapSilu;
    case Function::HardSwish: return mapHardSwish;
    case Function::Add: return mapAdd;
    case Function::Subtract: return mapSubtract;
    case Function::Multiply: return mapMultiply;
    case Function::Divide: return mapDivide;
    case Function::Minimum: return mapMinimum;
    case Function::Maximum: return mapMaximum;
    case Function::Prelu: return mapPrelu;
    case Function::Clamp: return mapClamp;
    default: return nullptr;
  }
}

/// If the next instruction is the only reader of this product, and adds to it: what it adds.
std::optional<Register> addendOf(const Program& program, size_t i) {
  if (program[i].function != Function::Multiply || i + 1 == program.size()) return std::nullopt;
  const auto& [function, dtype, arguments] = program[i + 1];
  const Register product = Register::result(i);
  if (function != Function::Add || (arguments[0] == product) == (arguments[1] == product)) return std::nullopt;
  if (isReadFrom(program, i + 2, product)) return std::nullopt;
  return arguments[arguments[0] == product ? 1 : 0];
}

/// Rows that follow each other in every stream are one long row.
void joinRows(Map& job, size_t arity) {
  if (job.outputStride != job.columns) return;
  for (const Stream& stream : std::span(job.arguments, arity)) {
    if (stream.rowStride != (stream.step != 0 ? job.columns : 0)) return;
  }
  job.columns *= std::exchange(job.rows, 1);
}

}  // namespace

bool isReadFrom(const Program& program, size_t first, Register source) {
  return std::ranges::any_of(std::span(program).subspan(first), [&](const Instruction& instruction) {
    return std::ranges::count(instruction.used(), source) != 0;
  });
}

ProgramRunner::ProgramRunner(const Program& program) {
  for (size_t i = 0; i < program.size(); ++i) {
    const auto& [function, dtype, arguments] = program[i];
    if (const std::optional<Register> addend = addendOf(program, i)) {
      instructions_.push_back({mapMultiplyAdd, function, 3, {arguments[0], arguments[1], *addend}, ++i});
    } else {
      instructions_.push_back({vectorKernel(function), function, infoOf(function).arity, arguments, i});
    }
  }
}

size_t ProgramRunner::scratchFloats() const {
  return empty() ? 0 : (kBroadcastRegisters + instructions_.back().result) * kRegisterFloats;
}

void ProgramRunner::run(std::span<const Matrix> operands, Rows output, size_t rows, size_t columns,
                        float* scratch) const {
  const size_t blockRows = std::clamp<size_t>(kBlock / columns, 1, kMaxBlockRows);
  for (size_t row = 0; row < rows; row += blockRows) {
    for (size_t column = 0; column < columns; column += kBlock) {
      runBlock(operands, row, column,
               {{},
                output.at(row, column),
                output.pitch,
                std::min(blockRows, rows - row),
                std::min(kBlock, columns - column)},
               scratch);
    }
  }
}

void ProgramRunner::runBlock(std::span<const Matrix> operands, size_t row, size_t column, Map block,
                             float* scratch) const {
  const auto resultOf = [&](size_t index) { return scratch + (kBroadcastRegisters + index) * kRegisterFloats; };
  for (const Compiled& instruction : instructions_) {
    Map job = block;
    if (&instruction != &instructions_.back()) {
      job.output = resultOf(instruction.result);
      job.outputStride = block.columns;
    }
    for (size_t i = 0; i < instruction.arity; ++i) {
      const Register source = instruction.arguments[i];
      const Matrix matrix =
          source.isOperand ? operands[source.index].at(row, column) : Matrix{resultOf(source.index), block.columns, 1};
      if (matrix.columnStride != 0) {
        job.arguments[i] = {matrix.data, matrix.rowStride, 4};
        continue;
      }
      float* splats = scratch + i * kRegisterFloats;
      splatEach(matrix.data, matrix.rowStride, matrix.rowStride != 0 ? block.rows : 1, splats);
      job.arguments[i] = {splats, matrix.rowStride != 0 ? size_t{4} : 0, 0};
    }
    joinRows(job, instruction.arity);
    if (instruction.kernel != nullptr) {
      instruction.kernel(job);
    } else {
      mapScalar(job, instruction.arity, infoOf(instruction.function).onReals);
    }
  }
}

}  // namespace ocellus::cpu
