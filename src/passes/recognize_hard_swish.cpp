// Exporters with no operator for it write x * clamp(x + 3, 0, 6) / 6 in any order, or x * hardSigmoid(x).
#include "ops/elementwise.h"
#include "passes/patterns.h"
#include "passes/recognition.h"

namespace ocellus {
namespace {

WithNumber lessFactor(const Graph& graph, ValueId value) {
  return asScaled(graph, value).value_or(WithNumber{value, 1});
}

/// Whether factor * gate is clamp(x / 6 + 0.5, 0, 1).
bool isGateOf(const Graph& graph, ValueId gate, double factor, ValueId x) {
  const auto [clamped, outer] = lessFactor(graph, gate);
  const Node* clamp = applying(graph, clamped, Function::Clamp);
  if (clamp == nullptr || scalarOf(graph, clamp->inputs[1]) != 0 || isFollowedByWrite(graph, *clamp)) return false;
  const double top = scalarOf(graph, clamp->inputs[2]).value_or(0);
  const std::optional<WithNumber> sum = asShifted(graph, clamp->inputs[0]);
  if (top <= 0 || !sum || !isAbout(top * outer * factor, 1) || !isAbout(sum->number, top / 2)) return false;
  const auto [source, slope] = sum->value == x ? WithNumber{x, 1} : lessFactor(graph, sum->value);
  return source == x && isAbout(slope, top / 6);
}

}  // namespace

ValueId recognizeHardSwish(Builder& b, const Node& node) {
  const Graph& graph = b.graph();
  if (node.op != &ops::kElementwise || b.dtype(node.output()) != DType::Float32) return kNone;
  const auto [product, factor] = lessFactor(graph, node.output());
  for (const auto& [x, gate] : eitherOrder(graph, product, Function::Multiply)) {
    if (graph.shape(x) == graph.shape(node.output()) && isGateOf(graph, gate, factor, x)) {
      return ops::apply(b, Function::HardSwish, {x});
    }
  }
  return kNone;
}

}  // namespace ocellus
