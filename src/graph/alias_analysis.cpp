#include "graph/alias_analysis.h"

#include <algorithm>
#include <numeric>

namespace ocellus {

bool writesInput(const Node& node, size_t input) {
  return node.inputs[input] != kNone && ((node.effects().written >> node.op->argumentOfInput(input)) & 1) != 0;
}

bool outputMayAlias(const Node& node, size_t output, size_t input) {
  // A last result that is a list stands for all further outputs.
  const size_t result = std::min(output, node.op->schema().signature().results.size() - 1);
  return node.inputs[input] != kNone && ((node.effects().aliased[result] >> node.op->argumentOfInput(input)) & 1) != 0;
}

AliasAnalysis::AliasAnalysis(const Graph& graph) : parent_(graph.values.size()), written_(graph.values.size()) {
  std::iota(parent_.begin(), parent_.end(), 0);
  // A variable may be written where this graph does not show it: in a subgraph, or in another plan.
  for (ValueId id = 0; id < written_.size(); ++id) written_[id] = graph.values[id].variable != nullptr;
  for (const Node& node : graph.nodes) {
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      if (writesInput(node, input)) written_[classOf(node.inputs[input])] = true;
      for (size_t output = 0; output < node.outputs.size(); ++output) {
        if (!outputMayAlias(node, output, input)) continue;
        const ValueId source = classOf(node.inputs[input]);
        const ValueId joined = classOf(node.outputs[output]);
        parent_[joined] = source;
        if (written_[joined]) written_[source] = true;
      }
    }
  }
}

ValueId AliasAnalysis::classOf(ValueId value) const {
  while (value < parent_.size() && parent_[value] != value) value = parent_[value];
  return value;
}

bool AliasAnalysis::isWritten(ValueId value) const { return value < parent_.size() && written_[classOf(value)]; }

bool AliasAnalysis::isPinned(const Node& node) const {
  const auto written = [this](ValueId value) { return isWritten(value); };
  return !node.effects().isPure() || std::ranges::any_of(node.inputs, written) ||
         std::ranges::any_of(node.outputs, written);
}

}  // namespace ocellus
