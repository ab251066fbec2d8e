// A workgroup brings a chunk of the left side into shared memory, so that whatever computes it does so
// once for many columns. Weights come straight from their buffer, where neighbouring threads read
// neighbouring fours. At the end the sums pass through the same memory: that adds up the splits of the
// depth in a fixed order, and leaves one copy of the epilogue in the text.
#include "backend/webgpu/tiled_product.h"

#include <algorithm>

#include "backend/webgpu/words.h"

namespace ocellus::webgpu {
namespace {

/// What a 3×3 depthwise convolution costs: the usual left side for which repeated reading matters.
constexpr double kDearLeft = 18;

constexpr std::string_view kFetch = R"(var<workgroup> tile: array<$Four, $capacity>;
fn fetch(batch: i32, top: i32, start: i32, i: i32) -> $Four {
  $place
  if (r >= min($height, $rows - top) || start + k >= $fours) { return $Four(); }
  return $left(batch, top + r, start + k);
}
)";

constexpr std::string_view kFetchAtOnce = R"(
  let a = fetch(batch, top, start, local);
  let b = fetch(batch, top, start, local + $threads);
  let c = fetch(batch, top, start, local + 2 * $threads);
  tile[local + 3 * $threads] = fetch(batch, top, start, local + 3 * $threads);
  tile[local + 2 * $threads] = c;
  tile[local + $threads] = b;
  tile[local] = a;)";

constexpr std::string_view kFetchInTurn =
    "for (var i = local; i < $filled; i += $threads) { tile[i] = fetch(batch, top, start, i); }";

constexpr std::string_view kBody = R"($position
let top = rowTile * $height;
let side = columnTile * $across * 4;
let column = side + x * 4;
$declare
for (var start = 0; start < $fours; start += $chunk) {
  $fetch
  workgroupBarrier();
  let end = select(0, min($chunk, $fours - start), z < $splits && column < $columns);
  for (var k = z * $span; k < end; k += $splits * $span) {
    let at = y * $each * $chunk + k;
    $multiply
  }
  workgroupBarrier();
}
for (var done = 0; done < $each; done += $together) {
  $share
  workgroupBarrier();
  for (var i = local; i < $plane * $together; i += $threads) {
    $owner
    var sums = $Four();
    for (var split = 0; split < $splits; split++) { sums += tile[r * $threads + split * $plane + place]; }
    let row = top + ownerY * $each + done + r;
    if (row < $rows && side + ownerX * 4 < $columns) { $store(batch, row, side + ownerX * 4, sums); }
  }
  $next
})";

std::string oneStep(Shader& shader, const Product& product, const Tiling& tiling, const std::string& right) {
  const std::string chunk = shader.fill("$chunk", {{"chunk", tiling.chunk}});
  std::string code;
  for (int64_t part = 0; part < product.span; ++part) {
    code += "{\n";
    for (int64_t lane = 0; lane < 4; ++lane) {
      code += text("let w", lane, " = ", right, "(batch, i32(u32(start + k) / ", product.span, "), ", part * 4 + lane,
                   ", column);\n");
    }
    for (int64_t row = 0; row < tiling.rowsPerThread; ++row) {
      code += text("{ let a = tile[at + ", row, " * ", chunk, " + ", part, "]; s", row, " = s", row,
                   " + a.x * w0 + a.y * w1 + a.z * w2 + a.w * w3; }\n");
    }
    code += "}\n";
  }
  return code;
}

/// Workgroups that run at the same time should share the larger side, so that it is read once.
std::string positionOf(Shader& shader, const Product& product, const Tiling& tiling) {
  const int64_t tiles = tiling.rowTiles * tiling.columnTiles;
  const bool rowsFirst = product.columns * product.taps > product.rows;
  std::string code = divide(shader, "batch", "inBatch", "group", tiles, tiles * product.batches);
  code += divide(shader, "slow", "fast", "inBatch", rowsFirst ? tiling.rowTiles : tiling.columnTiles, tiles);
  code += divide(shader, "z", "inPlane", "local", tiling.across * tiling.down, Tiling::kThreads);
  code += divide(shader, "y", "x", "inPlane", tiling.across, Tiling::kThreads);
  return code +
         shader.fill("let rowTile = select(slow, fast, $rowsFirst != 0);\nlet columnTile = slow + fast - rowTile;",
                     {{"rowsFirst", rowsFirst}});
}

}  // namespace

std::string_view sumsOf(const Call& call) { return wgslTypeOfFour(call.input(0).dtype()); }

std::string divide(Shader& shader, std::string_view quotient, std::string_view remainder, std::string_view dividend,
                   int64_t divisor, int64_t limit) {
  // GPUs have no instruction that divides integers. Up to here, rounding cannot carry a float across a whole number.
  constexpr int64_t kExactInFloats = 1 << 21;
  return shader.fill(text("let $q = ", limit <= kExactInFloats ? "i32((f32($n) + 0.5) * $inverse)" : "$n / $d",
                          "; let $r = $n - $q * $d;\n"),
                     {{"q", quotient},
                      {"r", remainder},
                      {"n", dividend},
                      {"d", divisor},
                      {"inverse", 1 / static_cast<double>(divisor)}});
}

void multiplyInTiles(Shader& shader, const Node& node, std::string_view kernel, const Product& product,
                     const Sides& sides) {
  const double leftCost = std::max(shader.lowering.costs[node.inputs[0]], 1.0);
  const Tiling tiling = Tiling::choose(product, leftCost);
  const std::string_view four = sumsOf(shader.graph.call(node));
  const std::string threads = text(Tiling::kThreads);
  shader.add(kFetch, {{"Four", four},
                      {"capacity", text(Tiling::kCapacity)},
                      {"place", divide(shader, "r", "k", "i", tiling.chunk, Tiling::kCapacity)},
                      {"height", tiling.height()},
                      {"rows", product.rows},
                      {"fours", product.depthFours()},
                      {"left", sides.left}});

  // Shared memory holds this many rows of sums from each thread.
  const int64_t together = std::min(tiling.rowsPerThread, Tiling::kCapacity / Tiling::kThreads);
  std::string declare;
  std::string share;
  std::string next = together < tiling.rowsPerThread ? "workgroupBarrier();" : "";
  for (int64_t row = 0; row < tiling.rowsPerThread; ++row) {
    declare += text("var s", row, " = ", four, "();\n");
    if (row < together) share += text("tile[local + ", row * Tiling::kThreads, "] = s", row, ";\n");
    if (row >= together) next += text(" s", row - together, " = s", row, ";");
  }
  const int64_t plane = tiling.across * tiling.down;
  std::string owner = divide(shader, "r", "place", "i", plane, Tiling::kCapacity);
  owner += divide(shader, "ownerY", "ownerX", "place", tiling.across, Tiling::kThreads);
  shader.finish(kernel, product.batches * tiling.rowTiles * tiling.columnTiles, Tiling::kThreads, kBody,
                {{"position", positionOf(shader, product, tiling)},
                 {"fetch", shader.fill(leftCost <= Tiling::kCheap ? kFetchAtOnce : kFetchInTurn,
                                       {{"threads", threads}, {"filled", tiling.height() * tiling.chunk}})},
                 {"multiply", oneStep(shader, product, tiling, sides.right)},
                 {"declare", declare},
                 {"share", share},
                 {"owner", owner},
                 {"next", next},
                 {"store", sides.store},
                 {"Four", four},
                 {"threads", threads},
                 {"span", text(product.span)},
                 {"each", text(tiling.rowsPerThread)},
                 {"together", text(together)},
                 {"height", tiling.height()},
                 {"across", tiling.across},
                 {"plane", plane},
                 {"splits", tiling.splits},
                 {"chunk", tiling.chunk},
                 {"rows", product.rows},
                 {"columns", product.columns},
                 {"fours", product.depthFours()}});
}

double readsInTiles(const Call& call, const Product& product) {
  const int64_t once = product.batches * product.rows * product.taps * product.channels;
  return static_cast<double>(Tiling::choose(product, kDearLeft).columnTiles * once) /
         static_cast<double>(call.input(0).count());
}

}  // namespace ocellus::webgpu
