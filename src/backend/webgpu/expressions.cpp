#include "backend/webgpu/expressions.h"

#include <algorithm>

#include "backend/webgpu/words.h"

namespace ocellus::webgpu {

std::string withLanes(Shader& shader, std::string_view code, Parameters parameters) {
  std::string result = shader.fill(code, parameters);
  for (size_t open = 0; (open = result.find('`', open)) != std::string::npos;) {
    const size_t length = result.find('`', open + 1) - open - 1;
    std::string lanes;
    for (const char lane : {'0', '1', '2', '3'}) {
      std::string piece = result.substr(open + 1, length);
      std::ranges::replace(piece, '#', lane);
      appendItem(lanes, piece);
    }
    result.replace(open, length + 2, lanes);
  }
  return result;
}

void defineFour(Shader& shader, const Node& node, const std::string& name, std::string_view body,
                Parameters parameters) {
  const std::string_view four = wgslTypeOfFour(shader.graph.tensor(node.output()).dtype());
  shader.add(
      text("fn ", name, "_four(row: i32, column: i32) -> ", four, " {", withLanes(shader, body, parameters), "\n}\n"));
}

std::string offsetOf(Shader& shader, std::string_view ordinal, Shape extent, Dims strides) {
  mergeAxes(extent, {&strides, 1}, 1);
  const Dims steps = denseStrides(extent);
  std::string sum;
  for (size_t axis = 0; axis < extent.size(); ++axis) {
    if (strides[axis] == 0) continue;
    const std::string term = text(ordinal, axis + 1 == extent.size() ? "" : " / $step", axis == 0 ? "" : " % $size",
                                  strides[axis] == 1 ? "" : " * $stride");
    appendItem(sum, shader.fill(term, {{"step", steps[axis]}, {"size", extent[axis]}, {"stride", strides[axis]}}),
               " + ");
  }
  return sum.empty() ? "0" : sum;
}

std::string uniformOf(Shader& shader, Scalar number, DType dtype) {
  if (dtype == DType::Float32) return shader.fill("$number", {{"number", number.real}});
  return shader.fill(dtype == DType::Int64 ? "bitcast<vec2u>(vec2i($low, $high))" : "$low",
                     {{"low", number.integer}, {"high", number.integer >> 32}});
}

std::string castOf(Shader& shader, std::string code, DType from, DType to) {
  return wgslCall(shader, Function::Cast, std::array{Expression{std::move(code), from}}, to);
}

std::string combined(Shader& shader, Function function, std::string first, std::string second, DType dtype) {
  return wgslCall(shader, function,
                  std::array{Expression{std::move(first), dtype}, Expression{std::move(second), dtype}}, dtype);
}

std::string isNanOf(std::string_view real) { return text("((bitcast<u32>(", real, ") << 1) > 0xff000000)"); }

std::string readElements(Shader& shader, ValueId value) {
  const std::string reader = shader.read(value);
  if (!shader.lowering.inlined[value]) return reader + "_at";
  std::string name = shader.newName();
  shader.add(R"(fn $name(index: i32) -> $One {
  let column = index % $columns;
  return $x_four(index / $columns, column & ~3)[column & 3];
}
)",
             {{"name", name},
              {"x", reader},
              {"One", wgslType(shader.graph.tensor(value).dtype())},
              {"columns", densePitch(shader.graph.shape(value))}});
  return name;
}

std::string readIndices(Shader& shader, ValueId value) {
  const DType dtype = shader.graph.tensor(value).dtype();
  const bool isWord = wordType(dtype) == DType::Int32;
  std::string name = shader.newName();
  shader.add(
      "fn $name(index: i32) -> i32 { let x = $x; return clamp($word, -0x40000000, 0x40000000); }\n",
      {{"name", name},
       {"x", castOf(shader, readElements(shader, value) + "(index)", dtype, isWord ? dtype : DType::Int64)},
       {"word", isWord ? "x" : "select((i32(x.y) >> 31) ^ 0x7fffffff, i32(x.x), i32(x.y) == (i32(x.x) >> 31))"}});
  return name;
}

void addExactDivide(Shader& shader) {
  // The remainder of the estimate is small, so arithmetic that wraps finds it exactly.
  shader.addOnce(R"(fn exact_divide(a: f32, b: f32) -> f32 {
  let near = a / b;
  if (!(abs(near) > 0x1p-100 && abs(near) < 0x1p100)) { return near; }
  let top = frexp(abs(a));
  let bottom = frexp(abs(b));
  let shift = 24 - i32(top.fract >= bottom.fract);
  let divisor = i32(bottom.fract * 0x1p24);
  let estimate = i32(ldexp(top.fract / bottom.fract, shift));
  let rest = (i32(top.fract * 0x1p24) << u32(shift)) - estimate * divisor;
  let digits = estimate + (2 * rest + 33 * divisor) / (2 * divisor) - 16;
  return sign(near) * ldexp(f32(digits), top.exp - bottom.exp - shift);
}
)");
}

std::string defineRounded(Shader& shader) {
  std::string name = shader.newName();
  shader.add("fn $name(x: f32) -> f32 { return bitcast<f32>(bitcast<i32>(x) ^ $zero); }\n",
             {{"name", name}, {"zero", 0}});
  return name;
}

double readsPerElement(const Call& call, size_t input, double readsPerOutput) {
  return readsPerOutput * static_cast<double>(call.output().count()) / static_cast<double>(call.input(input).count());
}

}  // namespace ocellus::webgpu
