#include "backend/cpu/program_runner.h"

#include <utility>

namespace ocellus::cpu {
namespace {

using namespace kernels;

constexpr size_t kBlock = 1024;
/// Each row of a block may need a vector of its own for a broadcast operand.
constexpr size_t kMaxBlockRows = kBlock / 4;
/// The gap keeps the registers of a block from competing for the same cache sets.
constexpr size_t kGapFloats = 16;
constexpr size_t kBroadcastRegisters = 3;
constexpr double kScalarCycles = 20;

/// Rows that follow each other in every stream are one long row.
void joinRows(Map& job, size_t arity) {
  if (job.outputStride != job.columns) return;
  for (const Stream& stream : std::span(job.arguments, arity)) {
    if (stream.rowStride != (stream.step != 0 ? job.columns : 0)) return;
  }
  job.columns *= std::exchange(job.rows, 1);
}

}  // namespace

ProgramRunner::ProgramRunner(const Program& program, std::span<const DType> operandTypes)
    : steps_(stepsOf(program, operandTypes)) {
  for (const MapStep& step : steps_) {
    const size_t widest = std::max({elementSize(step.argumentType), elementSize(step.resultType), sizeof(float)});
    registerFloats_ = std::max(registerFloats_, kBlock * widest / sizeof(float) + kGapFloats);
    registerCount_ = std::max(registerCount_, kBroadcastRegisters + step.result + 1);
  }
}

double ProgramRunner::cyclesPerElement() const {
  double cycles = 0;
  for (const MapStep& step : steps_) cycles += step.kernel != nullptr ? 1 : kScalarCycles;
  return cycles;
}

void ProgramRunner::run(std::span<const Matrix> operands, Output output, size_t rows, size_t columns,
                        float* scratch) const {
  const size_t blockRows = std::clamp<size_t>(kBlock / columns, 1, kMaxBlockRows);
  const size_t size = elementSize(steps_.back().resultType);
  for (size_t row = 0; row < rows; row += blockRows) {
    for (size_t column = 0; column < columns; column += kBlock) {
      runBlock(operands, row, column,
               {{},
                static_cast<uint8_t*>(output.data) + (row * output.pitch + column) * size,
                output.pitch,
                std::min(blockRows, rows - row),
                std::min(kBlock, columns - column)},
               scratch);
    }
  }
}

void ProgramRunner::runBlock(std::span<const Matrix> operands, size_t row, size_t column, const Map& block,
                             float* scratch) const {
  const auto resultOf = [&](size_t index) { return scratch + (kBroadcastRegisters + index) * registerFloats_; };
  for (const MapStep& step : steps_) {
    Map job = block;
    if (&step != &steps_.back()) {
      job.output = resultOf(step.result);
      job.outputStride = block.columns;
    }
    for (size_t i = 0; i < step.arity; ++i) {
      const Register source = step.arguments[i];
      const Matrix matrix =
          source.isOperand ? operands[source.index].at(row, column) : Matrix{resultOf(source.index), block.columns, 1};
      if (matrix.columnStride != 0) {
        job.arguments[i] = {matrix.data, matrix.rowStride, 4};
        continue;
      }
      float* splats = scratch + i * registerFloats_;
      splatEach(matrix.data, matrix.elementSize, matrix.rowStride, matrix.rowStride != 0 ? block.rows : 1, splats);
      job.arguments[i] = {splats, matrix.rowStride != 0 ? size_t{4} : 0, 0};
    }
    joinRows(job, step.arity);
    step.run(job);
  }
}

}  // namespace ocellus::cpu
