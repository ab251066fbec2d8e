// A merge sort that keeps only the best k of each run. Each thread finds the rank of one element
// among some neighbouring runs, by a binary search in each, so no thread waits for another.
#include "backend/webgpu/top_k.h"

#include <algorithm>
#include <bit>

#include "backend/webgpu/expressions.h"
#include "backend/webgpu/words.h"
#include "base/arithmetic.h"
#include "ops/checks.h"
#include "ops/search.h"

namespace ocellus::webgpu {
namespace {

/// About how many comparisons a thread makes in one pass. A small tensor affords more, to save dispatches.
constexpr int64_t kComparisons = 64;
constexpr size_t kFewElements = 1 << 15;

/// Two i32 that sort as `x` does. NaN is the largest, and the two zeros are equal.
std::string keyOf(DType dtype) {
  if (dtype == DType::Int64) return "bitcast<vec2i>(vec2u(x.y, x.x ^ 0x80000000))";
  if (!isFloat(dtype)) return "vec2i(x, 0)";
  return text("vec2i(select((bitcast<i32>(x) & 0x7fffffff) * ((bitcast<i32>(x) >> 31) | 1), 0x7fffffff, ", isNanOf("x"),
              "), 0)");
}

void lower(Lowering& lowering, const Node& node) {
  const Call call = lowering.graph.call(node);
  rankLines(lowering, node, node.inputs[0], ops::axisOf(call), call.integer("largest") != 0, node.output());
}

}  // namespace

void rankLines(Lowering& lowering, const Node& node, ValueId source, size_t axis, bool largestFirst, ValueId target) {
  const Tensor type = lowering.places[source].type;
  const AxisSplit split(type.shape(), axis, axis + 1);
  const auto lines = static_cast<int64_t>(split.outer * split.inner);
  const int64_t size = type.shape()[axis];
  const int64_t k = lowering.places[target].type.shape()[axis];
  const int64_t comparisons = kComparisons * (type.count() <= kFewElements ? 4 : 1);
  // A run has the best positions of `span` neighbouring elements, and room for `length`.
  ValueId sorted = kNone;
  for (int64_t span = 1; sorted != target;) {
    const int64_t length = std::min(span, k);
    const int64_t runs = ceilDivide(size, span);
    const int64_t merged =
        std::min(runs, (span == 1 ? comparisons : kComparisons) / static_cast<int64_t>(std::bit_width(toSize(length))));
    const int64_t nextLength = std::min(span * merged, k);
    const int64_t nextRuns = ceilDivide(runs, merged);
    Shader shader(lowering, node);
    shader.add(
        R"(fn key(line: i32, position: i32) -> vec2i {
  let x = $x_at((line / $inner * $size + position) * $inner + line % $inner);
  return $key ^ vec2i($flip);
}
fn entry(line: i32, run: i32, rank: i32) -> i32 { return $entry; }
)",
        {{"x", shader.read(source)},
         {"inner", split.inner},
         {"size", size},
         {"key", keyOf(type.dtype())},
         {"flip", largestFirst ? -1 : 0},
         {"entry", span == 1 ? "run"
                             : shader.fill("$sorted_at((line * $runs + run) * $length + rank)",
                                           {{"sorted", shader.read(sorted)}, {"runs", runs}, {"length", length}})}});
    sorted = nextRuns == 1 ? target : lowering.temporary(DType::Int32, {lines, nextRuns, nextLength});
    shader.finishEach("sort", lines * runs * length, R"(
let line = thread / $length / $runs;
let run = thread / $length % $runs;
if (run * $span + thread % $length >= $size) { return; }
let position = entry(line, run, thread % $length);
let own = key(line, position);
let first = run - run % $merged;
var rank = thread % $length;
for (var other = first; other < min(first + $merged, $runs) && rank < $room; other++) {
  var low = 0;
  var high = select(min($length, $size - other * $span), 0, other == run);
  while (low < high) {
    let middle = (low + high) >> 1;
    let rival = key(line, entry(line, other, middle));
    if (select(rival.x < own.x, select(rival.y < own.y, other < run, rival.y == own.y), rival.x == own.x)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  rank += low;
}
if (rank < $room) {
  $y_setAt(((line / $inner * $nextRuns + run / $merged) * $room + rank) * $inner + line % $inner, $position);
})",
                      {{"length", length},
                       {"runs", runs},
                       {"span", span},
                       {"size", size},
                       {"merged", merged},
                       {"room", nextLength},
                       {"y", shader.write(sorted)},
                       {"inner", nextRuns == 1 ? split.inner : 1},
                       {"nextRuns", nextRuns},
                       {"position", castOf(shader, "position", DType::Int32, lowering.places[sorted].type.dtype())}});
    span *= merged;
  }
}

const Kernel kTopKKernel{
    .supports = [](const Call& call) { return call.op == &ops::kTopK && call.input(0).count() <= kMaxRanked; },
    .lower = lower};

}  // namespace ocellus::webgpu
