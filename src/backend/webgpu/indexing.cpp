// Gathers and scatters, as the slices of ops/addressing.h.
#include "ops/indexing.h"

#include <cstring>

#include "backend/webgpu/expressions.h"
#include "backend/webgpu/top_k.h"
#include "backend/webgpu/words.h"
#include "base/arithmetic.h"
#include "ops/addressing.h"

namespace ocellus::webgpu {
namespace {

/// Up to so many slices, each element of a scatter's result simply looks at them all.
constexpr int64_t kFewSlices = 16;

/// Gives the name of `fn (slice) -> i32`, which is `ops::offsetOfSlice`.
std::string defineOffsets(Shader& shader, const Node& node, const ops::SliceWalk& walk) {
  const std::string indices = readIndices(shader, node.inputs[1]);
  const std::string fault = shader.fault("an index is outside its axis");
  std::string steps;
  for (size_t i = 0; i < walk.limits.size(); ++i) {
    steps += shader.fill(
        R"(  index = $indices(first + $i);
  index += select(0, $limit, index < 0);
  if (u32(index) < u32($limit)) { offset += index * $step; } else { $fault }
)",
        {{"indices", indices}, {"i", text(i)}, {"limit", walk.limits[i]}, {"step", walk.steps[i]}, {"fault", fault}});
  }
  std::string name = shader.newName();
  shader.add(
      "fn $name(slice: i32) -> i32 {\n  var offset = $offset; let first = $first; var index = 0;\n$steps  return "
      "offset;\n}\n",
      {{"name", name},
       {"offset", offsetOf(shader, "slice", walk.extent, walk.dataStrides)},
       {"first", offsetOf(shader, "slice", walk.extent, walk.indexStrides)},
       {"steps", steps}});
  return name;
}

bool gathersRows(const Call& call) {
  const int64_t columns = densePitch(call.shape(0));
  return columns == densePitch(call.output().shape()) &&
         static_cast<int64_t>(ops::walkOf(call).sliceLength) % columns == 0;
}

/// Adds `fn NAME_source(index)`: where in x an element of a gather's result comes from.
void defineSource(Shader& shader, const Node& node, const std::string& name) {
  const ops::SliceWalk walk = ops::walkOf(shader.graph.call(node));
  shader.add("fn $name_source(index: i32) -> i32 { return $offsets(index / $length) + index % $length; }\n",
             {{"name", name}, {"offsets", defineOffsets(shader, node, walk)}, {"length", walk.sliceLength}});
}

void defineGather(Shader& shader, const Node& node, const std::string& name) {
  const Call call = shader.graph.call(node);
  defineSource(shader, node, name);
  const bool rows = gathersRows(call);
  defineFour(shader, node, name,
             rows ? "return $x_four($name_source(row * $columns) / $columns, column);"
                  : "return $Four(`$x($name_source(row * $columns + min(column + #, $columns - 1)))`);",
             {{"name", name},
              {"x", rows ? shader.read(node.inputs[0]) : readElements(shader, node.inputs[0])},
              {"columns", densePitch(call.output().shape())},
              {"Four", wgslTypeOfFour(call.output().dtype())}});
}

/// Such a table takes no more room than it must: bytes stay bytes, and floats follow the precision.
bool isEmbedding(const Call& call) {
  if (call.op != &ops::kGather) return false;
  const Tensor& table = call.input(0);
  return table.hasData() && needsBinding(table) && gathersRows(call) && table.shape().back() % 4 == 0 &&
         (isFloat(table.dtype()) || table.dtype() == DType::Int8 || table.dtype() == DType::Uint8);
}

void defineEmbedding(Shader& shader, const Node& node, const std::string& name) {
  const Tensor& table = shader.graph.tensor(node.inputs[0]);
  const auto copy = [](const Tensor& source, void* packed) { std::memcpy(packed, source.data(), source.byteSize()); };
  const bool floats = isFloat(table.dtype());
  defineSource(shader, node, name);
  defineFour(
      shader, node, name,
      text("let four = ($name_source(row * $columns) + column) >> 2; return ",
           floats ? "$table(four);" : "vec4i(`i32(extractBits($Word($table[four >> 2][four & 3]), # * 8, 8))`);"),
      {{"name", name},
       {"columns", table.shape().back()},
       {"Word", table.dtype() == DType::Int8 ? "i32" : "u32"},
       {"table", floats ? shader.floatWeights(node.inputs[0], "rows", table.count(), copy)
                        : shader.wordWeights(node.inputs[0], "rows", roundUp<size_t>(table.count() / 4, 4), copy)}});
}

double readsOfGather(const Call& call, size_t input) { return readsPerElement(call, input, gathersRows(call) ? 1 : 4); }

/// Each element of the result finds the slices that fall on it, and applies them in their order.
/// Two slices are either at one place or apart, so a stable sort by place brings those together.
void lowerScatter(Lowering& lowering, const Node& node) {
  const Call call = lowering.graph.call(node);
  const ops::SliceWalk walk = ops::walkOf(call);
  const int64_t slices = elementCount(walk.extent);
  const bool isWindow = call.choice<ops::Indexing>("indexing") == ops::Indexing::Window;
  const bool sorts = slices > kFewSlices && !isWindow;
  const ValueId offsets = sorts ? lowering.temporary(DType::Int32, {slices}) : kNone;
  const ValueId order = sorts ? lowering.temporary(DType::Int32, {slices}) : kNone;
  if (sorts) {
    Shader shader(lowering, node);
    shader.finishEach("scatter", slices, "$y_setAt(thread, $offsets(thread));",
                      {{"y", shader.write(offsets)}, {"offsets", defineOffsets(shader, node, walk)}});
    rankLines(lowering, node, offsets, 0, false, order);
  }
  const std::optional<Function> function = ops::functionOf(call.choice<ops::Update>("update"));
  Shader shader(lowering, node);
  shader.finishEach(
      "scatter", elementCount(call.output().shape()), R"(
var low = 0;
var high = select(0, $slices, $isSorted);
while (low < high) {
  let middle = (low + high) >> 1;
  if ($offsets($order(middle)) + $length <= thread) { low = middle + 1; } else { high = middle; }
}
var value = $x_at(thread);
for (; low < $slices; low++) {
  let slice = $order(low);
  let within = thread - $offsets(slice);
  if ($isSorted && within < 0) { break; }
  if (u32(within) < u32($length)) { let update = $updates_at(slice * $length + within); value = $result; }
}
$y_setAt(thread, value);)",
      {{"slices", slices},
       {"isSorted", sorts || isWindow ? "true" : "false"},
       {"offsets", sorts ? shader.read(offsets) + "_at" : defineOffsets(shader, node, walk)},
       {"order", sorts ? shader.read(order) + "_at" : ""},
       {"length", walk.sliceLength},
       {"x", shader.read(node.inputs[0])},
       {"updates", shader.read(node.inputs[2])},
       {"result", function ? combined(shader, *function, "value", "update", call.output().dtype()) : "update"},
       {"y", shader.write(node.output())}});
}

void defineRange(Shader& shader, const Node& node, const std::string& name) {
  const Call call = shader.graph.call(node);
  const DType dtype = call.output().dtype();
  const auto numberOf = [&](size_t input) { return uniformOf(shader, call.input(input).load(0), dtype); };
  const std::string distance =
      combined(shader, Function::Multiply, castOf(shader, "column + #", DType::Int32, dtype), numberOf(2), dtype);
  defineFour(
      shader, node, name, "return $Four(`$element`);",
      {{"Four", wgslTypeOfFour(dtype)}, {"element", combined(shader, Function::Add, numberOf(0), distance, dtype)}});
}

}  // namespace

const Kernel kRangeKernel{
    .supports = isCallOf<ops::kRange>, .define = defineRange, .name = "range", .cost = costOfLoads<0>};

const Kernel kEmbeddingKernel{
    .supports = isEmbedding,
    .define = defineEmbedding,
    .name = "gather",
    .cost = costOfLoads<2>,
    .readsOf = readsOfGather,
    .packs = 1,
};

const Kernel kGatherKernel{
    .supports = isCallOf<ops::kGather>,
    .define = defineGather,
    .name = "gather",
    .cost = costOfLoads<2>,
    .readsOf = readsOfGather,
};

const Kernel kScatterKernel{.supports =
                                [](const Call& call) {
                                  return call.op == &ops::kScatter &&
                                         toSize(elementCount(ops::walkOf(call).extent)) <= kMaxRanked;
                                },
                            .lower = lowerScatter};

}  // namespace ocellus::webgpu
