#include "graph/graph.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace ocellus {

void mergeOrigins(Origins& into, const Origins& more) {
  for (const uint32_t origin : more) {
    const auto place = std::ranges::lower_bound(into, origin);
    if (place == into.end() || *place != origin) into.insert(place, origin);
  }
}

std::shared_ptr<Variable> Variable::startingAt(const Tensor& initial) {
  return std::make_shared<Variable>(Variable{initial, initial.clone()});
}

Attribute* Node::findAttribute(std::string_view name) {
  const std::optional<size_t> index = op->findAttribute(name);
  return index ? &attributes[*index] : nullptr;
}

ValueId Graph::add(Value value) {
  constexpr size_t kMaxValues = 1 << 20;
  if (values.size() == kMaxValues) fail(ErrorCode::LimitExceeded, "a graph may have at most ", kMaxValues, " values");
  values.push_back(std::move(value));
  return static_cast<ValueId>(values.size() - 1);
}

const Tensor* Graph::constant(ValueId id) const { return id != kNone && tensor(id).hasData() ? &tensor(id) : nullptr; }

const Node* Graph::producer(ValueId id) const {
  return id == kNone || values[id].producer == kNone ? nullptr : &nodes[values[id].producer];
}

Node* Graph::producer(ValueId id) { return const_cast<Node*>(std::as_const(*this).producer(id)); }

Call Graph::call(const Node& node) const {
  Call result{node.op, &node.attributes, {}, {}};
  result.inputs.reserve(node.inputs.size());
  for (const ValueId input : node.inputs) result.inputs.push_back(input == kNone ? nullptr : &tensor(input));
  for (const ValueId output : node.outputs) result.outputs.push_back(tensor(output));
  return result;
}

std::vector<uint32_t> Graph::countUses() const {
  std::vector<uint32_t> uses(values.size());
  for (const Node& node : nodes) {
    for (const ValueId input : node.inputs) {
      if (input != kNone) ++uses[input];
    }
  }
  for (const ValueId output : outputs) ++uses[output];
  return uses;
}

std::string Graph::describe(const Origins& origins) const {
  return sources && !origins.empty() ? text((*sources)[origins.front()]) : "a node";
}

void forEachGraph(Graph& graph, FunctionRef<void(Graph&)> visit) {
  visit(graph);
  for (const Node& node : graph.nodes) {
    for (const Attribute& value : node.attributes) {
      if (const auto* subgraph = std::get_if<SharedGraph>(&value)) forEachGraph(**subgraph, visit);
    }
  }
}

void appendText(std::string& out, const SourceNode& source) { out += text(source.type, " '", source.name, "'"); }

}  // namespace ocellus
