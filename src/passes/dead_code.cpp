#include <algorithm>

#include "passes/passes.h"

namespace ocellus {

void removeDeadCode(Graph& graph) {
  std::vector<bool> live(graph.values.size());
  for (const ValueId output : graph.outputs) live[output] = true;
  for (const ValueId input : graph.inputs) live[input] = true;
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    Node& node = graph.nodes[i];
    if (node.op == nullptr) continue;
    if (node.effects().written == 0 &&
        std::ranges::none_of(node.outputs, [&](ValueId id) -> bool { return live[id]; })) {
      node.op = nullptr;
      continue;
    }
    for (const ValueId output : node.outputs) live[output] = true;
    for (const ValueId input : node.inputs) {
      if (input != kNone) live[input] = true;
    }
  }

  std::erase_if(graph.nodes, [](const Node& node) { return node.op == nullptr; });
  for (ValueId id = 0; id < live.size(); ++id) {
    if (!live[id]) graph.values[id] = Value{Tensor()};
  }
  for (uint32_t i = 0; i < graph.nodes.size(); ++i) {
    for (const ValueId output : graph.nodes[i].outputs) graph.values[output].producer = i;
  }
}

}  // namespace ocellus
