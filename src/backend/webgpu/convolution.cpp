// Convolutions are products whose rows are output pixels, and whose batches are groups. Depthwise
// ones have too little depth for that, and are functions of their position.
#include "ops/convolution.h"

#include <algorithm>

#include "backend/webgpu/expressions.h"
#include "backend/webgpu/product_operands.h"
#include "backend/webgpu/words.h"
#include "ops/integer_product.h"

namespace ocellus::webgpu {
namespace {

/// Any convolution, as one that gathers.
struct Convolution {
  /// With `inPhases`, a transposed one is rearranged if it can be.
  Convolution(const Call& call, bool inPhases);

  ops::WindowAxes declared;
  /// A position counts only if `divisors` divide it, and stands for the quotient.
  ops::WindowAxes axes;
  Dims divisors{1, 1};
  /// Each position within a stride of a transposed convolution meets few of the taps. So each gets
  /// columns of its own in an ordinary convolution with a smaller kernel, which are then spread out.
  bool hasPhases = false;
  Product product;
};

bool suitsPhases(const Call& call, const ops::WindowAxes& axes) {
  const int64_t groups = call.integer("groups");
  int64_t bytes = groups * roundUp<int64_t>(call.shape(1)[0] / groups, 4) * roundUp<int64_t>(call.shape(1)[3], 4) * 4;
  for (const ops::WindowAxis& axis : axes) {
    if (axis.dilation != 1 || axis.stride > axis.kernel) return false;
    bytes *= roundUp(axis.kernel, axis.stride);
  }
  return call.input(1).hasData() && bytes <= Options().maxBufferBytes;
}

Convolution::Convolution(const Call& call, bool inPhases) {
  const bool isTransposed = call.op == &ops::kConvTranspose;
  axes = declared = isTransposed ? ops::convTransposeWindow(call) : ops::convWindow(call);
  const int64_t groups = call.integer("groups");
  int64_t columns = call.shape(1)[0] / groups;
  if (isTransposed) {
    hasPhases = inPhases && suitsPhases(call, declared);
    if (hasPhases) columns = roundUp<int64_t>(columns, 4) * axes[0].stride * axes[1].stride;
    for (size_t i = 0; i < 2; ++i) {
      ops::WindowAxis& axis = axes[i];
      if (hasPhases) {
        axis.output = ceilDivide(axis.output + axis.before % axis.stride, axis.stride);
        axis.kernel = ceilDivide(axis.kernel, axis.stride);
        axis.before /= axis.stride;
      } else {
        divisors[i] = axis.stride;
      }
      axis.stride = 1;
      axis.dilation = -axis.dilation;
      axis.before = -axis.before;
    }
  }
  product = {groups, call.shape(0)[0] * axes[0].output * axes[1].output, columns, axes[0].kernel * axes[1].kernel,
             call.shape(1)[3]};
}

bool isConvolution(const Call& call) {
  if (call.op != &ops::kConv && call.op != &ops::kConvTranspose && call.op != &ops::kIntegerConv) return false;
  // Positions must fit an i32.
  const auto isNear = [](const ops::WindowAxis& axis) { return axis.span() < (1 << 30); };
  return hasWgslEpilogue(call) && std::ranges::all_of(Convolution(call, false).declared, isNear);
}

/// Statements that declare the `image`, `y` and `x` of `row`.
std::string positionOf(Shader& shader, const Convolution& conv) {
  const std::string code = divide(shader, "line", "x", "row", conv.axes[1].output, conv.product.rows);
  return code + divide(shader, "image", "y", "line", conv.axes[0].output, conv.product.rows);
}

/// Statements that find out from those whether the tap `ky`, `kx` is `inside`, and then at which `pixel`.
std::string pixelOf(Shader& shader, const Convolution& conv) {
  const auto& [down, across] = conv.axes;
  constexpr std::string_view kDivided = R"(
  let divisors = vec2i($dx, $dy);
  at = select(vec2i(-1), at / divisors, at % divisors == vec2i());)";
  return shader.fill(text("var at = vec2i(x * $sx + kx * $ex - $bx, y * $sy + ky * $ey - $by);",
                          conv.divisors == Dims{1, 1} ? "" : kDivided, R"(
  let inside = all(vec2u(at) < vec2u(vec2i($width, $height)));
  let pixel = (image * $height + at.y) * $width + at.x;)"),
                     {{"sy", down.stride},
                      {"sx", across.stride},
                      {"ey", down.dilation},
                      {"ex", across.dilation},
                      {"by", down.before},
                      {"bx", across.before},
                      {"dy", conv.divisors[0]},
                      {"dx", conv.divisors[1]},
                      {"height", down.input},
                      {"width", across.input}});
}

std::string definePatches(Shader& shader, const Node& node, const Convolution& conv) {
  const Product& product = conv.product;
  std::string name = shader.newName();
  shader.add(R"(fn $name(batch: i32, row: i32, four: i32) -> $Four {
  $position$tap$kernel$pixel
  if (!inside) { return $Four(); }
  return $x(pixel, batch, inTap * 4);
}
)",
             {{"name", name},
              {"Four", sumsOf(shader.graph.call(node))},
              {"position", positionOf(shader, conv)},
              {"tap", divide(shader, "tap", "inTap", "four", product.foursPerTap(), product.depthFours())},
              {"kernel", divide(shader, "ky", "kx", "tap", conv.axes[1].kernel, product.taps)},
              {"pixel", pixelOf(shader, conv)},
              {"x", defineInput(shader, node, product.channels)}});
  return name;
}

/// Gives [groups, phases down, phases across, outputs in whole fours, kernel height, kernel width, channels].
Tensor weightsByPhase(const Tensor& weight, const Convolution& conv) {
  const auto& [down, across] = conv.declared;
  const int64_t outputs = weight.shape()[0] / conv.product.batches;
  const Shape shape{conv.product.batches, down.stride,         across.stride,    roundUp<int64_t>(outputs, 4),
                    conv.axes[0].kernel,  conv.axes[1].kernel, weight.shape()[3]};
  const Tensor result = Tensor::zeros(DType::Float32, shape);
  const Dims strides = denseStrides(shape);
  forEachIndex(weight.shape().slice(0, 3), [&](const Index& at, size_t ordinal) {
    const Index place{at.at(0) / outputs,
                      at.at(1) % down.stride,
                      at.at(2) % across.stride,
                      at.at(0) % outputs,
                      at.at(1) / down.stride,
                      at.at(2) / across.stride,
                      0};
    const auto channels = static_cast<size_t>(shape.back());
    std::copy_n(weight.floats() + ordinal * channels, channels, result.floats() + place.offset(strides));
  });
  return result;
}

/// The `place` of `defineStore`.
std::string spreadPhases(Shader& shader, const Convolution& conv, int64_t outputs) {
  const auto& [down, across] = conv.declared;
  const int64_t columns = conv.product.columns;
  return shader.fill(R"($position$phase$offset
  let at = vec2i(x * $sx + px - $bx, y * $sy + py - $by);
  if (any(vec2u(at) >= vec2u(vec2i($width, $height)))) { return; }
  let outRow = (image * $height + at.y) * $width + at.x;
  let group = batch;)",
                     {{"position", positionOf(shader, conv)},
                      {"phase", divide(shader, "phase", "channel", "column", roundUp<int64_t>(outputs, 4), columns)},
                      {"offset", divide(shader, "py", "px", "phase", across.stride, columns)},
                      {"sy", down.stride},
                      {"sx", across.stride},
                      {"by", down.before % down.stride},
                      {"bx", across.before % across.stride},
                      {"height", down.output},
                      {"width", across.output}});
}

void lower(Lowering& lowering, const Node& node) {
  const Call call = lowering.graph.call(node);
  const Convolution conv(call, true);
  const int64_t outputs = call.shape(1)[0] / conv.product.batches;
  Shader shader(lowering, node);
  WeightLayout layout{.isGrouped = true};
  std::string place = "let outRow = row; let group = batch; let channel = column;";
  if (conv.hasPhases) {
    layout.rearrange = [conv](const Tensor& weight) { return weightsByPhase(weight, conv); };
    layout.form = text(call.dims("strides"), conv.product.batches);
    place = spreadPhases(shader, conv, outputs);
  }
  multiplyInTiles(shader, node, call.op->name(), conv.product,
                  {definePatches(shader, node, conv), defineWeights(shader, node, conv.product, layout),
                   defineStore(shader, node, outputs, place)});
}

double readsOf(const Call& call, size_t input) {
  if (input != 0) return resultReadsOf(call, input);
  const Product product = Convolution(call, true).product;
  return product.batches > 1 && product.channels % 4 != 0 ? 0 : readsInTiles(call, product);
}

int64_t multiplierOf(const Call& call) { return call.shape(1)[0] / call.integer("groups"); }
double tapsOf(const Call& call) { return static_cast<double>(call.shape(1)[1] * call.shape(1)[2]); }

/// Many long filters over one channel, as in a Fourier transform, are better off in tiles.
bool isDepthwise(const Call& call) {
  return isConvolution(call) && call.shape(1)[3] == 1 && call.input(1).hasData() &&
         (multiplierOf(call) < 16 || tapsOf(call) < 32);
}

/// The kernel's size is in the text and no load is under a condition, so that all can be in flight at once.
void defineDepthwise(Shader& shader, const Node& node, const std::string& name) {
  const Call call = shader.graph.call(node);
  const Convolution conv(call, false);
  const int64_t outputs = call.shape(1)[0];
  shader.add(R"(fn $name_four(row: i32, column: i32) -> $Result {
  $position
  var sums = $Four();
  for (var ky = 0; ky < $height; ky++) {
    for (var kx = 0; kx < $width; kx++) {
      $pixel
      let tap = ky * $width + kx;
      sums += select($Four(), $x(select(0, pixel, inside), 0, column), inside) * $w(0, tap >> 2, tap & 3, column);
    }
  }
  return $result(sums, row, column);
}
)",
             {{"name", name},
              {"Result", wgslTypeOfFour(call.output().dtype())},
              {"Four", sumsOf(call)},
              {"position", positionOf(shader, conv)},
              {"height", text(conv.axes[0].kernel)},
              {"width", text(conv.axes[1].kernel)},
              {"pixel", pixelOf(shader, conv)},
              {"x", defineInput(shader, node, outputs, multiplierOf(call))},
              {"w", defineWeights(shader, node, {.columns = outputs, .channels = conv.product.taps}, {})},
              {"result", defineResult(shader, node)}});
}

double depthwiseReadsOf(const Call& call, size_t input) {
  if (input != 0) return resultReadsOf(call, input);
  if (multiplierOf(call) != 1) return 0;
  return readsPerElement(call, input, tapsOf(call));
}

}  // namespace

const Kernel kDepthwiseKernel{
    .supports = isDepthwise,
    .define = defineDepthwise,
    .name = "depthwise",
    .cost = [](const Call& call) { return 2 * tapsOf(call); },
    .readsOf = depthwiseReadsOf,
    .packs = kPacksWeight,
};

const Kernel kConvolutionKernel{
    .supports = isConvolution,
    .lower = lower,
    .readsOf = readsOf,
    .packs = kPacksWeight,
    .takesPrologues = true,
};

}  // namespace ocellus::webgpu
