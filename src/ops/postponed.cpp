#include "ops/postponed.h"

#include <algorithm>

#include "ops/sequence.h"

namespace ocellus::ops {
namespace {

/// The values with each sequence replaced by its elements.
void appendTensors(const Graph& graph, const Values& values, Values& tensors) {
  for (const ValueId value : values) {
    if (sequenceKind(graph, value)) {
      appendTensors(graph, graph.producer(value)->inputs, tensors);
    } else if (!graph.constant(value)) {
      tensors.push_back(value);
    }
  }
}

/// Those of `candidates` from which `needed` is computed.
Values sourcesOf(const Graph& graph, ValueId needed, const Values& candidates) {
  Values sources;
  std::vector<bool> seen(graph.values.size());
  for (Values pending{needed}; !pending.empty();) {
    const ValueId value = pending.back();
    pending.pop_back();
    if (value == kNone || seen[value]) continue;
    seen[value] = true;
    if (std::ranges::count(candidates, value) != 0) {
      sources.push_back(value);
    } else if (const Node* node = graph.producer(value)) {
      pending.insert(pending.end(), node->inputs.begin(), node->inputs.end());
    }
  }
  return sources;
}

Values awaitedInputs(const Graph& graph, const Values& inputs, const NotYetKnown& obstacle) {
  Values tensors;
  appendTensors(graph, inputs, tensors);
  if (obstacle.needed != kNone) return sourcesOf(graph, obstacle.needed, tensors);
  // A size that is still open when those of all inputs are known must depend on their data.
  return std::ranges::all_of(tensors, [&](ValueId id) { return isStatic(graph.shape(id)); }) ? tensors : Values();
}

}  // namespace

const Operator kPostponed{
    .signature =
        "postponed(Tensor[] inputs, *, Translator translator, int given, int results, bool writes) -> Tensor[]",
    .infer = [](Call& call) { call.outputs.assign(static_cast<size_t>(call.integer("results")), Tensor::opaque()); },
    .effects = {.random = true, .writes = {"inputs"}, .writeFlag = "writes"},
    .isControl = true,
};

Values postpone(Builder& b, const std::shared_ptr<const Translator>& translator, const Values& inputs, size_t results,
                const NotYetKnown* obstacle) {
  Values all = obstacle ? awaitedInputs(b.graph(), inputs, *obstacle) : Values();
  all.insert(all.begin(), inputs.begin(), inputs.end());
  // An operator with no results is there for its effect.
  return b.emitAll(kPostponed, all,
                   {translator, attribute(inputs.size()), attribute(results), attribute(results == 0)});
}

}  // namespace ocellus::ops
