#include "backend/webgpu/lines.h"

#include <algorithm>
#include <bit>

#include "backend/webgpu/words.h"
#include "base/arithmetic.h"
#include "ops/reduction.h"

namespace ocellus::webgpu {
namespace {

constexpr int64_t kThreads = 256;
/// About as many threads as keep a large GPU busy.
constexpr int64_t kEnoughThreads = 1 << 15;
/// Neighbouring threads should read at least this many neighbouring vectors.
constexpr int64_t kCoalesced = 16;
/// A thread that would make more loads than this takes longer than a second dispatch.
constexpr int64_t kMaxLoads = 128;
constexpr int64_t kLoadsPerSegment = 8;
/// Up to here, a cache makes up for scattered reads.
constexpr int64_t kCachedVectors = 1 << 16;

int64_t powerOfTwoFor(int64_t count) { return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count))); }

}  // namespace

Lines::Lines(Shader& shader, ValueId source, const Dims& axes, bool maySplit) : shader_(shader) {
  const Shape shape = shader.lowering.places[source].type.shape();
  const Shape rows = shape.slice(0, std::max<size_t>(shape.size(), 1) - 1);
  const Dims strides = denseStrides(rows);
  Walk reduced;
  for (size_t axis = 0; axis < rows.size(); ++axis) {
    Walk& walk = axes.contains(static_cast<int64_t>(axis)) ? reduced : kept_;
    walk.extent.append(rows[axis]);
    walk.strides.append(strides[axis]);
  }
  alongRows_ = axes.contains(std::ssize(rows));
  columns_ = densePitch(shape);
  const auto fours = ceilDivide<int64_t>(columns_, 4);
  const int64_t lines = resultRows() * (alongRows_ ? 1 : fours);
  const int64_t items = elementCount(reduced.extent) * (alongRows_ ? fours : 1);
  const int64_t wanted = std::max(kEnoughThreads / lines, alongRows_ ? kCoalesced : 1);
  // Down the rows of a large tensor, neighbours take neighbouring lines, and segments make up the threads.
  const bool isWide = maySplit && !alongRows_ && lines * items > kCachedVectors;
  const int64_t most = kThreads / (isWide ? powerOfTwoFor(std::min(fours, kCoalesced)) : 1);
  parts_ = powerOfTwoFor(std::min({wanted, ceilDivide<int64_t>(items, 2), most}));
  groups_ = ceilDivide(lines * parts_, kThreads);
  const int64_t loads = items / parts_;
  if (maySplit && loads > (isWide ? 4 * kLoadsPerSegment : kMaxLoads)) {
    segments_ = std::clamp<int64_t>(kThreads / groups_, 1, loads / kLoadsPerSegment);
  }

  body_ = shader.fill(text(alongRows_ ? "let spacing = 1; let slot = local / $parts;"
                                      : "let spacing = $width; let slot = local % $width;",
                           R"(
let part = local / spacing % $parts;
let segment = group % $segments;
let line = group / $segments * $width + slot;
let isLive = line < $lines;
let outer = line / $across;
let firstColumn = line % $across * 4;
let firstRow = $firstRow;
)"),
                      {{"parts", parts_},
                       {"width", kThreads / parts_},
                       {"segments", segments_},
                       {"lines", lines},
                       {"across", alongRows_ ? 1 : fours},
                       {"firstRow", offsetOf(shader, "outer", kept_.extent, kept_.strides)}});
  std::string_view place = "let inner = item; let column = firstColumn;";
  if (alongRows_) {
    place = items == fours ? "let inner = 0; let column = item * 4;"
                           : "let inner = item / $fours; let column = item % $fours * 4;";
  }
  loop_ = shader.fill(text("for (var item = segment * $parts + part; isLive && item < $items; item += $step) {\n",
                           place, "\nlet row = firstRow + $row;\nlet x = $x_four(row, column);\n"),
                      {{"parts", parts_},
                       {"items", items},
                       {"step", parts_ * segments_},
                       {"fours", fours},
                       {"row", offsetOf(shader, "inner", reduced.extent, reduced.strides)},
                       {"x", shader.read(source)}});
}

void Lines::total(std::string_view name, Function function, DType dtype, std::string_view term) {
  const std::string_view four = wgslTypeOfFour(dtype);
  const std::string shared = text("parts_", wgslType(dtype));
  shader_.addOnce(text("var<workgroup> ", shared, ": array<", four, ", ", kThreads, ">;\n"));
  const std::string join = shader_.newName();
  shader_.add("fn $join(a: $One, b: $One) -> $One { return $result; }\n",
              {{"join", join}, {"One", wgslType(dtype)}, {"result", combined(shader_, function, "a", "b", dtype)}});
  const bool skipsNan = isFloat(dtype) && (function == Function::Maximum || function == Function::Minimum);
  body_ += withLanes(
      shader_,
      text(R"(var $total = $Four(`$identity`);
$loop let terms = $Four(`$term`);
$total = $Four(`$join($total[#], select($identity, terms[#], column + # < $columns$isNumber))`);
}
)",
           alongRows_ ? "$total = $Four(`$join($join($total[0], $total[1]), $join($total[2], $total[3]))`);\n" : "",
           R"(for (var distance = 1; distance < $parts; distance *= 2) {
  $shared[local] = $total;
  workgroupBarrier();
  let other = $shared[local ^ (distance * spacing)];
  $total = $Four(`$join($total[#], other[#])`);
  workgroupBarrier();
}
)"),
      {{"total", name},
       {"Four", four},
       {"identity", uniformOf(shader_, ops::identityOf(function, dtype), dtype)},
       {"loop", loop_},
       {"term", term},
       {"join", join},
       {"columns", columns_},
       {"isNumber", skipsNan ? " && !" + isNanOf("terms[#]") : ""},
       {"parts", parts_},
       {"shared", shared}});
}

void Lines::finishForEach(std::string_view kernel, std::string_view statement, Parameters parameters) {
  shader_.finish(kernel, groups_, kThreads, text(body_, loop_, withLanes(shader_, statement, parameters), "\n}"));
}

void Lines::finishWithResults(std::string_view kernel, std::string_view statement, Parameters parameters) {
  shader_.finish(
      kernel, groups_ * segments_, kThreads,
      text(body_, "if (isLive && part == 0) {\nlet row = segment * $rows + outer; let column = firstColumn;\n",
           withLanes(shader_, statement, parameters), "\n}"),
      {{"rows", resultRows()}});
}

void reduceLines(Lowering& lowering, const Node& node, const Dims& axes, Function function, DType working,
                 FunctionRef<std::string(Shader&)> result) {
  const Tensor& output = lowering.graph.tensor(node.output());
  for (ValueId source = node.inputs[0]; source != node.output();) {
    const bool isFirst = source == node.inputs[0];
    Shader shader(lowering, node);
    Lines lines(shader, source, isFirst ? axes : Dims{0}, isFirst);
    lines.total("total", function, working, castOf(shader, "x[#]", lowering.places[source].type.dtype(), working));
    const bool isLast = lines.segments() == 1;
    source = isLast ? node.output()
                    : lowering.temporary(working, {lines.segments(), lines.resultRows(), densePitch(output.shape())});
    lines.finishWithResults("reduce", "$y_setFour(row, column, $Four(`$result`));",
                            {{"y", shader.write(source)},
                             {"Four", wgslTypeOfFour(isLast ? output.dtype() : working)},
                             {"result", isLast ? result(shader) : "total[#]"}});
  }
}

}  // namespace ocellus::webgpu
