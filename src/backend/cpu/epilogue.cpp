#include "backend/cpu/epilogue.h"

#include "ops/elementwise.h"

namespace ocellus::cpu {

Epilogue::Epilogue(const Lowering& lowering, bool kernelAddsResidual) : output(lowering.output()) {
  const Call& call = lowering.call;
  const size_t firstInput = ops::firstEpilogueInput(*call.op);
  finish.bias = lowering.input(2).data;
  operands_.push_back({output.data, output.pitch, 1});
  for (size_t i = firstInput; i < call.inputs.size(); ++i) {
    const Rows rows = lowering.input(i);
    const bool full = call.shape(i) == call.output().shape();
    operands_.push_back({rows.data, full ? rows.pitch : 0, full || call.input(i).count() != 1 ? size_t{1} : 0});
  }

  // Peel an addition and then a clamp off the front of the program, for the kernel.
  const Program& program = call.program("epilogue");
  size_t next = 0;
  Register value = Register::operand(0);
  const auto nextIs = [&](Function function) {
    return next < program.size() && program[next].function == function && !isReadFrom(program, next + 1, value);
  };
  const auto other = [&](Register source) {
    return source.isOperand && source.index != 0 ? call.inputs[firstInput + source.index - 1] : nullptr;
  };
  if (kernelAddsResidual && nextIs(Function::Add)) {
    const auto& arguments = program[next].arguments;
    const Register addend = arguments[arguments[0] == value ? 1 : 0];
    if ((arguments[0] == value || arguments[1] == value) && other(addend) &&
        operands_[addend.index].columnStride != 0) {
      finish.residual = static_cast<const float*>(operands_[addend.index].data);
      finish.residualStride = operands_[addend.index].rowStride;
      value = Register::result(next++);
    }
  }
  if (nextIs(Function::Clamp) && program[next].arguments[0] == value) {
    const Tensor* low = other(program[next].arguments[1]);
    const Tensor* high = other(program[next].arguments[2]);
    if (low && high && low->hasData() && high->hasData() && low->count() == 1 && high->count() == 1) {
      finish.low = *low->floats();
      finish.high = *high->floats();
      value = Register::result(next++);
    }
  }

  Program rest(program.begin() + static_cast<ptrdiff_t>(next), program.end());
  for (Instruction& instruction : rest) {
    for (Register& source : instruction.used()) {
      if (source == value) source = Register::operand(0);
      if (!source.isOperand) source = Register::result(source.index - next);
    }
  }
  rest_ = ProgramRunner(rest);
}

void Epilogue::complete(size_t row, size_t column, size_t rows, size_t columns, float* scratch) const {
  if (rest_.empty()) return;
  std::array<Matrix, kMaxProgramSize> block;
  for (size_t i = 0; i < operands_.size(); ++i) block[i] = operands_[i].at(row, column);
  rest_.run(block, {output.at(row, column), output.pitch}, rows, columns, scratch);
}

}  // namespace ocellus::cpu
