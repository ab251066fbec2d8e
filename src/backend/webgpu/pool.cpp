// Pools of floats and of bytes, and sums of overlapping windows. A window that is the whole image is a reduction.
#include "ops/pool.h"

#include <algorithm>
#include <limits>

#include "backend/webgpu/lines.h"
#include "backend/webgpu/quantize.h"
#include "backend/webgpu/words.h"
#include "ops/checks.h"
#include "ops/integer_map.h"
#include "ops/patches.h"

namespace ocellus::webgpu {
namespace {

using ops::PoolKind;

bool isPool(const Call& call) { return call.op == &ops::kPool || call.op == &ops::kIntegerPool; }

PoolKind kindOf(const Call& call) { return call.choice<PoolKind>("kind"); }

int64_t inputZeroOf(const Call& call) { return call.op == &ops::kIntegerPool ? call.integer("input_zero") : 0; }

/// One element of the output, from the f32 total of its window.
std::string resultOf(Shader& shader, const Call& call, const std::string& total, std::string_view divisor) {
  const bool averages = kindOf(call) != PoolKind::Max;
  if (call.op == &ops::kPool) return averages ? text(total, " / f32(", divisor, ")") : total;
  if (averages) addExactDivide(shader);
  const std::string pooled = averages ? text("exact_divide(", total, ", f32(", divisor, "))") : total;
  return byteResultOf(shader, call,
                      shader.fill("$pooled * $scale", {{"pooled", pooled}, {"scale", call.real("scale")}}));
}

/// Gives the name of a table with the first tap, the number of taps and the divisor of each window.
std::string windowTable(Shader& shader, const ops::WindowAxis& axis, PoolKind kind) {
  std::vector<int32_t> table;
  for (int64_t window = 0; window < axis.output; ++window) {
    const ops::PoolTaps taps(axis, window, kind);
    for (const int64_t number : {taps.first, taps.count, taps.divisor}) table.push_back(static_cast<int32_t>(number));
  }
  return shader.table(table);
}

void define(Shader& shader, const Node& node, const std::string& name) {
  const Call call = shader.graph.call(node);
  const ops::WindowAxes axes = ops::poolWindow(call);
  const bool isMax = kindOf(call) == PoolKind::Max;
  const std::string down = windowTable(shader, axes[0], kindOf(call));
  const std::string across = windowTable(shader, axes[1], kindOf(call));
  std::string start;
  std::string step = isMax ? "total = select(total, x, x > total);" : "total += x;";
  std::string result;
  if (call.op == &ops::kLabelOfMax) {
    start = "var winner = vec4i(-1);";
    step = "winner = select(winner, vec4i(pixel), (x > total) | ((x == total) & (winner < vec4i())));" + step;
    result = shader.fill("select($One(), $labels_one(max(winner[#], 0), min(column + #, $last)), winner[#] >= 0)",
                         {{"One", wgslType(call.output().dtype())},
                          {"labels", shader.read(node.inputs[1])},
                          {"last", call.shape(1)[3] - 1}});
  } else {
    result = resultOf(shader, call, "total[#]", text(down, "(down + 2) * ", across, "(across + 2)"));
  }
  defineFour(shader, node, name, R"(
  let across = row % $width * 3;
  let down = row / $width % $height * 3;
  let corner = (row / $width / $height * $inputHeight + $down(down)) * $inputWidth + $across(across);
  var total = vec4f($identity);$start
  for (var i = 0; i < $down(down + 1); i++) {
    for (var j = 0; j < $across(across + 1); j++) {
      let pixel = corner + i * $rowStep + j * $columnStep;
      let x = vec4f($x_four(pixel, column)) - $zero;
      $step
    }
  }
  return $Four(`$result`);)",
             {{"width", axes[1].output},
              {"height", axes[0].output},
              {"inputHeight", axes[0].input},
              {"inputWidth", axes[1].input},
              {"down", down},
              {"across", across},
              {"identity", isMax ? -std::numeric_limits<double>::infinity() : 0},
              {"start", start},
              {"rowStep", axes[0].dilation * axes[1].input},
              {"columnStep", axes[1].dilation},
              {"x", shader.read(node.inputs[0])},
              {"zero", static_cast<double>(inputZeroOf(call))},
              {"step", step},
              {"Four", wgslTypeOfFour(call.output().dtype())},
              {"result", result}});
}

double tapsOf(const Call& call) { return static_cast<double>(elementCount(call.dims("kernel"))); }

bool isGlobalPool(const Call& call) {
  return isPool(call) && std::ranges::all_of(ops::poolWindow(call), [](const ops::WindowAxis& axis) {
           return axis.output == 1 && axis.insideTaps(0).count == axis.input;
         });
}

void lowerGlobal(Lowering& lowering, const Node& node) {
  const Call call = lowering.graph.call(node);
  const bool isMax = kindOf(call) == PoolKind::Max;
  int64_t divisor = 1;
  int64_t zeros = inputZeroOf(call);
  for (const ops::WindowAxis& axis : ops::poolWindow(call)) {
    divisor *= ops::PoolTaps(axis, 0, kindOf(call)).divisor;
    zeros *= isMax ? 1 : axis.input;
  }
  const DType working = wordType(call.input(0).dtype());
  reduceLines(lowering, node, {1, 2}, isMax ? Function::Maximum : Function::Add, working, [&](Shader& shader) {
    return resultOf(shader, call,
                    shader.fill(isFloat(working) ? "total[#]" : "f32(total[#] - $zeros)", {{"zeros", zeros}}),
                    shader.fill("$divisor", {{"divisor", divisor}}));
  });
}

void defineFold(Shader& shader, const Node& node, const std::string& name) {
  const Call call = shader.graph.call(node);
  const size_t axis = ops::axisOf(call);
  const int64_t size = call.output().shape()[axis];
  shader.add(R"(fn $name_sum(index: i32) -> f32 {
  let position = index / $inner % $size;
  let first = index / $inner / $size * $windows;
  var sum = 0.0;
  let earliest = max(position - ($kernel - 1) * $dilation + $stride - 1, 0) / $stride;
  for (var window = earliest; window < min(position / $stride + 1, $windows); window++) {
    let distance = position - window * $stride;
    if (distance % $dilation == 0) { sum += $x_at(((first + window) * $kernel + distance / $dilation) * $inner + index % $inner); }
  }
  return sum;
}
)",
             {{"name", name},
              {"inner", denseStrides(call.output().shape())[axis]},
              {"size", size},
              {"windows", call.shape(0)[axis]},
              {"kernel", call.shape(0)[axis + 1]},
              // These two can be longer than the axis only where they have no effect.
              {"dilation", std::min(call.integer("dilation"), size)},
              {"stride", std::min(call.integer("stride"), size)},
              {"x", shader.read(node.inputs[0])}});
  defineFour(shader, node, name, "return vec4f(`$name_sum(row * $columns + min(column + #, $columns - 1))`);",
             {{"name", name}, {"columns", densePitch(call.output().shape())}});
}

}  // namespace

const Kernel kFoldKernel{
    .supports = isCallOf<ops::kFold>,
    .define = defineFold,
    .name = "fold",
    .cost = [](const Call& call) { return 1 / readsPerElement(call, 0); },
};

const Kernel kGlobalPoolKernel{
    .supports = isGlobalPool,
    .lower = lowerGlobal,
    .readsOf = readsFirstInput<1>,
};

const Kernel kPoolKernel{
    .supports = [](const Call& call) { return isPool(call) || call.op == &ops::kLabelOfMax; },
    .define = define,
    .name = "pool",
    .cost = tapsOf,
    .readsOf = [](const Call& call, size_t input) { return input == 0 ? readsPerElement(call, 0, tapsOf(call)) : 0; },
};

}  // namespace ocellus::webgpu
