// All data movement. One dispatch copies the regions of several sources: each thread finds its
// region in a table, and its element within that.
#include <algorithm>
#include <utility>

#include "backend/webgpu/kernel.h"

namespace ocellus::webgpu {
namespace {

/// Keeps the search for a thread's region short.
constexpr size_t kMaxRegions = 32;

void copyRegions(Lowering& lowering, const Node& node, std::span<const Region> regions,
                 const std::vector<ValueId>& sources) {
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
    threads += elementCount(region.extent);
    append({threads, std::ranges::find(sources, node.inputs[region.input]) - sources.begin(), region.source.offset,
            region.target.offset});
    for (size_t axis = region.extent.size(); axis-- > 0;) {
      append({region.extent[axis], region.source.strides[axis], region.target.strides[axis]});
    }
    for (size_t missing = region.extent.size(); missing < rank; ++missing) append({1, 0, 0});
  }

  Shader shader(lowering, node);
  const std::string target = shader.write(node.output());
  std::string cases;
  for (size_t i = 0; i < sources.size(); ++i) {
    cases += text(i == 0 ? "default" : text("case ", i), " { ", target, "_setRaw(to, ", shader.read(sources[i]),
                  "_raw(source)); }\n");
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

const Kernel kCopyKernel{.supports = [](const Call& call) { return call.op->regions != nullptr; }, .lower = lower};

}  // namespace ocellus::webgpu
