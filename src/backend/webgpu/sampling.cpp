// Sampling images at places that are data. Positions round as on the CPU, so that ties fall alike.
#include "backend/webgpu/expressions.h"
#include "ops/crop.h"
#include "ops/grid_sample.h"

namespace ocellus::webgpu {
namespace {

std::string roundedAway(Shader& shader, std::string code) {
  return wgslCall(shader, Function::RoundHalfAway, std::array{Expression{std::move(code), DType::Float32}},
                  DType::Float32);
}

constexpr std::string_view kCubicWeight = R"(fn cubic_weight(d: f32) -> f32 {
  return select(((-0.75 * d + 3.75) * d - 6) * d + 3, (1.25 * d - 2.25) * d * d + 1, d <= 1);
}
)";

/// Turns a direction into a face, and a point on that.
constexpr std::string_view kOnCube = R"(
  let size = abs(point);
  var major = i32(size.y > size.x);
  major = select(major, 2, size.z > size[major]);
  let face = 2 * major + i32(point[major] < 0);
  let side = sign(point[major]);
  let onFace = array(vec2f(-side * point.z, -point.y), vec2f(point.x, side * point.z), vec2f(side * point.x, -point.y))[major];
  point = vec4f(vec2f(exact_divide(onFace.x, size[major]), exact_divide(onFace.y, size[major])) / 2 + 0.5, 0, 0);
  if (side == 0 || any(bitcast<vec2u>(abs(point.xy)) > vec2u(0x7f800000))) { return vec4f(); }
  pixel += face * $facePixels;
)";

/// Adds `fn NAME(value, tap) -> vec2f`: a pixel along the axis, and its weight, which is 0 if it is outside.
std::string defineTaps(Shader& shader, const GridGeometry& geometry, const GridAxis& axis) {
  const bool isCubic = geometry.filter == GridFilter::Cubic;
  std::string fold = geometry.border == GridBorder::Zeros ? "" : "at = clamp(at, 0, $last);\n";
  if (geometry.border == GridBorder::Reflect) {
    fold = text("let rest = ", combined(shader, Function::Remainder, "abs(at - $offset)", "2 * $span", DType::Float32),
                "; at = min(rest, 2 * $span - rest) + $offset;\n", fold);
  }
  if (isCubic) shader.addOnce(kCubicWeight);
  constexpr std::string_view kFilters[] = {
      "at = round(at); let weight = 1.0;\n",
      "at = floor(at + 0.5); let weight = 1.0;\n",
      "let weight = 1 - abs(f32(tap) - fract(at)); at = floor(at) + f32(tap);\n",
      "let weight = cubic_weight(abs(f32(tap - 1) - fract(at))); at = floor(at) + f32(tap - 1);\n",
  };
  std::string name = shader.newName();
  shader.add(text(R"(fn $name(value: f32, tap: i32) -> vec2f {
  var at = select(clamp($rounded($rounded(value + $shift) * $scale) + $offset, -$farthest, $farthest), -$farthest, $isNan);
)",
                  isCubic ? "" : fold, kFilters[static_cast<size_t>(geometry.filter)], isCubic ? fold : "",
                  "return vec2f(at, select(0, weight, at >= 0 && at <= $last));\n}\n"),
             {{"name", name},
              {"rounded", defineRounded(shader)},
              {"shift", axis.shift},
              {"scale", axis.scale},
              {"offset", axis.offset},
              {"farthest", GridGeometry::kFarthest},
              {"isNan", isNanOf("value")},
              {"last", axis.last},
              {"span", axis.span}});
  return name;
}

void defineGridSample(Shader& shader, const Node& node, const std::string& name) {
  const Call call = shader.graph.call(node);
  const GridGeometry geometry = ops::gridGeometry(call);
  const bool isCube = geometry.border == GridBorder::Cube;
  if (isCube) addExactDivide(shader);
  std::string loops = text("sum += weight * ", shader.read(node.inputs[0]), "_four(pixel, column);");
  for (size_t i = 0; i < geometry.axisCount; ++i) {
    loops = shader.fill(R"(for (var i = 0; i < $taps; i++) {
  let tap = $tapOf(point[$axis], i);
  if (tap.y != 0) { let weight = weight * tap.y; let pixel = pixel + i32(tap.x) * $stride; $inner }
})",
                        {{"taps", text(geometry.tapsPerAxis())},
                         {"tapOf", defineTaps(shader, geometry, geometry.axes[i])},
                         {"axis", text(i)},
                         {"stride", geometry.axes[i].stride},
                         {"inner", loops}});
  }
  const auto pixelsOf = [](const Shape& shape) { return elementCount(shape.slice(1, shape.size() - 1)); };
  defineFour(shader, node, name,
             text("\nvar point = $grid_four(row, 0);\nvar pixel = row / $points * $pixels;\n", isCube ? kOnCube : "",
                  "var sum = vec4f();\nlet weight = 1.0;\n$loops\nreturn sum;"),
             {{"grid", shader.read(node.inputs[1])},
              {"points", pixelsOf(call.shape(1))},
              {"pixels", pixelsOf(call.shape(0))},
              {"facePixels", geometry.facePixels},
              {"loops", loops}});
}

double gridTapsOf(const Call& call) {
  const GridGeometry geometry = ops::gridGeometry(call);
  const size_t taps = geometry.tapsPerAxis();
  return static_cast<double>(taps * taps * (geometry.axisCount == 3 ? taps : 1));
}

/// The bodies of a function that gives the start, the step and the number of a bin's samples.
constexpr std::string_view kAlignBin = R"(
  let start = $rounded(low * $scale) - $offset;
  let extent = $rounded($rounded(high * $scale) - $offset) - start;
  let width = exact_divide(select(max(extent, 1), extent, $offset != 0), bins);
  let count = select(max(ceil(width), 0), $samples, $samples > 0);
  let step = exact_divide(width, max(count, 1));
  return vec3f($rounded(start + $rounded(i * width)) + step / 2, step, count);)";
constexpr std::string_view kPoolBin = R"(
  let start = $low;
  let width = exact_divide(max($high - start + 1, 1), bins);
  let first = clamp(start + floor(i * width), 0, size);
  return vec3f(first, 1, clamp(start + ceil((i + 1) * width), 0, size) - first);)";
constexpr std::string_view kPointBin = R"(
  let last = size - 1;
  var at = (low + high) / 2 * last;
  if (bins > 1) { at = $rounded(low * last) + $rounded(i * exact_divide((high - low) * last, bins - 1)); }
  return vec3f($at, 0, f32(at >= 0 && at <= last));)";

void defineCrop(Shader& shader, const Node& node, const std::string& name) {
  using enum ops::CropRule;
  const Call call = shader.graph.call(node);
  const auto rule = call.choice<ops::CropRule>("rule");
  const std::string scale = uniformOf(shader, {.real = call.real("scale")}, DType::Float32);
  addExactDivide(shader);
  shader.add(text("fn $name_bin(low: f32, high: f32, size: f32, bins: f32, i: f32) -> vec3f {",
                  rule < PoolMax ? kAlignBin : (rule == PoolMax ? kPoolBin : kPointBin), "\n}\n"),
             {{"name", name},
              {"rounded", defineRounded(shader)},
              {"scale", scale},
              {"offset", call.integer("half_pixel") != 0 ? 0.5 : 0},
              {"samples", static_cast<double>(call.integer("samples"))},
              {"low", roundedAway(shader, "low * " + scale)},
              {"high", roundedAway(shader, "high * " + scale)},
              {"at", rule == Nearest ? roundedAway(shader, "at") : "at"}});
  std::string_view sample = "a + b + c + d";
  if (rule == AlignMaxTerm) sample = "max(max(a, b), max(c, d))";
  if (rule == PoolMax || rule == Nearest) sample = "a";
  defineFour(shader, node, name, R"(
  let number = row / $width / $height;
  let box = $boxes_four(number, 0);
  let image = $images(number);
  let size = vec2i($inputWidth, $inputHeight);
  let across = $name_bin(box.x, box.z, f32(size.x), f32($width), f32(row % $width));
  let down = $name_bin(box.y, box.w, f32(size.y), f32($height), f32(row / $width % $height));
  if (u32(image) >= u32($batch)) { $noImage return vec4f(); }
  let isFinite = all(bitcast<vec2u>(abs((box.zw - box.xy) * $scale)) < vec2u(0x7f800000));
  if (!isFinite || max(across.z, down.z) > $most) { $badBox return vec4f(); }
  var result = vec4f($fill);
  for (var i = 0; i < i32(across.z) * i32(down.z); i++) {
    let at = vec2f(across.x, down.x) + vec2f(vec2i(i % i32(across.z), i / i32(across.z))) * vec2f(across.y, down.y);
    var sample = vec4f();
    if (all(at >= vec2f(-1)) && all(at <= vec2f(size))) {
      let inside = clamp(at, vec2f(), vec2f(size - 1));
      let step = min(size - 1 - vec2i(inside), vec2i(1)) * vec2i(1, size.x);
      let pixel = (image * size.y + i32(inside.y)) * size.x + i32(inside.x);
      let far = fract(inside);
      let a = $x_four(pixel, column) * (1 - far.x) * (1 - far.y);
      let b = $x_four(pixel + step.x, column) * far.x * (1 - far.y);
      let c = $x_four(pixel + step.y, column) * (1 - far.x) * far.y;
      let d = $x_four(pixel + step.x + step.y, column) * far.x * far.y;
      sample = $sample$share;
    }
    result = select($joined, sample, i == 0);
  }
  return result;)",
             {{"name", name},
              {"width", call.output().shape()[2]},
              {"height", call.output().shape()[1]},
              {"boxes", shader.read(node.inputs[1])},
              {"images", readIndices(shader, node.inputs[2])},
              {"inputWidth", call.shape(0)[2]},
              {"inputHeight", call.shape(0)[1]},
              {"batch", call.shape(0)[0]},
              {"noImage", shader.fault("a box is in an image that does not exist")},
              {"badBox", shader.fault("a box is not finite, or needs too many samples")},
              {"scale", scale},
              {"most", rule < PoolMax ? ops::kMaxBinSamples : GridGeometry::kFarthest},
              {"fill", call.real("fill")},
              {"x", shader.read(node.inputs[0])},
              {"sample", text("(", sample, ")")},
              {"share", rule == AlignMean ? " / (across.z * down.z)" : ""},
              {"joined", rule == AlignMean ? "result + sample" : "max(result, sample)"}});
}

}  // namespace

const Kernel kGridSampleKernel{
    .supports = isCallOf<ops::kGridSample>,
    .define = defineGridSample,
    .name = "grid_sample",
    .cost = gridTapsOf,
    .readsOf = [](const Call& call,
                  size_t input) { return readsPerElement(call, input, input == 0 ? gridTapsOf(call) : 1); },
};

const Kernel kCropKernel{
    .supports = isCallOf<ops::kCrop>,
    .define = defineCrop,
    .name = "crop",
    // Four samples to a bin are usual.
    .cost = costOfLoads<16>,
};

}  // namespace ocellus::webgpu
