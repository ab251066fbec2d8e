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
constexpr double kDispatchCost = 6e6;
/// One thread makes an element's loads one after another, and they are all in the shader's text.
constexpr double kMaxInlinedCost = 128;
constexpr size_t kMaxPrologues = 4;
constexpr double kOutputsPerGroup = 256;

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

bool isPacked(const Graph& graph, const Node& node, const Kernel& kernel, ValueId id) {
  for (size_t i = 0, rest = kernel.packs; rest != 0; ++i, rest >>= 1) {
    if ((rest & 1) != 0 && node.inputs[i] == id) return graph.tensor(id).hasData();
  }
  return false;
}

size_t bindingsOf(const Graph& graph, const Node& node, const Kernel& kernel) {
  size_t count = 0;
  forEachValue(
      node, [&](ValueId id) { count += needsBinding(graph.tensor(id)) || isPacked(graph, node, kernel, id) ? 1 : 0; });
  return count;
}

bool fitsBuffers(const Graph& graph, const std::vector<Placement>& placements, const Node& node, const Kernel& kernel,
                 int64_t limit) {
  bool fits = true;
  forEachValue(node, [&](ValueId id) {
    const Tensor& root = graph.tensor(placements[id].root);
    const bool staysBytes = elementSize(root.dtype()) == 1 && isPacked(graph, node, kernel, id);
    // A third of the bytes in words leaves room for padding.
    fits = fits && deviceBytes(root) / (staysBytes ? 3 : 1) <= limit;
  });
  return fits;
}

/// The root that has the same rows and columns as the value, if nothing else reads either; or kNone.
ValueId soleSourceOf(const Lowering& lowering, const std::vector<uint32_t>& uses, ValueId value) {
  const Graph& graph = lowering.graph;
  while (const Node* producer = graph.producer(value)) {
    if (uses[value] != 1) break;
    if (lowering.places[value].root == value) return value;
    if (!ops::isReshaping(*producer) || densePitch(graph.shape(producer->inputs[0])) != densePitch(graph.shape(value)))
      break;
    value = producer->inputs[0];
  }
  return kNone;
}

/// What a node amounts to, with all that is inlined into it.
struct Totals {
  /// Loads for each element of the output.
  double cost = 0;
  size_t bindings = 0;
  size_t prologues = 0;
  /// Loads for each workgroup.
  double prologueCost = 0;
};

/// Adds the producer of an input to its reader's totals, if that can be done and saves time.
bool absorb(Totals& total, const Totals& producer, const Call& call, const Kernel& kernel, size_t input) {
  const double reads = kernel.readsOf(call, input);
  const auto elements = static_cast<double>(call.input(input).count());
  const auto outputs = static_cast<double>(call.output().count());
  const double added = producer.cost * reads * elements / outputs;
  // The value itself was counted on both sides.
  const Totals joint{total.cost + added, total.bindings + producer.bindings - 2, total.prologues + producer.prologues,
                     total.prologueCost + producer.prologueCost};
  const size_t room = kernel.define || kernel.takesPrologues ? kMaxPrologues : 0;
  const double repeated = (reads - 1) * elements * producer.cost + outputs / kOutputsPerGroup * producer.prologueCost;
  if (reads == 0 || joint.bindings > kMaxTensorBindings || joint.prologues > room ||
      (kernel.define ? added : producer.cost) > kMaxInlinedCost || repeated > kDispatchCost + 2 * elements) {
    return false;
  }
  total = joint;
  return true;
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
    const Kernel* kernel = bookkeeping ? nullptr : kernelFor(graph.call(node));
    const bool fits = kernel && (bindingsOf(graph, node, *kernel) <= kMaxTensorBindings || kernel->countsBindings);
    kernels.push_back(fits ? kernel : nullptr);
  }
  // A node that touches a buffer too large to bind goes to the CPU, which may change the placements.
  std::vector<Placement> placements;
  for (bool settled = false; !std::exchange(settled, true);) {
    placements = placeValues(graph, [&](const Node& node) {
      const Kernel* kernel = kernels[&node - graph.nodes.data()];
      return kernel ? !kernel->needsDense && !ops::isReshaping(node) : cpuAcceptsPitch(node);
    });
    for (size_t i = 0; i < kernels.size(); ++i) {
      if (!kernels[i] || fitsBuffers(graph, placements, graph.nodes[i], *kernels[i], options.maxBufferBytes)) continue;
      kernels[i] = nullptr;
      settled = false;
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
  std::vector<Totals> totals(graph.nodes.size());
  size_t batchStart = 0;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    if (lowering.memory.runsOn[i] == Processor::Cpu) batchStart = i + 1;
    if (lowering.memory.runsOn[i] != Processor::Gpu) continue;
    const Node& node = graph.nodes[i];
    const Call call = graph.call(node);
    const Kernel& kernel = *kernelFor(call);
    Totals& total = totals[i];
    total = {kernel.cost ? kernel.cost(call) : 0, bindingsOf(graph, node, kernel), kernel.hasPrologue ? 1U : 0U};

    for (size_t k = 0; k < node.inputs.size() && kernel.readsOf; ++k) {
      const ValueId input = node.inputs[k];
      const ValueId source = input == kNone ? kNone : soleSourceOf(lowering, uses, input);
      if (source == kNone) continue;
      const Node* producer = graph.producer(source);
      const uint32_t earlier = graph.values[source].producer;
      if (earlier < batchStart || lowering.memory.runsOn[earlier] != Processor::Gpu || aliases.isPinned(*producer) ||
          !kernelFor(graph.call(*producer))->define || !absorb(total, totals[earlier], call, kernel, k)) {
        continue;
      }
      lowering.inlined[input] = lowering.inlined[source] = true;
      lowering.costs[input] = totals[earlier].cost;
    }
    // From here on, an element is one load from shared memory.
    if (kernel.hasPrologue)
      total.prologueCost += std::exchange(total.cost, 1) * static_cast<double>(call.output().count());
  }
}

}  // namespace ocellus::webgpu
