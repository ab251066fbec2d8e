// Positions, taps and colours are reached by the CPU's own steps, so that the same pixels are picked.
#include "backend/webgpu/picture_shader.h"

#include <bit>

#include "base/arithmetic.h"
#include "base/text.h"
#include "image/yuv.h"

namespace ocellus::webgpu {
namespace {

using namespace image;

constexpr uint32_t kGroupWidth = 16;
constexpr uint32_t kGroupHeight = 4;
constexpr size_t kUniformWords = 64;
constexpr int64_t kMaxTapsPerThread = 8192;

static_assert(Taps::kBits == 22 && Warper::kRunLength == 128, "the shaders have these numbers");

/// After the uniforms, the table has eight numbers for each region: its area, and where its steps and starts are.
constexpr std::string_view kMain = R"(
struct Job {
firstRegion: i32, tensorWidth: i32, tensorHeight: i32, channels: i32,
pixelStep: i32, channelStep: i32, isInteger: i32, lowest: f32,
byteOfChannel: vec4i, padding: vec4f, gain: vec4f, bias: vec4f,
size: vec2i, pixelBytes: i32, stride: i32,
byteOfColor: vec4i,
fromY: vec4i, fromU: vec4i, fromV: vec4i,
u: i32, v: i32, chromaStep: i32, chromaStride: i32,
black: i32, bits: u32, droppedBits: u32, border: u32,
taps: i32, slope: f32, rounds: i32, isTransposed: i32,
inner: vec2i, outer: vec2i,
}
@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var<storage> table: array<i32>;
@group(0) @binding(3) var<storage, read_write> tensor: array<i32>;
fn floatsAt(i: i32) -> vec3f { return bitcast<vec3f>(vec3i(table[i], table[i + 1], table[i + 2])); }
@compute @workgroup_size(16, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
let p = vec3i(id);
if (p.x >= job.tensorWidth || p.y >= job.tensorHeight) { return; }
let crop = 64 + (job.firstRegion + p.z) * 8;
let at = p.xy - vec2i(table[crop], table[crop + 1]);
let area = vec2i(table[crop + 2], table[crop + 3]);
var levels = job.padding;
if (all(at >= vec2i()) && all(at < area)) {
let run = at.y * ((area.x + 127) / 128) + at.x / 128;
let position = floatsAt(table[crop + 4] + at.x % 128 * 3) + floatsAt(table[crop + 5] + run * 3);
let c = clamp(floor(sample(position) + 0.5), vec4f(), vec4f(255));
let b = job.byteOfChannel;
levels = vec4f(c[b.x], c[b.y], c[b.z], c[b.w]);
if (job.channels == 1) { levels.x = f32((dot(vec3i(c.rgb), vec3i(9798, 19235, 3735)) + 16384) >> 15); }
}
let values = levels * job.gain + job.bias;
let integers = vec4i(round(clamp(values, vec4f(job.lowest), vec4f(job.lowest + 255))));
let words = select(bitcast<vec4i>(values), integers, job.isInteger != 0);
let first = p.z * job.tensorHeight * job.tensorWidth * job.channels + (p.y * job.tensorWidth + p.x) * job.pixelStep;
for (var i = 0; i < job.channels; i++) { tensor[first + i * job.channelStep] = words[i]; }
})";

constexpr std::string_view kFromTexture = R"(
@group(0) @binding(2) var picture: texture_2d<f32>;
fn pixelAt(p: vec2i) -> vec4i { return vec4i(textureLoad(picture, p, 0) * 255 + 0.5); })";

constexpr std::string_view kFromBytes = R"(
@group(0) @binding(2) var<storage> picture: array<u32>;
fn byteAt(i: i32) -> i32 { return i32(picture[i >> 2] >> (u32(i & 3) * 8)) & 255; }
fn pixelAt(p: vec2i) -> vec4i {
let at = p.y * job.stride + p.x * job.pixelBytes;
if (job.chromaStep != 0) {
let chroma = (p.y >> 1) * job.chromaStride + (p.x >> 1) * job.chromaStep;
let y = max(byteAt(at) - job.black, 0) * job.fromY.rgb + (1 << (job.bits - 1));
let uv = (byteAt(job.u + chroma) - 128) * job.fromU.rgb + (byteAt(job.v + chroma) - 128) * job.fromV.rgb;
let dropped = vec3u(job.droppedBits);
return vec4i(clamp(((y >> dropped) + (uv >> dropped)) >> (job.bits - dropped), vec3i(), vec3i(255)), 255);
}
let b = at + job.byteOfColor;
var alpha = 255;
if (job.byteOfColor.a < 4) { alpha = byteAt(b.a); }
return vec4i(byteAt(b.r), byteAt(b.g), byteAt(b.b), alpha);
})";

/// `inner` and `outer` say where an axis has its taps, and how far apart: the first, the count and the weights.
constexpr std::string_view kResize = R"(
fn sample(position: vec3f) -> vec4f {
let transposed = job.isTransposed != 0;
let p = vec2i(floor(select(position.xy, position.yx, transposed) + 0.5));
let inner = job.inner.x + p.x * job.inner.y;
let outer = job.outer.x + p.y * job.outer.y;
let first = vec2i(table[inner], table[outer]);
let count = vec2i(table[inner + 1], table[outer + 1]);
var total = vec4f();
for (var j = 0; j < count.y; j++) {
var sum = vec4i();
for (var i = 0; i < count.x; i++) {
let tap = first + vec2i(i, j);
sum += pixelAt(select(tap, tap.yx, transposed)) * table[inner + 2 + i];
}
let whole = clamp((sum + (1 << 21)) >> vec4u(22), vec4i(), vec4i(255));
total += select(vec4f(sum) * 0x1p-22, vec4f(whole), job.rounds != 0) * f32(table[outer + 2 + j]);
}
return total * 0x1p-22;
})";

constexpr std::string_view kWarp = R"(
fn weightsAt(t: f32) -> vec4f {
let rest = 1 - t;
if (job.taps < 4) { return select(vec4f(rest, t, 0, 0), vec4f(1), job.taps == 1); }
let first = t * rest * rest * job.slope;
let last = t * t * rest * job.slope;
let second = rest * rest * (1 + t + t) - last;
return vec4f(first, second, 1 - first - second - last, last);
}
fn sample(position: vec3f) -> vec4f {
let border = unpack4x8unorm(job.border) * 255;
if (max(abs(position.x), abs(position.y)) >= abs(position.z) * 1e6) { return border; }
let p = select(position.xy / position.z, position.xy, position.z == 1);
let before = floor(p + select(0.0, 0.5, job.taps == 1));
let across = weightsAt(p.x - before.x);
let down = weightsAt(p.y - before.y);
let first = vec2i(before) - job.taps / 4;
var total = vec4f();
for (var j = 0; j < job.taps; j++) {
for (var i = 0; i < job.taps; i++) {
let tap = first + vec2i(i, j);
var color = border;
if (all(tap >= vec2i()) && all(tap < job.size)) { color = vec4f(pixelAt(tap)); }
total += color * (across[i] * down[j]);
}
}
return total;
})";

/// `Job` of the shaders.
struct Uniforms {
  int32_t firstRegion;
  Size tensor;
  int32_t channels, pixelStep, channelStep, isInteger;
  float lowest;
  std::array<int32_t, 4> byteOfChannel;
  std::array<float, 4> padding, gain, bias;
  Size size;
  int32_t pixelBytes, stride;
  std::array<int32_t, 4> byteOfColor;
  std::array<std::array<int32_t, 4>, 3> fromYuv;
  int32_t u, v, chromaStep, chromaStride;
  uint32_t black, bits, droppedBits, border;
  int32_t taps;
  float slope;
  int32_t rounds, isTransposed;
  std::array<int32_t, 2> inner, outer;
  std::array<int32_t, 4> unused;
};

void describeTensor(const TensorWriter& writer, Size size, Uniforms& job) {
  const bool planar = writer.layout() == Layout::Nchw;
  job.tensor = size;
  job.channels = static_cast<int32_t>(writer.channels());
  job.pixelStep = planar ? 1 : job.channels;
  job.channelStep = planar ? size.width * size.height : 1;
  job.isInteger = writer.dtype() != DType::Float32;
  job.lowest = writer.dtype() == DType::Int8 ? INT8_MIN : 0;
  for (size_t i = 0; i < writer.channels(); ++i) {
    const TensorWriter::ChannelRule rule = writer.ruleOf(i);
    job.byteOfChannel[i] = rule.byte;
    job.padding[i] = rule.padding;
    job.gain[i] = rule.gain;
    job.bias[i] = rule.bias;
  }
}

void describePicture(const Picture& picture, bool isResized, Uniforms& job) {
  const Packing packing = packingOf(picture.format);
  job.size = picture.size;
  job.pixelBytes = packing.bytes;
  job.stride = static_cast<int32_t>(picture.planes[0].stride);
  std::ranges::copy(packing.byteOf, job.byteOfColor.begin());
  if (!isYuv(picture.format)) return;

  const bool planar = picture.format == PixelFormat::I420;
  const auto chroma = static_cast<int32_t>(picture.planes[1].offset);
  const int32_t firstIsV = picture.format == PixelFormat::Nv21;
  job.u = chroma + firstIsV;
  job.v = planar ? static_cast<int32_t>(picture.planes[2].offset) : chroma + 1 - firstIsV;
  job.chromaStep = planar ? 1 : 2;
  job.chromaStride = static_cast<int32_t>(picture.planes[1].stride);
  const ColorMatrix matrix =
      isResized ? rowMatrixOf(picture.colorSpace) : ColorStep::fromVideo(picture.colorSpace).matrix;
  for (size_t i = 0; i < 9; ++i) job.fromYuv[i % 3][i / 3] = matrix.factors[i / 3][i % 3];
  job.black = matrix.before[0];
  job.bits = matrix.bits;
  job.droppedBits = isResized ? kDroppedYuvBits : 0;
}

int32_t endOf(const std::vector<int32_t>& table) { return static_cast<int32_t>(table.size()); }

/// Gives where they start, and the numbers from one pixel to the next.
std::array<int32_t, 2> appendTaps(const Taps& taps, std::vector<int32_t>& table) {
  const int32_t start = endOf(table);
  for (int32_t pixel = 0; pixel < taps.size(); ++pixel) {
    const auto [first, count] = taps.window(pixel);
    table.push_back(first);
    table.push_back(count);
    for (int32_t tap = 0; tap < taps.widest(); ++tap) table.push_back(tap < count ? taps.weight(pixel, tap) : 0);
  }
  return {start, taps.widest() + 2};
}

/// A position is the start of its run plus a step. The products are made here, since a GPU may fuse them.
void appendCrop(size_t region, const Matrix& toSource, const Area& area, std::vector<int32_t>& table) {
  const auto append = [&](float value) { table.push_back(std::bit_cast<int32_t>(value)); };
  const int32_t steps = endOf(table);
  for (int32_t column = 0; column < Warper::kRunLength; ++column) {
    for (size_t i = 0; i < 9; i += 3) append(static_cast<float>(column) * static_cast<float>(toSource[i]));
  }
  const auto [x, y] = area;
  std::ranges::copy(std::array{x.begin, y.begin, x.end - x.begin, y.end - y.begin, steps, endOf(table)},
                    &table[kUniformWords + 8 * region]);
  for (int32_t row = y.begin; row < y.end; ++row) {
    for (int32_t column = x.begin; column < x.end; column += Warper::kRunLength) {
      for (size_t i = 0; i < 9; i += 3)
        append(static_cast<float>(toSource[i] * column + toSource[i + 1] * row + toSource[i + 2]));
    }
  }
}

}  // namespace

std::optional<PictureShader> shaderFor(const Preprocessor& preprocessor, bool isTexture) {
  const std::optional<Resizer>& resizer = preprocessor.resizer();
  if (resizer && int64_t{resizer->columns().widest()} * resizer->rows().widest() > kMaxTapsPerThread)
    return std::nullopt;
  Uniforms job{};
  describeTensor(preprocessor.writer(), preprocessor.tensorSize(), job);
  describePicture(preprocessor.picture(), resizer.has_value(), job);

  const auto& crops = preprocessor.crops();
  std::vector<int32_t> table(kUniformWords + 8 * preprocessor.matrices().size());
  for (size_t i = 0; i < crops.size(); ++i) {
    const Warp& warp = crops[i].warper.warp();
    appendCrop(i, warp.toSource, crops[i].area, table);
    // A warper drops a filter only where it makes no difference.
    job.taps = std::max(job.taps, crops[i].warper.taps());
    job.slope = warp.cubicSlope;
    job.border = warp.borderColor;
  }
  if (resizer) {
    const auto& [x, y] = resizer->placement();
    if (crops.empty())
      appendCrop(0, shift(-x.begin(), -y.begin()), {{x.begin(), x.end()}, {y.begin(), y.end()}}, table);
    job.rounds = resizer->roundsBetweenPasses();
    job.isTransposed = resizer->blendsFirst();
    job.inner = appendTaps(resizer->blendsFirst() ? resizer->rows() : resizer->columns(), table);
    job.outer = appendTaps(resizer->blendsFirst() ? resizer->columns() : resizer->rows(), table);
  }
  std::ranges::copy(std::bit_cast<std::array<int32_t, kUniformWords>>(job), table.begin());
  return PictureShader{
      text(kMain, isTexture ? kFromTexture : kFromBytes, resizer ? kResize : kWarp),
      std::move(table),
      {ceilDivide<uint32_t>(job.tensor.width, kGroupWidth), ceilDivide<uint32_t>(job.tensor.height, kGroupHeight)}};
}

}  // namespace ocellus::webgpu
