#include "runtime/cut.h"

#include <algorithm>

#include "ops/sequence.h"

namespace ocellus {

void keepFirstOperators(Model& model, size_t count) {
  Graph& graph = model.graph;
  const auto isKept = [count](const Node& node) { return node.origins.empty() || node.origins[0] < count; };
  Values handedOn;
  const auto handOn = [&](ValueId value) {
    const Node* producer = graph.producer(value);
    if (producer && isKept(*producer) && producer->op != &ops::kSequence && std::ranges::count(handedOn, value) == 0) {
      handedOn.push_back(value);
    }
  };
  for (const Node& node : graph.nodes) {
    if (!isKept(node)) std::ranges::for_each(node.inputs, handOn);
  }
  const auto firstState = graph.outputs.begin() + std::ssize(model.outputs);
  std::for_each(graph.outputs.begin(), firstState, handOn);

  graph.outputs.erase(graph.outputs.begin(), firstState);
  graph.outputs.insert(graph.outputs.begin(), handedOn.begin(), handedOn.end());
  model.outputs.clear();
  for (const ValueId value : handedOn) {
    model.outputs.push_back({graph.describe(graph.producer(value)->origins), graph.tensor(value).dtype()});
  }
}

}  // namespace ocellus
