#include "backend/webgpu/assignment.h"

#include <algorithm>
#include <utility>

#include "backend/webgpu/kernel.h"
#include "backend/webgpu/words.h"
#include "graph/alias_analysis.h"
#include "ops/view.h"

namespace ocellus::webgpu {
namespace {

/// A dispatch and a trip through memory take about as long as this many loads, on a modest GPU.
constexpr double kDispatchCost = 2e6;

void forEachValue(const Node& node, FunctionRef<void(ValueId)> visit) {
  for (const auto* values : {&node.inputs, &node.outputs}) {
    for (const ValueId value : *values) {
      if (value != kNone) visit(value);
    }
  }
}

/// A counter or a condition is not worth a trip to the GPU.
bool isBookkeeping(const Graph& graph) {
  bool small = true;
  for (const Node& node : graph.nodes) {
    forEachValue(node, [&](ValueId id) {
      small = small && !isFloat(graph.tensor(id).dtype()) && graph.tensor(id).count() == 1;
    });
  }
  return small;
}

bool fitsBindings(const Graph& graph, const Node& node) {
  size_t count = 0;
  forEachValue(node, [&](ValueId id) { count += needsBinding(graph.tensor(id)) ? 1 : 0; });
  // A copy takes as many dispatches as it needs.
  return count <= kMaxTensorBindings || node.op->regions != nullptr;
}

bool doesNothing(const Graph& graph, const std::vector<Placement>& placements, const Node& node) {
  if (node.op->regions != nullptr) return regionsToCopy(graph, placements, node).empty();
  return !node.outputs.empty() &&
         std::ranges::all_of(node.outputs, [&](ValueId id) { return graph.shape(id).contains(0); });
}

}  // namespace

MemoryPlan assignAndPlace(const Graph& graph, const Options& options, AcceptsPitch cpuAcceptsPitch, bool reuse) {
  const bool bookkeeping = isBookkeeping(graph);
  std::vector<const Kernel*> kernels;
  kernels.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    kernels.push_back(!bookkeeping && fitsBindings(graph, node) ? kernelFor(graph.call(node)) : nullptr);
  }
  // A node that touches a buffer too large to bind goes to the CPU, which may change the placements.
  std::vector<Placement> placements;
  for (bool settled = false; !std::exchange(settled, true);) {
    placements = placeValues(graph, [&](const Node& node) {
      const Kernel* kernel = kernels[&node - graph.nodes.data()];
      return kernel ? !kernel->needsDense && !ops::isReshaping(node) : cpuAcceptsPitch(node);
    });
    for (size_t i = 0; i < kernels.size(); ++i) {
      forEachValue(graph.nodes[i], [&](ValueId id) {
        if (!kernels[i] || deviceBytes(graph.tensor(placements[id].root)) <= options.maxBufferBytes) return;
        kernels[i] = nullptr;
        settled = false;
      });
    }
  }

  std::vector<Processor> runsOn;
  std::vector<bool> onHost(graph.values.size());
  const auto markOnHost = [&](ValueId id) { onHost[placements[id].root] = true; };
  for (size_t i = 0; i < kernels.size(); ++i) {
    const bool idle = doesNothing(graph, placements, graph.nodes[i]);
    runsOn.push_back(idle ? Processor::None : (kernels[i] ? Processor::Gpu : Processor::Cpu));
    if (runsOn.back() == Processor::Cpu) forEachValue(graph.nodes[i], markOnHost);
  }
  std::ranges::for_each(graph.inputs, markOnHost);
  std::ranges::for_each(graph.outputs, markOnHost);
  MemoryPlan memory = planArena(graph, placements, [&](ValueId root) -> bool { return onHost[root]; }, reuse);
  memory.runsOn = std::move(runsOn);
  return memory;
}

void chooseInlining(Lowering& lowering) {
  const Graph& graph = lowering.graph;
  const AliasAnalysis aliases(graph);
  const std::vector<uint32_t> uses = graph.countUses();
  // By node, with all that is inlined into it.
  struct Totals {
    double cost = 0;
    size_t bindings = 0;
  };
  std::vector<Totals> totals(graph.nodes.size());
  size_t batchStart = 0;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    if (lowering.memory.runsOn[i] == Processor::Cpu) batchStart = i + 1;
    if (lowering.memory.runsOn[i] != Processor::Gpu) continue;
    const Node& node = graph.nodes[i];
    const Call call = graph.call(node);
    const Kernel& kernel = *kernelFor(call);
    Totals& total = totals[i];
    total.cost = kernel.cost ? kernel.cost(call) : 0;
    forEachValue(node, [&](ValueId id) { total.bindings += needsBinding(graph.tensor(id)) ? 1 : 0; });

    for (size_t k = 0; k < node.inputs.size() && kernel.readsOf; ++k) {
      const ValueId input = node.inputs[k];
      const Node* producer = graph.producer(input);
      if (producer == nullptr || uses[input] != 1 || lowering.places[input].root != input) continue;
      const uint32_t earlier = graph.values[input].producer;
      if (earlier < batchStart || lowering.memory.runsOn[earlier] != Processor::Gpu || aliases.isPinned(*producer) ||
          !kernelFor(graph.call(*producer))->define) {
        continue;
      }
      const double reads = kernel.readsOf(call, k);
      const auto elements = static_cast<double>(call.input(k).count());
      // The value itself was counted on both sides.
      const size_t bindings = total.bindings + totals[earlier].bindings - 2;
      if (reads == 0 || bindings > kMaxTensorBindings ||
          (reads - 1) * elements * totals[earlier].cost > kDispatchCost + 2 * elements)
        continue;
      lowering.inlined[input] = true;
      total.bindings = bindings;
      total.cost += totals[earlier].cost * reads * elements / static_cast<double>(call.output().count());
    }
  }
}

}  // namespace ocellus::webgpu
