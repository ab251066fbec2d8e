#include "ops/elementwise.h"

#include <algorithm>
#include <limits>

#include "base/error.h"

namespace ocellus::ops {
namespace {

using Operands = std::span<const Tensor* const>;

DType typeOf(Register source, const Program& program, Operands operands) {
  return source.isOperand ? operands[source.index]->dtype() : program[source.index].dtype;
}

void checkTypes(const Instruction& instruction, const Program& program, Operands operands) {
  const FunctionInfo& info = infoOf(instruction.function);
  const DType type = typeOf(instruction.used().back(), program, operands);
  for (const Register argument : instruction.used().subspan(instruction.function == Function::Select ? 1 : 0)) {
    const DType other = typeOf(argument, program, operands);
    require(other == type, info.name, " has operands of different types: ", other, " and ", type);
  }
  if (!info.accepts(type)) unsupported(type, " tensors");
}

void infer(Call& call) {
  const Program& program = call.program("program");
  for (const Instruction& instruction : program) checkTypes(instruction, program, call.inputs);
  Shape shape;
  for (const Tensor* operand : call.inputs) shape = broadcastShapes(shape, operand->shape());
  call.outputs.emplace_back(program.back().dtype, shape);
}

void runProgram(const Program& program, Operands operands, const Tensor& output) {
  std::vector<Dims> strides;
  for (const Tensor* operand : operands) {
    strides.push_back(broadcastStrides(operand->shape(), denseStrides(operand->shape()), output.rank()));
  }
  forEachIndex(output.shape(), [&](const Index& index, size_t ordinal) {
    std::array<Scalar, kMaxProgramSize> results;
    for (size_t i = 0; i < program.size(); ++i) {
      std::array<Scalar, 3> in;
      DType type = DType::Float32;
      size_t count = 0;
      for (const Register source : program[i].used()) {
        Scalar value = source.isOperand ? operands[source.index]->load(index.offset(strides[source.index]))
                                        : results[source.index];
        type = typeOf(source, program, operands);
        // The condition of a select may be of the other kind than its choices.
        if (program[i].function == Function::Select && count == 0) {
          const bool holds = isFloat(type) ? value.real != 0 : value.integer != 0;
          value = {holds ? 1.0 : 0.0, holds ? 1 : 0};
        }
        in[count++] = value;
      }
      results[i] = convertScalar(evaluate(program[i].function, type, in[0], in[1], in[2]), type, program[i].dtype);
    }
    output.store(ordinal, results[program.size() - 1]);
  });
}

ValueId emitOne(Builder& b, Function function, DType dtype, Values arguments) {
  require(arguments.size() == infoOf(function).arity, "wrong number of inputs");
  const Instruction instruction{function, dtype, {Register::operand(0), Register::operand(1), Register::operand(2)}};
  return b.emit(kElementwise, std::move(arguments), {Program{instruction}});
}

}  // namespace

const Operator kElementwise{
    .signature = "elementwise(Tensor[] operands, *, Program program) -> Tensor",
    .infer = infer,
    .evaluate = [](const Call& call) { runProgram(call.program("program"), call.inputs, call.output()); },
};

ValueId apply(Builder& b, Function function, Values arguments) {
  const DType dtype =
      infoOf(function).isPredicate ? DType::Bool : b.dtype(arguments.empty() ? kNone : arguments.back());
  return emitOne(b, function, dtype, std::move(arguments));
}

ValueId applyTo(Builder& b, Function function, ValueId x) { return apply(b, function, Values{x}); }

ValueId applyTo(Builder& b, Function function, ValueId x, ValueId y) { return apply(b, function, Values{x, y}); }

ValueId applyTo(Builder& b, Function function, ValueId x, ValueId y, ValueId z) {
  return apply(b, function, Values{x, y, z});
}

ValueId cast(Builder& b, ValueId x, DType dtype) {
  return b.dtype(x) == dtype ? x : emitOne(b, Function::Cast, dtype, {x});
}

ValueId applyScalar(Builder& b, Function function, ValueId x, double number) {
  return apply(b, function, {x, b.scalar(number, b.dtype(x))});
}

ValueId clamp(Builder& b, ValueId x, double low, double high) {
  return apply(b, Function::Clamp, {x, b.scalar(low, b.dtype(x)), b.scalar(high, b.dtype(x))});
}

ValueId relu(Builder& b, ValueId x) {
  if (!isFloat(b.dtype(x))) return applyScalar(b, Function::Maximum, x, 0);
  return clamp(b, x, 0, std::numeric_limits<double>::infinity());
}

std::optional<Function> soleFunction(const Node* node) {
  if (node == nullptr || node->op != &kElementwise) return std::nullopt;
  const auto& program = std::get<Program>(node->attributes[0]);
  if (program.size() != 1) return std::nullopt;
  size_t position = 0;
  for (const Register argument : program[0].used()) {
    if (argument != Register::operand(position++)) return std::nullopt;
  }
  return program[0].function;
}

bool isAllFloat32(const Call& call) {
  return std::ranges::all_of(call.inputs, [](const Tensor* operand) { return operand->dtype() == DType::Float32; }) &&
         std::ranges::all_of(call.program("program"),
                             [](const Instruction& step) { return step.dtype == DType::Float32; });
}

bool isAnchor(const Node* node) {
  return node != nullptr && node->op != nullptr && node->op->findAttribute("epilogue").has_value();
}

size_t firstEpilogueInput(const Operator& anchor) { return anchor.argumentOfInput(SIZE_MAX); }

void evaluateEpilogue(const Call& call) {
  const Program& epilogue = call.program("epilogue");
  if (epilogue.empty()) return;
  std::vector<const Tensor*> operands{&call.output()};
  for (size_t i = firstEpilogueInput(*call.op); i < call.inputs.size(); ++i) operands.push_back(call.inputs[i]);
  runProgram(epilogue, operands, call.output());
}

}  // namespace ocellus::ops
