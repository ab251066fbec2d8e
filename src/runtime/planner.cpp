#include "runtime/planner.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/growth_limit.h"
#include "passes/passes.h"

namespace ocellus {

void Planner::simplify(Graph& graph) {
  const GrowthLimit limit(options_.fileBytes);
  std::erase_if(variables_, [](const auto& variable) { return variable.expired(); });
  forEachGraph(graph, [this](Graph& part) {
    if (part.isSimplified) return;
    removeDeadCode(part);
    if (options_.optimize) part = simplifyModel(std::move(part));
    part.isSimplified = true;
    for (const Value& value : part.values) {
      const auto isThisOne = [&](const auto& known) { return known.lock() == value.variable; };
      if (value.variable && std::ranges::none_of(variables_, isThisOne)) variables_.push_back(value.variable);
    }
  });
}

void Planner::pack(Graph& graph) const {
  forEachGraph(graph, [this](Graph& part) { backend_->prepare(part); });
}

Graph Planner::bind(const Graph& graph, std::span<const Tensor> inputs) const {
  const GrowthLimit limit(options_.fileBytes);
  return bindInputs(graph, inputs, options_.optimize);
}

PlacedPlan Planner::plan(const Graph& graph, bool keepOutputs) {
  for (const Node& node : graph.nodes) {
    // Refuses a huge tensor before any table is made for it.
    for (const ValueId output : node.outputs) graph.tensor(output).byteSize();
  }
  PlacedPlan placed;
  Graph& optimized = placed.plan.graph = options_.optimize ? optimizeForShapes(graph) : graph;
  if (keepOutputs) {
    const MemoryPlan memory = backend_->place(optimized, false);
    for (const ValueId output : optimized.outputs) {
      const ValueId root = memory.placements[output].root;
      Value& value = optimized.values[root];
      if (memory.arenaOffsets[root] < 0 || value.storage) continue;
      value.storage = std::make_shared<const Tensor>(Tensor::allocate(value.tensor.dtype(), value.tensor.shape()));
    }
  }
  placed.memory = backend_->place(optimized, options_.reuseBuffers);
  refresh(placed);
  if (sink) sink->reportSettings("plan", backend_->settingsOf(placed.plan));
  return placed;
}

void Planner::refresh(PlacedPlan& placed) {
  if (placed.arena == arena_) return;
  if (!backend_->hasRoomFor(placed.memory)) ++arena_;
  // The old steps live on for now, so that the new ones take over the weights derived for them.
  const auto earlier = std::exchange(placed.plan.steps, {});
  placed.plan.inputs.clear();
  placed.plan.outputs.clear();
  backend_->compile(placed.plan, placed.memory);
  placed.arena = arena_;
}

void Planner::resetVariables() {
  for (const auto& known : variables_) {
    const std::shared_ptr<Variable> variable = known.lock();
    if (variable) std::memcpy(variable->current.data(), variable->initial.data(), variable->initial.byteSize());
  }
}

}  // namespace ocellus
