#include "passes/patterns.h"

#include <algorithm>
#include <cmath>

#include "ops/elementwise.h"

namespace ocellus {
namespace {

std::optional<WithNumber> withScalar(const Graph& graph, ValueId value, Function function) {
  for (const auto& [other, constant] : eitherOrder(graph, value, function)) {
    if (const auto number = scalarOf(graph, constant)) return {{other, *number}};
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> scalarOf(const Graph& graph, ValueId value) {
  const Tensor* constant = graph.constant(value);
  if (constant == nullptr || constant->count() != 1) return std::nullopt;
  return constant->real(0);
}

const Node* applying(const Graph& graph, ValueId value, Function function) {
  const Node* node = graph.producer(value);
  return ops::soleFunction(node) == function ? node : nullptr;
}

std::vector<std::array<ValueId, 2>> eitherOrder(const Graph& graph, ValueId value, Function function) {
  const Node* node = applying(graph, value, function);
  if (node == nullptr) return {};
  return {{node->inputs[0], node->inputs[1]}, {node->inputs[1], node->inputs[0]}};
}

std::optional<WithNumber> asScaled(const Graph& graph, ValueId value) {
  const Node* quotient = applying(graph, value, Function::Divide);
  if (quotient == nullptr) return withScalar(graph, value, Function::Multiply);
  const auto divisor = scalarOf(graph, quotient->inputs[1]);
  if (!divisor || *divisor == 0) return std::nullopt;
  return {{quotient->inputs[0], 1 / *divisor}};
}

std::optional<WithNumber> asShifted(const Graph& graph, ValueId value) {
  return withScalar(graph, value, Function::Add);
}

bool isAbout(double number, double expected) { return std::abs(number - expected) <= 1e-5 * std::abs(expected); }

bool isFollowedByWrite(const Graph& graph, const Node& node) {
  return std::any_of(&node, graph.nodes.data() + graph.nodes.size(),
                     [](const Node& later) { return later.effects().written != 0; });
}

}  // namespace ocellus
