// Resizes the height and width of [batch, height, width, channels], with the CPU's taps.
#include "ops/resize.h"

#include "backend/webgpu/expressions.h"

namespace ocellus::webgpu {
namespace {

double tapsOf(const Call& call) {
  return static_cast<double>(ops::resizeTaps(call, 1).count * ops::resizeTaps(call, 2).count);
}

bool supports(const Call& call) {
  return call.op == &ops::kResize && ops::resizesPixelsOnly(call) &&
         (isFloat(call.output().dtype()) || elementSize(call.output().dtype()) == 1 || tapsOf(call) == 1);
}

void define(Shader& shader, const Node& node, const std::string& name) {
  const Call call = shader.graph.call(node);
  const ops::ResizeTaps down = ops::resizeTaps(call, 1);
  const ops::ResizeTaps across = ops::resizeTaps(call, 2);
  const auto positionsOf = [&](const ops::ResizeTaps& taps) {
    return shader.table(std::span(reinterpret_cast<const int32_t*>(taps.positions.data()), taps.positions.size()));
  };
  // The loops of the usual filters unroll; those of widened ones change with the sizes.
  const auto countOf = [&](const ops::ResizeTaps& taps) {
    return taps.count <= 4 ? text(taps.count) : shader.fill("$count", {{"count", taps.count}});
  };
  const bool blends = down.count * across.count > 1;
  const auto [lowest, highest] = ops::limitsOf(call.output().dtype());
  defineFour(shader, node, name,
             text(R"(
  let across = row % $width * $columnTaps;
  let down = row / $width % $height * $rowTaps;
  let top = row / $width / $height * $inputHeight;
)",
                  !blends ? "return $x_four((top + $rows(down)) * $inputWidth + $columns(across), column);"
                          : text(R"(  var sum = vec4f();
  for (var i = 0; i < $rowTaps; i++) {
    let start = (top + $rows(down + i)) * $inputWidth;
    var line = vec4f();
    for (var j = 0; j < $columnTaps; j++) {
      line += $columnWeights(across + j) * vec4f($x_four(start + $columns(across + j), column));
    }
    sum += $rowWeights(down + i) * line;
  }
  return )",
                                 isFloat(call.output().dtype())
                                     ? "sum;"
                                     : "vec4i(clamp(round(sum), vec4f($lowest), vec4f($highest)));")),
             {{"width", call.output().shape()[2]},
              {"height", call.output().shape()[1]},
              {"inputHeight", call.shape(0)[1]},
              {"inputWidth", call.shape(0)[2]},
              {"rowTaps", countOf(down)},
              {"columnTaps", countOf(across)},
              {"rows", positionsOf(down)},
              {"columns", positionsOf(across)},
              {"rowWeights", blends ? shader.table(down.weights) : ""},
              {"columnWeights", blends ? shader.table(across.weights) : ""},
              {"lowest", lowest},
              {"highest", highest},
              {"x", shader.read(node.inputs[0])}});
}

}  // namespace

const Kernel kResizeKernel{
    .supports = supports,
    .define = define,
    .name = "resize",
    .cost = tapsOf,
    .readsOf = [](const Call& call, size_t input) { return input == 0 ? readsPerElement(call, 0, tapsOf(call)) : 0; },
};

}  // namespace ocellus::webgpu
