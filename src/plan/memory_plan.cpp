#include "plan/memory_plan.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "base/sort.h"

namespace ocellus {
namespace {

/// A root lives as long as any value that is placed in it.
std::vector<Allocation> findAllocations(const Graph& graph, const std::vector<Placement>& placements) {
  std::vector<Allocation> allocations;
  std::vector<uint32_t> indexOfRoot(graph.values.size(), kNone);
  const auto touch = [&](ValueId value, size_t time) {
    if (value == kNone) return;
    const ValueId root = placements[value].root;
    const Value& stored = graph.values[root];
    if (stored.tensor.hasData() || stored.prepared || stored.variable || stored.storage) return;
    if (indexOfRoot[root] == kNone) {
      indexOfRoot[root] = static_cast<uint32_t>(allocations.size());
      allocations.push_back(
          {root, static_cast<int64_t>(roundUp(stored.tensor.byteSize(), Buffer::kAlignment)), time, time});
    }
    allocations[indexOfRoot[root]].lastUse = time;
  };
  for (const ValueId input : graph.inputs) touch(input, 0);
  for (size_t time = 0; time < graph.nodes.size(); ++time) {
    for (const ValueId input : graph.nodes[time].inputs) touch(input, time);
    for (const ValueId output : graph.nodes[time].outputs) touch(output, time);
  }
  for (const ValueId output : graph.outputs) touch(output, graph.nodes.size());
  return allocations;
}

void overwriteDeadInputs(const Graph& graph, std::vector<Placement>& placements, WorksInPlace worksInPlace) {
  // By root, the node after which it is dead, and the root that it has been moved to.
  std::vector<size_t> lastUse(graph.values.size(), SIZE_MAX);
  std::vector<ValueId> homes(graph.values.size());
  std::iota(homes.begin(), homes.end(), 0);
  for (const Allocation& allocation : findAllocations(graph, placements)) lastUse[allocation.root] = allocation.lastUse;
  for (size_t time = 0; time < graph.nodes.size(); ++time) {
    const Node& node = graph.nodes[time];
    if (!worksInPlace(node) || lastUse[node.output()] == SIZE_MAX) continue;
    const Tensor& output = graph.tensor(node.output());
    for (const ValueId input : node.inputs) {
      const ValueId root = placements[input].root;
      const auto overlaps = [&](ValueId other) { return other != input && placements[other].root == root; };
      if (lastUse[root] == time && graph.tensor(input).dtype() == output.dtype() &&
          graph.shape(input) == output.shape() && graph.tensor(root).byteSize() == output.byteSize() &&
          std::ranges::none_of(node.inputs, overlaps)) {
        homes[node.output()] = homes[root];
      }
    }
  }
  for (Placement& placement : placements) placement.root = homes[placement.root];
}

}  // namespace

MemoryPlan planMemory(const Graph& graph, AcceptsPitch acceptsPitch, bool reuse, WorksInPlace worksInPlace) {
  std::vector<Placement> placements = placeValues(graph, acceptsPitch);
  if (reuse && worksInPlace != nullptr) overwriteDeadInputs(graph, placements, worksInPlace);
  return planArena(graph, std::move(placements), [](ValueId) { return true; }, reuse);
}

MemoryPlan planArena(const Graph& graph, std::vector<Placement> placements, FunctionRef<bool(ValueId)> needsRoom,
                     bool reuse) {
  MemoryPlan plan{std::move(placements)};
  plan.allocations = findAllocations(graph, plan.placements);
  std::erase_if(plan.allocations, [&](const Allocation& allocation) { return !needsRoom(allocation.root); });
  plan.arenaOffsets.assign(graph.values.size(), -1);

  // Largest first, each in the lowest gap between those that are live at the same time.
  heapSort(plan.allocations, [](const Allocation& a, const Allocation& b) {
    return a.bytes != b.bytes ? a.bytes > b.bytes : a.root < b.root;
  });
  const auto offsetOf = [&](const Allocation* allocation) { return plan.arenaOffsets[allocation->root]; };
  std::vector<const Allocation*> byOffset;
  for (const Allocation& next : plan.allocations) {
    int64_t offset = 0;
    for (const Allocation* other : byOffset) {
      if (reuse && (other->lastUse < next.firstUse || next.lastUse < other->firstUse)) continue;
      if (offset + next.bytes <= offsetOf(other)) break;
      offset = std::max(offset, offsetOf(other) + other->bytes);
    }
    plan.arenaOffsets[next.root] = offset;
    plan.arenaBytes = std::max(plan.arenaBytes, offset + next.bytes);
    byOffset.insert(std::ranges::upper_bound(byOffset, offset, {}, offsetOf), &next);
  }
  return plan;
}

}  // namespace ocellus
