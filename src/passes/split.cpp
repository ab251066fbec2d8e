#include "passes/split.h"

#include <algorithm>

#include "graph/alias_analysis.h"
#include "ops/control.h"
#include "ops/postponed.h"
#include "ops/sequence.h"

namespace ocellus {
namespace {

bool isPlannable(const Graph& graph, const Node& node) {
  return !node.op->isControl &&
         std::ranges::all_of(node.outputs, [&](ValueId output) { return isStatic(graph.shape(output)); });
}

bool isSizing(const Graph& graph, const Node& node, size_t input) {
  if (node.op == &ops::kPostponed) return static_cast<int64_t>(input) >= graph.call(node).integer("given");
  const std::string& name = node.op->schema().signature().arguments[node.op->argumentOfInput(input)].name;
  return std::ranges::count(node.op->sizing, name) != 0;
}

class Splitter {
 public:
  explicit Splitter(const Graph& graph) : graph_(graph), aliases_(graph), late_(graph.values.size()) {
    for (Graph* part : {&split_.head, &split_.rest}) {
      part->values = graph.values;
      part->sources = graph.sources;
    }
    split_.head.inputs = graph.inputs;
    split_.rest.outputs = graph.outputs;
  }

  Split run() {
    for (const Node& node : graph_.nodes) place(node);
    for (const ValueId output : graph_.outputs) pass(output);
    if (!split_.loop && split_.awaited.empty()) {
      const Node& stuck = split_.rest.nodes.back();
      unsupported(graph_.describe(stuck.origins), stuck.op == &ops::kSequence
                                                      ? " gives a sequence, which cannot be an output"
                                                      : " needs sizes or data that no run can supply");
    }
    for (Graph* part : {&split_.head, &split_.rest}) {
      for (Value& value : part->values) value.producer = kNone;
      for (uint32_t i = 0; i < part->nodes.size(); ++i) {
        for (const ValueId output : part->nodes[i].outputs) part->values[output].producer = i;
      }
    }
    return std::move(split_);
  }

 private:
  bool isEarly(ValueId value) const { return value != kNone && !late_[value] && !graph_.constant(value); }

  void place(const Node& node) {
    const bool pinned = aliases_.isPinned(node);
    const bool canRun = !(pinned && pinnedIsLate_) &&
                        std::ranges::none_of(node.inputs, [&](ValueId id) -> bool { return id != kNone && late_[id]; });
    if (canRun && isPlannable(graph_, node)) return split_.head.nodes.push_back(node);

    pinnedIsLate_ = pinnedIsLate_ || pinned;
    for (const ValueId input : node.inputs) pass(input);
    if (canRun && node.op == &ops::kLoop && !split_.loop) {
      split_.loop = node;
    } else {
      split_.rest.nodes.push_back(node);
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        if (isEarly(node.inputs[i]) && isSizing(graph_, node, i)) addOnce(split_.awaited, node.inputs[i]);
      }
    }
    for (const ValueId output : node.outputs) late_[output] = true;
  }

  void pass(ValueId value) {
    if (!isEarly(value)) return;
    if (graph_.producer(value) || std::ranges::count(graph_.inputs, value) != 0) addOnce(split_.head.outputs, value);
  }

  static void addOnce(Values& values, ValueId value) {
    if (std::ranges::count(values, value) == 0) values.push_back(value);
  }

  const Graph& graph_;
  AliasAnalysis aliases_;
  /// By value: the head does not compute it.
  std::vector<bool> late_;
  bool pinnedIsLate_ = false;
  Split split_;
};

}  // namespace

bool isStatic(const Graph& graph) {
  return std::ranges::all_of(graph.nodes, [&](const Node& node) { return isPlannable(graph, node); });
}

Split splitGraph(const Graph& graph) { return Splitter(graph).run(); }

}  // namespace ocellus
