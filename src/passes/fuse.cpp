#include <algorithm>
#include <utility>

#include "graph/alias_analysis.h"
#include "ops/elementwise.h"
#include "passes/passes.h"

namespace ocellus {
namespace {

/// A program under construction, with the values that its operands stand for.
struct Expression {
  Program program;
  Values operands;

  Register operandFor(ValueId value) {
    const auto found = std::ranges::find(operands, value);
    if (found != operands.end()) return Register::operand(found - operands.begin());
    operands.push_back(value);
    return Register::operand(operands.size() - 1);
  }

  /// Appends an elementwise node's program. Where it reads `known`, it gets the result so far.
  void append(const Node& node, ValueId known) {
    const size_t base = program.size();
    for (Instruction instruction : std::get<Program>(node.attributes[0])) {
      for (Register& argument : instruction.used()) {
        if (!argument.isOperand) {
          argument = Register::result(base + argument.index);
        } else {
          const ValueId value = node.inputs[argument.index];
          argument = value == known ? Register::result(base - 1) : operandFor(value);
        }
      }
      program.push_back(instruction);
    }
  }

  bool fits() const { return program.size() <= kMaxProgramSize && operands.size() <= kMaxProgramSize; }
};

/// An epilogue sees its anchor's result as rows of channels.
bool suitsEpilogue(const Shape& operand, const Shape& result) {
  const int64_t count = elementCount(operand);
  return operand == result || count == 1 || (count == result.back() && operand.back() == count);
}

class Fuser {
 public:
  explicit Fuser(Graph& graph) : graph_(graph), aliases_(graph), uses_(graph.countUses()) {}

  /// Programs grow first, so that one which reads an anchor's result twice is its only reader.
  void run() {
    for (Node& node : graph_.nodes) {
      while (isProgram(&node) && absorbProducer(node)) {
      }
    }
    for (Node& node : graph_.nodes) {
      if (isProgram(&node) && ops::isAllFloat32(graph_.call(node))) becomeEpilogue(node);
    }
  }

 private:
  bool isProgram(const Node* node) const {
    return node != nullptr && node->op == &ops::kElementwise && !aliases_.isPinned(*node);
  }

  /// Fusing a value that is broadcast, or that others read, would compute it more than once.
  bool ownsInput(const Node& node, ValueId input) const {
    return graph_.shape(input) == graph_.shape(node.output()) &&
           std::cmp_equal(uses_[input], std::ranges::count(node.inputs, input));
  }

  bool absorbProducer(Node& node) {
    for (const ValueId input : node.inputs) {
      Node* producer = graph_.producer(input);
      if (!isProgram(producer) || !ownsInput(node, input)) continue;
      Expression merged;
      merged.append(*producer, kNone);
      merged.append(node, input);
      if (!merged.fits()) continue;
      for (const ValueId value : producer->inputs) --uses_[value];
      for (const ValueId value : node.inputs) --uses_[value];
      for (const ValueId value : merged.operands) ++uses_[value];
      node.inputs = merged.operands;
      node.attributes[0] = merged.program;
      mergeOrigins(node.origins, producer->origins);
      producer->op = nullptr;
      return true;
    }
    return false;
  }

  /// The anchor moves down to the program's place, where all the other operands are ready.
  void becomeEpilogue(Node& node) {
    const Shape& shape = graph_.shape(node.output());
    Node* anchor = nullptr;
    for (const ValueId input : node.inputs) {
      if (!shape.empty() && !suitsEpilogue(graph_.shape(input), shape)) return;
      Node* producer = graph_.producer(input);
      if (ops::isAnchor(producer) && ownsInput(node, input) && !aliases_.isPinned(*producer) &&
          std::get<Program>(*producer->findAttribute("epilogue")).empty() && (anchor == nullptr || producer > anchor)) {
        anchor = producer;
      }
    }
    if (anchor == nullptr) return;

    Expression epilogue{{}, {anchor->output()}};
    epilogue.append(node, kNone);
    anchor->inputs.insert(anchor->inputs.end(), epilogue.operands.begin() + 1, epilogue.operands.end());
    *anchor->findAttribute("epilogue") = epilogue.program;
    anchor->outputs = node.outputs;
    mergeOrigins(anchor->origins, node.origins);
    node = std::exchange(*anchor, Node{});
  }

  Graph& graph_;
  AliasAnalysis aliases_;
  std::vector<uint32_t> uses_;
};

}  // namespace

void fuse(Graph& graph) {
  Fuser(graph).run();
  removeDeadCode(graph);
}

}  // namespace ocellus
