#include "runtime/procedure.h"

#include <algorithm>
#include <cstring>

#include "ops/control.h"
#include "ops/postponed.h"
#include "passes/passes.h"
#include "passes/split.h"

namespace ocellus {
namespace {

constexpr size_t kMaxStages = 4;

bool matches(const Tensor& key, const Tensor& argument) {
  return key.dtype() == argument.dtype() && key.shape() == argument.shape() &&
         (!key.hasData() || std::memcmp(key.data(), argument.data(), key.byteSize()) == 0);
}

/// For a value that no node of the graph computes.
Tensor contentsOf(const Graph& graph, ValueId id) {
  const Value& value = graph.values[id];
  return value.storage ? *value.storage : value.tensor;
}

StageLoop loopOf(const Graph& outer, const Node& node) {
  const Call call = outer.call(node);
  const auto carried = static_cast<size_t>(call.integer("carried"));
  std::vector<Tensor> inputs;
  inputs.reserve(ops::kFirstCarried + carried);
  for (size_t i = 0; i < ops::kFirstCarried + carried; ++i) inputs.push_back(contentsOf(outer, node.inputs[i]));
  Graph body = call.subgraph("body");
  for (size_t i = 1 + carried; i < body.inputs.size(); ++i) {
    body.values[body.inputs[i]] = outer.values[node.inputs[i + 1]];
  }
  body.inputs.resize(1 + carried);
  return {inputs, Procedure(std::move(body)), call.outputs, outer.describe(node.origins)};
}

void planInParts(Stage& stage, const Graph& graph, Planner& planner) {
  Split split = splitGraph(graph);
  removeDeadCode(split.head);
  stage.placed = planner.plan(split.head, true);
  Graph& rest = split.rest;
  for (size_t i = 0; i < split.head.outputs.size(); ++i) {
    rest.values[split.head.outputs[i]].storage = std::make_shared<const Tensor>(stage.placed.plan.outputs[i]);
  }
  if (split.loop) stage.loop = loopOf(rest, *split.loop);
  for (const ValueId awaited : split.awaited) stage.awaited.push_back(contentsOf(rest, awaited));
  rest.inputs = split.awaited;
  if (split.loop) rest.inputs.insert(rest.inputs.end(), split.loop->outputs.begin(), split.loop->outputs.end());
  removeDeadCode(rest);
  stage.rest.emplace(std::move(rest), split.awaited.size());
}

}  // namespace

Procedure::Procedure(Graph graph, size_t awaited) : graph_(std::move(graph)), awaited_(awaited) {
  forEachGraph(graph_, [this](const Graph& part) {
    translatesLate_ = translatesLate_ || std::ranges::count(part.nodes, &ops::kPostponed, &Node::op) != 0;
  });
}

const std::shared_ptr<Stage>& Procedure::stageFor(std::span<const Tensor> arguments, Planner& planner) {
  const auto found = std::ranges::find_if(
      stages_, [&](const auto& stage) { return std::ranges::equal(stage->key, arguments, matches); });
  if (found != stages_.end()) {
    std::rotate(found, found + 1, stages_.end());
    planner.refresh(stages_.back()->placed);
  } else {
    // The oldest goes only now, so that the new one can take over the weights derived for it.
    stages_.push_back(makeStage(arguments, planner));
    if (stages_.size() > kMaxStages) stages_.erase(stages_.begin());
  }
  return stages_.back();
}

std::shared_ptr<Stage> Procedure::makeStage(std::span<const Tensor> arguments, Planner& planner) const {
  auto stage = std::make_shared<Stage>();
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Tensor& declared = graph_.tensor(graph_.inputs[i]);
    if (!declared.isOpaque() && (declared.dtype() != arguments[i].dtype() || declared.rank() != arguments[i].rank())) {
      unsupported("a value that changes from ", declared, " to ", arguments[i], " is not supported");
    }
    stage->key.push_back(i < awaited_ ? arguments[i].clone() : arguments[i].borrowing(nullptr));
  }
  Graph bound = planner.bind(graph_, stage->key);
  if (translatesLate_) {
    planner.simplify(bound);
    planner.pack(bound);
  }
  for (const ValueId output : bound.outputs) stage->resultTypes.push_back(bound.tensor(output).borrowing(nullptr));
  if (isStatic(bound)) {
    stage->placed = planner.plan(bound, false);
  } else {
    planInParts(*stage, bound, planner);
  }
  return stage;
}

Graph& Procedure::restart() {
  stages_.clear();
  return graph_;
}

void Procedure::forgetBefore(uint64_t run) {
  std::erase_if(stages_, [run](const auto& stage) { return stage->run < run; });
  for (const auto& stage : stages_) {
    if (stage->loop) stage->loop->body.forgetBefore(run);
    if (stage->rest) stage->rest->forgetBefore(run);
  }
}

}  // namespace ocellus
