// Any data movement. One dispatch copies the regions of several sources: each thread finds its
// region in a table, and its element or its four within that.
#include <algorithm>
#include <utility>

#include "backend/webgpu/kernel.h"

namespace ocellus::webgpu {
namespace {

/// Keeps the search for a thread's region short.
constexpr size_t kMaxRegions = 32;

/// Whether the view visits whole fours of the value.
bool isInFours(const Place& place, const Shape& extent, const StridedView& view) {
  int64_t bits = place.pitch | densePitch(place.type.shape()) | extent.back() | view.offset;
  for (const int64_t stride : view.strides.slice(0, extent.size() - 1)) bits |= stride;
  return bits % 4 == 0 && view.strides.back() == 1;
}

void copyRegions(Lowering& lowering, const Node& node, std::span<const Region> regions,
                 const std::vector<ValueId>& sources) {
  const bool fours = std::ranges::all_of(regions, [&](const Region& region) {
    return isInFours(lowering.places[node.inputs[region.input]], region.extent, region.source) &&
           isInFours(lowering.places[node.output()], region.extent, region.target);
  });
  size_t rank = 1;
  for (const Region& region : regions) rank = std::max(rank, region.extent.size());
  // For each region: its end among the threads, its source and two offsets; then, last axis first, a
  // size and two strides.
  std::vector<int32_t> table;
  int64_t threads = 0;
  const auto append = [&](std::initializer_list<int64_t> numbers) {
    for (const int64_t number : numbers) table.push_back(static_cast<int32_t>(number));
  };
  for (const Region& region : regions) {
    threads += elementCount(region.extent) / (fours ? 4 : 1);
    append({threads, std::ranges::find(sources, node.inputs[region.input]) - sources.begin(), region.source.offset,
            region.target.offset});
    for (size_t axis = region.extent.size(); axis-- > 0;) {
      const int64_t unit = fours && axis + 1 == region.extent.size() ? 4 : 1;
      append({region.extent[axis] / unit, region.source.strides[axis] * unit, region.target.strides[axis] * unit});
    }
    for (size_t missing = region.extent.size(); missing < rank; ++missing) append({1, 0, 0});
  }

  Shader shader(lowering, node);
  const std::string target = shader.write(node.output());
  std::string cases;
  for (size_t i = 0; i < sources.size(); ++i) {
    cases += shader.fill(fours ? "$case { $y_setFour(to / $to, to % $to, $x_four(source / $from, source % $from)); }\n"
                               : "$case { $y_setRaw(to, $x_raw(source)); }\n",
                         {{"case", i == 0 ? "default" : text("case ", i)},
                          {"y", target},
                          {"x", shader.read(sources[i])},
                          {"to", lowering.places[node.output()].pitch},
                          {"from", lowering.places[sources[i]].pitch}});
  }
  shader.finishEach("copy", threads, R"(
var entry = 0;
var rest = thread;
while (thread >= $table(entry)) { rest = thread - $table(entry); entry += 4 + 3 * $rank; }
var source = $table(entry + 2);
var to = $table(entry + 3);
for (var axis = 0; axis < $rank; axis++) {
  let at = entry + 4 + 3 * axis;
  let position = rest % $table(at);
  rest /= $table(at);
  source += position * $table(at + 1);
  to += position * $table(at + 2);
}
switch ($table(entry + 1)) { $cases })",
                    {{"table", shader.table(table)}, {"rank", text(rank)}, {"cases", cases}});
}

void lower(Lowering& lowering, const Node& node) {
  std::vector<Region> regions;
  std::vector<ValueId> sources;
  for (Region region : regionsToCopy(lowering.graph, lowering.memory.placements, node)) {
    const ValueId source = node.inputs[region.input];
    const auto isNew = [&] { return std::ranges::count(sources, source) == 0; };
    if (regions.size() == kMaxRegions || (isNew() && sources.size() + 1 == kMaxTensorBindings)) {
      copyRegions(lowering, node, std::exchange(regions, {}), std::exchange(sources, {}));
    }
    if (isNew()) sources.push_back(source);
    std::array<Dims, 2> strides{region.source.strides, region.target.strides};
    mergeAxes(region.extent, strides, 1);
    regions.push_back(
        {region.input, region.extent, {region.source.offset, strides[0]}, {region.target.offset, strides[1]}});
  }
  if (!regions.empty()) copyRegions(lowering, node, regions, sources);
}

}  // namespace

const Kernel kCopyKernel{
    .supports = [](const Call& call) { return call.op->regions != nullptr; }, .lower = lower, .countsBindings = true};

}  // namespace ocellus::webgpu
