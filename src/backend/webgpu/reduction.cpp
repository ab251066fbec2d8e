// Reductions, and the operators that scale each line by its own totals.
#include "ops/reduction.h"

#include "backend/webgpu/lines.h"
#include "backend/webgpu/words.h"
#include "ops/checks.h"
#include "ops/layer_norm.h"

namespace ocellus::webgpu {
namespace {

using enum Function;
using ops::Reduction;

Dims singleAxisOf(const Call& call) { return {static_cast<int64_t>(ops::axisOf(call))}; }

void lowerReduce(Lowering& lowering, const Node& node) {
  const Call call = lowering.graph.call(node);
  const auto kind = call.choice<Reduction>("kind");
  const DType dtype = call.output().dtype();
  // A sum may wrap, but not the one behind a mean.
  const DType working = kind == Reduction::Mean && !isFloat(dtype) ? DType::Int64 : wordType(dtype);
  const auto count = static_cast<int64_t>(call.input(0).count() / call.output().count());
  reduceLines(lowering, node, ops::axesOf(call), ops::functionOf(kind), working, [&](Shader& shader) {
    std::string total = "total[#]";
    if (kind == Reduction::Mean) {
      total = combined(shader, Divide, total, uniformOf(shader, {static_cast<double>(count), count}, working), working);
    }
    return castOf(shader, total, working, dtype);
  });
}

/// Finds the best value, and then the best position that has it. As on the CPU, NaN wins only in the first place.
void lowerArgReduce(Lowering& lowering, const Node& node) {
  const Call call = lowering.graph.call(node);
  const DType dtype = wordType(call.input(0).dtype());
  Shader shader(lowering, node);
  Lines lines(shader, node.inputs[0], singleAxisOf(call));
  lines.total("best", ops::functionOf(call.choice<Reduction>("kind")), dtype, "x[#]");
  lines.total("rank", Minimum, DType::Int32,
              shader.fill("select(select(0x40000000, $position * $sign, all(x[#] == best[#])), "
                          "select(0x40000000, -0x40000000, $position == 0), $isNan)",
                          {{"position", lines.position()},
                           {"sign", call.integer("last") != 0 ? -1 : 1},
                           {"isNan", isFloat(dtype) ? isNanOf("x[#]") : "false"}}));
  lines.finishWithResults("arg_reduce", "$y_setFour(row, column, array(`vec2u(u32(abs(rank[#]) & 0x3fffffff), 0)`));",
                          {{"y", shader.write(node.output())}});
}

void lowerSoftmax(Lowering& lowering, const Node& node) {
  Shader shader(lowering, node);
  Lines lines(shader, node.inputs[0], singleAxisOf(lowering.graph.call(node)));
  lines.total("peak", Maximum, DType::Float32, "x[#]");
  lines.total("sum", Add, DType::Float32, "exp(x[#] - peak[#])");
  lines.finishForEach("softmax", "$y_setFour(row, column, exp(x - peak) / sum);", {{"y", shader.write(node.output())}});
}

/// The variance is that of the centred values: a difference of large squares would cancel.
void lowerLayerNorm(Lowering& lowering, const Node& node) {
  const Call call = lowering.graph.call(node);
  const Dims axes = Dims::range(ops::axisOf(call), call.input(0).rank());
  const double share = 1 / static_cast<double>(elementCount(call.shape(0).permuted(axes)));
  Shader shader(lowering, node);
  Lines lines(shader, node.inputs[0], axes);
  std::string centred = "x[#]";
  if (call.integer("centre") != 0) {
    lines.total("sum", Add, DType::Float32, centred);
    centred = shader.fill("(x[#] - sum[#] * $share)", {{"share", share}});
  }
  lines.total("squares", Add, DType::Float32, text(centred, " * ", centred));
  const auto applied = [&](size_t input, std::string_view sign) {
    return call.inputs[input] ? text(sign, shader.read(node.inputs[input]), "_four(inner, column)") : "";
  };
  lines.finishForEach(
      "layer_norm",
      "$y_setFour(row, column, vec4f(`$centred`) * inverseSqrt(squares[0] * $share + $epsilon)$scale$shift);",
      {{"y", shader.write(node.output())},
       {"centred", centred},
       {"share", share},
       {"epsilon", call.real("epsilon")},
       {"scale", applied(1, " * ")},
       {"shift", applied(2, " + ")}});
}

/// Each thread totals a piece of a line, and then runs through it again from the total of the earlier pieces.
void lowerCumulate(Lowering& lowering, const Node& node) {
  constexpr size_t kThreads = 64;
  constexpr size_t kEnoughLines = 4096;
  constexpr size_t kShortLine = 32;
  const Call call = lowering.graph.call(node);
  const size_t axis = ops::axisOf(call);
  const AxisSplit split(call.shape(0), axis, axis + 1);
  const size_t lines = split.outer * split.inner;
  const size_t parts = lines >= kEnoughLines || split.size <= kShortLine ? 1 : kThreads;
  const DType dtype = call.output().dtype();
  const auto function = call.choice<Function>("function");
  const bool reverse = call.integer("reverse") != 0;
  const auto inner = static_cast<int64_t>(split.inner);
  Shader shader(lowering, node);
  shader.add(text("var<workgroup> pieces: array<", wgslType(dtype), ", ", kThreads, ">;\n"));
  shader.finish("cumulate", static_cast<int64_t>((lines * parts + kThreads - 1) / kThreads), kThreads, R"(
let line = thread / $parts;
let part = thread % $parts;
let start = line / $inner * $size * $inner + line % $inner + $start;
let end = select(0, min((part + 1) * $length, $size), line < $lines);
var total = $identity;
if ($parts > 1) {
  for (var i = part * $length; i < end; i++) { let x = $x(start + i * $step); total = $next; }
  pieces[local] = total;
  workgroupBarrier();
  total = $identity;
  for (var i = 0; i < part; i++) { let x = pieces[i]; total = $next; }
}
for (var i = part * $length; i < end; i++) {
  let x = $x(start + i * $step);
  let next = $next;
  $y_setAt(start + i * $step, $result);
  total = next;
})",
                {{"parts", parts},
                 {"inner", inner},
                 {"size", split.size},
                 {"start", reverse ? (split.size - 1) * split.inner : 0},
                 {"step", reverse ? -inner : inner},
                 {"length", (split.size + parts - 1) / parts},
                 {"lines", lines},
                 {"identity", uniformOf(shader, ops::identityOf(function, dtype), dtype)},
                 {"x", readElements(shader, node.inputs[0])},
                 {"y", shader.write(node.output())},
                 {"next", combined(shader, function, "total", "x", dtype)},
                 {"result", call.integer("exclusive") != 0 ? "total" : "next"}});
}

}  // namespace

const Kernel kReduceKernel{.supports = isCallOf<ops::kReduce>, .lower = lowerReduce, .readsOf = readsFirstInput<1>};
const Kernel kArgReduceKernel{
    .supports = isCallOf<ops::kArgReduce>, .lower = lowerArgReduce, .readsOf = readsFirstInput<2>};
const Kernel kSoftmaxKernel{.supports = isCallOf<ops::kSoftmax>, .lower = lowerSoftmax, .readsOf = readsFirstInput<3>};
const Kernel kLayerNormKernel{
    .supports = isCallOf<ops::kLayerNorm>, .lower = lowerLayerNorm, .readsOf = readsFirstInput<3>};
const Kernel kCumulateKernel{
    .supports = isCallOf<ops::kCumulate>, .lower = lowerCumulate, .readsOf = readsFirstInput<8>};

}  // namespace ocellus::webgpu
