// Attention with an online softmax. A workgroup has four or eight rows, which are queries of heads
// that share their keys, in the lanes of its vectors. It goes through the keys in tiles: each thread
// scores one key for all rows, and then adds some of the tile's values to four channels of all rows.
#include "ops/attention.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "backend/webgpu/elementwise.h"
#include "backend/webgpu/expressions.h"
#include "base/arithmetic.h"

namespace ocellus::webgpu {
namespace {

constexpr int64_t kTile = 64;
/// The queries of a workgroup may take so many vectors of shared memory.
constexpr int64_t kMaxQueryVectors = 512;
constexpr int64_t kEnoughGroups = 256;
/// Up to here, a second dispatch would cost more than sharing out the keys saves.
constexpr int64_t kFewKeys = 512;

struct Tiling : ops::AttentionGeometry {
  explicit Tiling(const Call& call)
      : AttentionGeometry(call),
        share(std::gcd(views[ops::kKey].group, views[ops::kValue].group)),
        units(batch * heads / share),
        rows(queries * share),
        depthRoom(static_cast<int64_t>(std::bit_ceil(toSize(roundUp<int64_t>(depth, 4))))),
        fours(ceilDivide<int64_t>(valueDepth, 4)),
        width(std::min(static_cast<int64_t>(std::bit_ceil(toSize(fours))), kTile)),
        chunks(ceilDivide(fours, width)),
        blocks(rows > 4 && units * rows >= 8 * kEnoughGroups && 2 * depthRoom <= kMaxQueryVectors ? 2 : 1),
        bands(ceilDivide(rows, 4 * blocks)),
        splits(keys <= kFewKeys ? 1
                                : std::clamp<int64_t>(kEnoughGroups / (units * bands * chunks), 1, keys / kTile / 2)) {}

  /// A unit is `share` heads of one batch entry, with the same keys and values.
  int64_t share;
  int64_t units;
  int64_t rows;
  int64_t depthRoom;
  /// Of the `fours` of a value, a workgroup has one chunk of `width`.
  int64_t fours;
  int64_t width;
  int64_t chunks;
  /// Of a unit's rows, it has one band, which is so many blocks of four.
  int64_t blocks;
  int64_t bands;
  /// So many workgroups take turns with the tiles of keys.
  int64_t splits;
};

/// Spells each line that has an `@` once for each block, with the block's number in its place.
std::string forEachBlock(std::string_view code, int64_t blocks) {
  std::string result;
  while (!code.empty()) {
    const std::string_view line = code.substr(0, code.find('\n') + 1);
    code.remove_prefix(line.size());
    for (int64_t block = 0; block < (line.find('@') == std::string_view::npos ? 1 : blocks); ++block) {
      for (const char c : line) result += c == '@' ? static_cast<char>('0' + block) : c;
    }
  }
  return result;
}

/// Gives the name of `fn (batch, head, position, channel)`: four channels, with zeros past the last.
std::string readHeads(Shader& shader, const Node& node, const Tiling& tiling, ops::AttentionInput input) {
  const ops::HeadView& view = tiling.views[input];
  const Dims& strides = view.strides;
  const int64_t depth = input == ops::kValue ? tiling.valueDepth : tiling.depth;
  const bool isAligned = strides[3] == 1 && (view.offset | strides[0] | strides[1] | strides[2] | depth) % 4 == 0;
  std::string name = shader.newName();
  shader.add(withLanes(
      shader,
      text(R"(fn $name(batch: i32, head: i32, position: i32, channel: i32) -> vec4f {
  let at = $start + batch * $batchStep + head / $group * $headStep + position * $step;
  return )",
           isAligned
               ? "$x_four(0, at + channel)"
               : "vec4f(`select(0, $x_raw(at + min(channel + #, $depth - 1) * $channelStep), channel + # < $depth)`)",
           ";\n}\n"),
      {{"name", name},
       {"start", view.offset},
       {"batchStep", strides[0]},
       {"group", view.group},
       {"headStep", strides[1]},
       {"step", strides[2]},
       {"channelStep", strides[3]},
       {"depth", depth},
       {"x", shader.read(node.inputs[input], elementCount(shader.graph.shape(node.inputs[input])))}}));
  return name;
}

/// Adds `fn place(batch, firstHead, row)`, which gives the head, the query, and the range of its keys.
void definePlace(Shader& shader, const Node& node, const Tiling& tiling) {
  const auto numberOf = [&](ops::AttentionInput input, int64_t otherwise) {
    const ValueId value = node.inputs[input];
    if (value == kNone) return shader.fill("$number", {{"number", otherwise}});
    return text(readIndices(shader, value), shader.graph.tensor(value).count() == 1 ? "(0)" : "(batch)");
  };
  constexpr int64_t kFar = 1 << 29;
  shader.add(R"(fn place(batch: i32, firstHead: i32, row: i32) -> vec4i {
  let query = row / $share;
  let position = $position + query;
  let last = clamp(min($count, select($keys, position + $after + 1, $after >= 0)), 0, $keys);
  return vec4i(firstHead + row % $share, query, select(0, clamp(position - $before, 0, last), $before >= 0), last);
}
)",
             {{"share", tiling.share},
              {"position", numberOf(ops::kFirstPositions, 0)},
              {"count", numberOf(ops::kKeyCounts, tiling.keys)},
              {"keys", tiling.keys},
              {"after", std::min(tiling.after, kFar)},
              {"before", std::min(tiling.before, kFar)}});
}

/// Adds `fn score(product, batch, place, key)`, which is minus infinity for a key that is not seen.
void defineScore(Shader& shader, const Node& node, const Tiling& tiling) {
  std::string score = shader.fill("product * $scale", {{"scale", tiling.scale}});
  std::vector<DType> types{DType::Float32};
  for (const ValueId operand : std::span(node.inputs).subspan(ops::kFirstScoreOperand)) {
    const Shape& shape = shader.graph.shape(operand);
    const Dims steps = broadcastStrides(shape, denseStrides(shape), 4);
    score +=
        shader.fill(", $x_raw(batch * $a + at.x * $b + at.y * $c + key * $d)",
                    {{"x", shader.read(operand)}, {"a", steps[0]}, {"b", steps[1]}, {"c", steps[2]}, {"d", steps[3]}});
    types.push_back(DType::Float32);
  }
  const Program& program = shader.graph.call(node).program("scores");
  shader.add(R"(fn score(product: f32, batch: i32, at: vec4i, key: i32) -> f32 {
  if (key < at.z || key >= at.w) { return $hidden; }
  return $program($arguments);
}
)",
             {{"hidden", -std::numeric_limits<double>::infinity()},
              {"program", program.empty() ? "" : defineProgram(shader, program, types)},
              {"arguments", score}});
}

/// Adds `fn store(row, column, sum, state)`. The state is the total weight, the peak score and the number of keys.
void defineStore(Shader& shader, const Node& node) {
  const auto zeroRows = shader.graph.call(node).choice<ops::ZeroRows>("zero_rows");
  shader.add(R"(fn store(row: i32, column: i32, sum: vec4f, state: vec4f) {
  var result = sum / state.x;
  if ($isNan) { result = vec4f($undefined); } else if (state.x == 0) { result = vec4f(select(0, $masked, state.z > 0)); }
  $y_setFour(row, column, result);
}
)",
             {{"isNan", isNanOf("state.x")},
              {"undefined", zeroRows == ops::ZeroRows::AllUndefined ? 0 : std::numeric_limits<double>::quiet_NaN()},
              {"masked", zeroRows == ops::ZeroRows::None ? std::numeric_limits<double>::quiet_NaN() : 0},
              {"y", shader.write(node.output())}});
}

constexpr std::string_view kDeclarations = R"(
var<workgroup> queries: array<vec4f, $depthRoom * $blocks>;
var<workgroup> weights: array<vec4f, 64 * $blocks>;
var<workgroup> peaks: array<vec4f, 8 * $blocks>;
fn sumOfSlices(local: i32, x: vec4f) -> vec4f {
  workgroupBarrier();
  weights[local] = x;
  workgroupBarrier();
  var sum = x;
  for (var i = local + $width; local < $width && i < 64; i += $width) { sum += weights[i]; }
  return sum;
}
)";

constexpr std::string_view kBody = R"(
let split = group % $splits;
let column = (group / $splits % $chunks * $width + local % $width) * 4;
let firstRow = group / $splits / $chunks % $bands * 4 * $blocks;
let firstHead = group / $splits / $chunks / $bands * $share % $heads;
let batch = group / $splits / $chunks / $bands * $share / $heads;
let places@ = array(`place(batch, firstHead, min(firstRow + @ * 4 + #, $rows - 1))`);
let end = place(batch, firstHead, min(firstRow + 4 * $blocks, $rows) - 1).w;
for (var channel = local * 4; channel < $depth; channel += 256) {
  { let block = transpose(mat4x4f(`$query(batch, places@[#].x, places@[#].y, channel)`)); for (var i = 0; i < 4; i++) { queries[(channel + i) * $blocks + @] = block[i]; } }
}
workgroupBarrier();
const lowest = vec4f(-0x1.fffffep127);
var peak@ = lowest; var total@ = vec4f(); var sums@ = mat4x4f();
for (var start = places0[0].z + split * 64; start < end; start += $splits * 64) {
  var scores@ = vec4f();
  for (var channel = 0; channel < $depth; channel += 4) {
    let four = $key(batch, firstHead, min(start + local, end - 1), channel);
    scores@ += mat4x4f(`queries[(channel + #) * $blocks + @]`) * four;
  }
  scores@ = vec4f(`score(scores@[#], batch, places@[#], start + local)`);
  let seen@ = bitcast<vec4u>(scores@) != vec4u(0xff800000);
  weights[local * $blocks + @] = select(lowest, scores@, seen@);
  workgroupBarrier();
  if (local < 8 * $blocks) {
    var peak = lowest;
    for (var i = 0; i < 8; i++) { peak = max(peak, weights[local + i * 8 * $blocks]); }
    peaks[local] = peak;
  }
  workgroupBarrier();
  var next@ = peak@; for (var i = 0; i < 8; i++) { next@ = max(next@, peaks[i * $blocks + @]); }
  weights[local * $blocks + @] = select(vec4f(), exp(scores@ - next@), seen@);
  { let fade = exp(peak@ - next@); peak@ = next@; total@ *= fade; sums@ = mat4x4f(`sums@[#] * fade`); }
  workgroupBarrier();
  for (var i = local / $width; i < min(64, end - start); i += 64 / $width) {
    let four = $value(batch, firstHead, start + i, min(column, $lastColumn));
    { let weight = weights[i * $blocks + @]; total@ += weight; sums@ += mat4x4f(`weight * four[#]`); }
  }
  workgroupBarrier();
}
total@ = sumOfSlices(local, total@); sums@ = transpose(mat4x4f(`sumOfSlices(local, sums@[#])`));
if (local >= $width || column > $lastColumn) { return; }
for (var i = 0; i < min(4, $rows - firstRow - @ * 4); i++) { let at = places@[i]; store(((batch * $queries + at.y) * $heads + at.x) * $splits + split, column, sums@[i], vec4f(total@[i], peak@[i], f32(at.w - at.z), 0)); }
)";

/// `parts` has a row for each split of each row of the output: its sums, and then its state.
void mergeSplits(Lowering& lowering, const Node& node, const Tiling& tiling, ValueId parts) {
  Shader shader(lowering, node);
  defineStore(shader, node);
  shader.finishEach("attention", tiling.units * tiling.rows * tiling.fours, R"(
let row = thread / $fours;
let column = thread % $fours * 4;
var state = $parts_four(row * $splits, $fours * 4);
var sum = $parts_four(row * $splits, column);
for (var i = 1; i < $splits; i++) {
  let other = $parts_four(row * $splits + i, $fours * 4);
  let peak = max(state.y, other.y);
  let fade = exp(vec2f(state.y, other.y) - peak);
  sum = sum * fade.x + $parts_four(row * $splits + i, column) * fade.y;
  state = vec4f(state.x * fade.x + other.x * fade.y, peak, state.zw);
}
store(row, column, sum, state);)",
                    {{"fours", tiling.fours}, {"splits", tiling.splits}, {"parts", shader.read(parts)}});
}

void lower(Lowering& lowering, const Node& node) {
  const Tiling tiling(lowering.graph.call(node));
  Shader shader(lowering, node);
  ValueId parts = kNone;
  if (tiling.splits == 1) {
    defineStore(shader, node);
  } else {
    parts = lowering.temporary(DType::Float32, {tiling.units * tiling.rows * tiling.splits, 4 * tiling.fours + 4});
    shader.add(R"(fn store(row: i32, column: i32, sum: vec4f, state: vec4f) {
  $parts_setFour(row, column, sum);
  if (column == 0) { $parts_setFour(row, $fours * 4, state); }
}
)",
               {{"parts", shader.write(parts)}, {"fours", tiling.fours}});
  }
  definePlace(shader, node, tiling);
  defineScore(shader, node, tiling);
  shader.add(kDeclarations,
             {{"depthRoom", text(tiling.depthRoom)}, {"blocks", text(tiling.blocks)}, {"width", tiling.width}});
  shader.finish("attention", tiling.units * tiling.bands * tiling.chunks * tiling.splits, kTile,
                withLanes(shader, forEachBlock(kBody, tiling.blocks),
                          {{"splits", tiling.splits},
                           {"chunks", tiling.chunks},
                           {"width", text(tiling.width)},
                           {"bands", tiling.bands},
                           {"blocks", text(tiling.blocks)},
                           {"share", tiling.share},
                           {"heads", tiling.heads},
                           {"rows", tiling.rows},
                           {"queries", tiling.queries},
                           {"depth", text(tiling.depth)},
                           {"lastColumn", 4 * tiling.fours - 4},
                           {"query", readHeads(shader, node, tiling, ops::kQuery)},
                           {"key", readHeads(shader, node, tiling, ops::kKey)},
                           {"value", readHeads(shader, node, tiling, ops::kValue)}}));
  if (parts != kNone) mergeSplits(lowering, node, tiling, parts);
}

bool supports(const Call& call) {
  if (call.op != &ops::kAttention) return false;
  // It reports no fault, so the output can have that binding.
  size_t bindings = 0;
  for (const Tensor* input : call.inputs) {
    if (input && input->count() == 0) return false;
    bindings += input && needsBinding(*input) ? 1 : 0;
  }
  const std::vector<DType> operands(call.inputs.size(), DType::Float32);
  return bindings <= kMaxTensorBindings && Tiling(call).depthRoom <= kMaxQueryVectors &&
         hasWgsl(call.program("scores"), operands);
}

}  // namespace

const Kernel kAttentionKernel{.supports = supports, .lower = lower, .needsDense = true, .countsBindings = true};

}  // namespace ocellus::webgpu
