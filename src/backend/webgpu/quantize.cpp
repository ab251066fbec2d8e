// To and from integers, and between them. Each step rounds as the CPU's does, so the levels are the same.
#include "backend/webgpu/quantize.h"

#include "backend/webgpu/elementwise.h"
#include "backend/webgpu/lines.h"
#include "ops/checks.h"
#include "ops/integer_map.h"

namespace ocellus::webgpu {
namespace {

/// Lane `#` of the scales or the zero points, as `dtype`.
std::string channelNumber(Shader& shader, const Node& node, size_t input, DType dtype) {
  const Call call = shader.graph.call(node);
  const Tensor* numbers = call.inputs[input];
  if (numbers == nullptr) return "0";
  if (numbers->count() == 1 && numbers->hasData()) return uniformOf(shader, numbers->load(0), dtype);
  std::string channel = "0";
  if (numbers->count() > 1) {
    const size_t axis = ops::axisOf(call);
    const Shape& shape = call.shape(0);
    channel = shader.fill(axis + 1 == shape.size() ? "min(column + #, $size - 1)" : "row / $rows % $size",
                          {{"size", shape[axis]}, {"rows", denseStrides(shape)[axis] / shape.back()}});
  }
  return castOf(shader, text(shader.read(node.inputs[input]), "_at(", channel, ")"), numbers->dtype(), dtype);
}

void defineQuantize(Shader& shader, const Node& node, const std::string& name) {
  const Call call = shader.graph.call(node);
  const ops::Levels levels = ops::levelsOf(call);
  const Function rounding =
      call.choice<ops::Ties>("ties") == ops::Ties::ToEven ? Function::RoundHalfEven : Function::RoundHalfAway;
  addExactDivide(shader);
  // Only near a tie does the last digit of the quotient matter.
  shader.add(R"(fn $name_level(x: f32, scale: f32, zero: i32) -> i32 {
  var steps = x / scale;
  if (abs(fract(steps) - 0.5) <= abs(steps) * 1e-6) { steps = exact_divide(x, scale); }
  steps = $rounded;
  if ($isNan || steps + f32(zero) <= f32($lowest)) { return $lowest; }
  return select(i32(steps) + zero, $highest, steps + f32(zero) >= f32($highest));
}
)",
             {{"name", name},
              {"rounded", wgslCall(shader, rounding, std::array{Expression{"steps", DType::Float32}}, DType::Float32)},
              {"isNan", isNanOf("steps")},
              {"lowest", levels.lowest},
              {"highest", levels.highest}});
  defineFour(shader, node, name, "let x = $x_four(row, column); return vec4i(`$name_level(x[#], $scale, $zero)`);",
             {{"name", name},
              {"x", shader.read(node.inputs[0])},
              {"scale", channelNumber(shader, node, 1, DType::Float32)},
              {"zero", channelNumber(shader, node, 2, DType::Int32)}});
}

void defineDequantize(Shader& shader, const Node& node, const std::string& name) {
  defineFour(shader, node, name, "return vec4f($x_four(row, column) - vec4i(`$zero`)) * vec4f(`$scale`);",
             {{"x", shader.read(node.inputs[0])},
              {"scale", channelNumber(shader, node, 1, DType::Float32)},
              {"zero", channelNumber(shader, node, 2, DType::Int32)}});
}

/// The extremes of each segment's extremes are those of the whole.
void lowerChoice(Lowering& lowering, const Node& node) {
  for (ValueId source = node.inputs[0];;) {
    Shader shader(lowering, node);
    const size_t rank = std::max<size_t>(lowering.places[source].type.rank(), 1);
    Lines lines(shader, source, Dims::range(0, rank), true);
    lines.total("least", Function::Minimum, DType::Float32, "x[#]");
    lines.total("largest", Function::Maximum, DType::Float32, "x[#]");
    if (lines.segments() == 1) {
      addExactDivide(shader);
      return lines.finishWithResults(
          "choose_scaling", R"(let low = min(least[0], 0);
let span = max(largest[0], 0) - low;
let scale = select(exact_divide(span, 255), 1, span == 0);
$scale_setAt(0, scale);
$zero_setAt(0, i32(clamp(round(exact_divide(-low, scale)), 0, 255)));)",
          {{"scale", shader.write(node.outputs[0])}, {"zero", shader.write(node.outputs[1])}});
    }
    source = lowering.temporary(DType::Float32, {lines.segments(), 2});
    lines.finishWithResults("choose_scaling", "$y_setFour(row, 0, vec4f(min(least[0], 0), max(largest[0], 0), 0, 0));",
                            {{"y", shader.write(source)}});
  }
}

void defineLookUp(Shader& shader, const Node& node, const std::string& name) {
  defineFour(shader, node, name, "let x = $x_four(row, column); return vec4i(`$table_at(x[#] & 255)`);",
             {{"x", shader.read(node.inputs[0])}, {"table", shader.read(node.inputs[1])}});
}

void defineArithmetic(Shader& shader, const Node& node, const std::string& name) {
  const Call call = shader.graph.call(node);
  const std::string rounded = defineRounded(shader);
  const auto termsOf = [&](size_t input, const char* factor) {
    return shader.fill("vec4f($x(row, column) - $zero) * $factor",
                       {{"x", readBroadcast(shader, node.inputs[input], call.output().shape())},
                        {"zero", call.dims("zeros")[input]},
                        {"factor", call.real(factor)}});
  };
  const std::string number =
      text(rounded, "(a[#])", call.integer("multiplies") != 0 ? " * " : " + ", rounded, "(b[#])");
  defineFour(shader, node, name, "let a = $first; let b = $second; return vec4i(`$result`);",
             {{"first", termsOf(0, "first")},
              {"second", termsOf(1, "second")},
              {"result", byteResultOf(shader, call, number)}});
}

}  // namespace

std::string byteResultOf(Shader& shader, const Call& call, std::string_view number) {
  const auto [levels, zero] = ops::ByteResult::of(call);
  return shader.fill(
      "(i32(clamp(round($number), f32($lowest), f32($highest))) + $zero)",
      {{"number", number}, {"lowest", levels.lowest - zero}, {"highest", levels.highest - zero}, {"zero", zero}});
}

const Kernel kQuantizeKernel{
    .supports = isCallOf<ops::kQuantize>,
    .define = defineQuantize,
    .name = "quantize",
    .cost = costOfLoads<2>,
    .readsOf = readsFirstInput<1>,
};

const Kernel kDequantizeKernel{
    .supports = [](const Call& call) { return call.op == &ops::kDequantize && call.input(0).dtype() != DType::Int64; },
    .define = defineDequantize,
    .name = "dequantize",
    .cost = costOfLoads<1>,
    .readsOf = readsFirstInput<1>,
};

const Kernel kChooseScalingKernel{.supports = isCallOf<ops::kChooseScaling>, .lower = lowerChoice};

const Kernel kLookUpKernel{
    .supports = isCallOf<ops::kLookUp>,
    .define = defineLookUp,
    .name = "look_up",
    .cost = costOfLoads<2>,
    .readsOf = readsFirstInput<1>,
};

const Kernel kIntegerArithmeticKernel{
    .supports = isCallOf<ops::kIntegerArithmetic>,
    .define = defineArithmetic,
    .name = "integer_arithmetic",
    .cost = costOfLoads<2>,
    .readsOf = [](const Call& call, size_t input) { return readsPerElement(call, input); },
};

}  // namespace ocellus::webgpu
