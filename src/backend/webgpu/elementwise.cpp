#include "backend/webgpu/elementwise.h"

#include "backend/webgpu/expressions.h"
#include "backend/webgpu/words.h"
#include "ops/elementwise.h"

namespace ocellus::webgpu {
namespace {

DType typeOf(Register source, const Program& program, std::span<const DType> operands) {
  return source.isOperand ? operands[source.index] : program[source.index].dtype;
}

std::vector<DType> typesOf(const Call& call) {
  std::vector<DType> types;
  types.reserve(call.inputs.size());
  for (const Tensor* input : call.inputs) types.push_back(input->dtype());
  return types;
}

/// An expression in `row` for the operand's own row.
std::string broadcastRow(Shader& shader, const Shape& operand, const Shape& shape) {
  if (operand.size() < 2) return "0";
  const Shape rows = operand.slice(0, operand.size() - 1);
  return offsetOf(shader, "row", shape.slice(0, shape.size() - 1),
                  broadcastStrides(rows, denseStrides(rows), shape.size() - 1));
}

/// Statements that give the program's result for four lanes. `first`, if any, is operand 0.
std::string onFour(Shader& shader, const Program& program, std::string_view first, std::span<const ValueId> operands,
                   const Shape& shape) {
  std::vector<DType> types;
  std::string code;
  if (!first.empty()) {
    types.push_back(DType::Float32);
    code = text("let x0 = ", first, ";\n");
  }
  for (const ValueId operand : operands) {
    code += text("let x", types.size(), " = ", readBroadcast(shader, operand, shape), "(row, column);\n");
    types.push_back(shader.graph.tensor(operand).dtype());
  }
  const std::string function = defineProgram(shader, program, types);
  std::string lanes;
  for (size_t lane = 0; lane < 4; ++lane) {
    std::string arguments;
    for (size_t i = 0; i < types.size(); ++i) appendItem(arguments, text("x", i, "[", lane, "]"));
    appendItem(lanes, text(function, "(", arguments, ")"));
  }
  return code + text("return ", wgslTypeOfFour(program.back().dtype), "(", lanes, ");\n");
}

void define(Shader& shader, const Node& node, const std::string& name) {
  const Call call = shader.graph.call(node);
  const std::string body = onFour(shader, call.program("program"), "", node.inputs, call.output().shape());
  shader.add("fn $name_four(row: i32, column: i32) -> $Four {\n$body}\n",
             {{"name", name}, {"Four", wgslTypeOfFour(call.output().dtype())}, {"body", body}});
}

double readsOf(const Call& call, size_t input) {
  const double reads = static_cast<double>(call.output().count()) / static_cast<double>(call.input(input).count());
  // A single column is read once for each four of the output's.
  return densePitch(call.shape(input)) == 1 ? std::max(reads / 4, 1.0) : reads;
}

}  // namespace

std::string readBroadcast(Shader& shader, ValueId value, const Shape& shape) {
  const Tensor& operand = shader.graph.tensor(value);
  const std::string_view four = wgslTypeOfFour(operand.dtype());
  std::string body;
  if (operand.hasData() && operand.count() == 1 && operand.dtype() == DType::Float32) {
    body = shader.fill("return vec4f($number);", {{"number", operand.real(0)}});
  } else {
    const bool spreads = densePitch(operand.shape()) != densePitch(shape);
    const std::string reader = shader.read(value);
    const std::string row = broadcastRow(shader, operand.shape(), shape);
    body = spreads ? text("let x = ", reader, "_four(", row, ", 0)[0]; return ", four, "(x, x, x, x);")
                   : text("return ", reader, "_four(", row, ", column);");
  }
  std::string name = shader.newName();
  shader.add("fn $name(row: i32, column: i32) -> $Four { $body }\n", {{"name", name}, {"Four", four}, {"body", body}});
  return name;
}

bool hasWgsl(const Program& program, std::span<const DType> operands) {
  return std::ranges::all_of(program, [&](const Instruction& instruction) {
    return hasWgsl(instruction, typeOf(instruction.used().back(), program, operands));
  });
}

std::string defineProgram(Shader& shader, const Program& program, std::span<const DType> operands) {
  std::string parameters;
  for (size_t i = 0; i < operands.size(); ++i) appendItem(parameters, text("x", i, ": ", wgslType(operands[i])));
  std::string body;
  for (size_t i = 0; i < program.size(); ++i) {
    std::vector<Expression> arguments;
    for (const Register source : program[i].used()) {
      arguments.push_back({text(source.isOperand ? "x" : "r", source.index), typeOf(source, program, operands)});
    }
    body += text("  let r", i, " = ", wgslCall(shader, program[i].function, arguments, program[i].dtype), ";\n");
  }
  std::string name = shader.newName();
  shader.add(text("fn ", name, "(", parameters, ") -> ", wgslType(program.back().dtype), " {\n", body, "  return r",
                  program.size() - 1, ";\n}\n"));
  return name;
}

std::string defineEpilogue(Shader& shader, const Node& anchor, bool addsBias) {
  const Call call = shader.graph.call(anchor);
  const Program& program = call.program("epilogue");
  const ValueId bias = addsBias ? anchor.inputs[2] : kNone;
  const std::string sums = bias == kNone ? "sums" : text("sums + ", shader.read(bias), "_four(0, column)");
  const auto operands = std::span(anchor.inputs).subspan(ops::firstEpilogueInput(*anchor.op));
  const std::string body =
      program.empty() ? text("return ", sums, ";\n") : onFour(shader, program, sums, operands, call.output().shape());
  std::string name = shader.newName();
  shader.add("fn $name(sums: vec4f, row: i32, column: i32) -> vec4f {\n$body}\n", {{"name", name}, {"body", body}});
  return name;
}

double epilogueReadsOf(const Call& call, size_t input) {
  return input >= ops::firstEpilogueInput(*call.op) ? readsOf(call, input) : 0;
}

const Kernel kElementwiseKernel{
    .supports =
        [](const Call& call) {
          return call.op == &ops::kElementwise && hasWgsl(call.program("program"), typesOf(call));
        },
    .define = define,
    .name = "elementwise",
    .cost = [](const Call& call) { return static_cast<double>(call.inputs.size()); },
    .readsOf = readsOf,
};

}  // namespace ocellus::webgpu
