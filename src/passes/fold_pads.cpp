#include <algorithm>

#include "graph/alias_analysis.h"
#include "ops/convolution.h"
#include "ops/integer_product.h"
#include "ops/pad.h"
#include "passes/passes.h"

namespace ocellus {
namespace {

/// What a convolution pads with, if the node is one and that is known.
std::optional<double> zeroOf(const Graph& graph, const Node& node) {
  if (node.op != &ops::kConv && node.op != &ops::kIntegerConv) return std::nullopt;
  const ValueId zero = node.op == &ops::kConv ? kNone : node.inputs[ops::ProductInput::XZero];
  if (zero == kNone) return 0;
  return graph.constant(zero) ? std::optional(graph.tensor(zero).real(0)) : std::nullopt;
}

/// The amounts, if the node only adds zeros to the height and the width.
std::optional<ops::PadAmounts> spatialZeros(const Graph& graph, const Node* node, double zero) {
  if (node == nullptr || node->op != &ops::kPad) return std::nullopt;
  const Call call = graph.call(*node);
  const Tensor* value = graph.constant(node->inputs[3]);
  const auto amounts = ops::padAmounts(call);
  if (!amounts || call.choice<ops::PadMode>("mode") != ops::PadMode::Constant || !value || value->real(0) != zero) {
    return std::nullopt;
  }
  for (const Dims& side : {amounts->before, amounts->after}) {
    if (side[0] != 0 || side[3] != 0 || side[1] < 0 || side[2] < 0) return std::nullopt;
  }
  return amounts;
}

}  // namespace

void foldPads(Graph& graph) {
  const AliasAnalysis aliases(graph);
  for (Node& node : graph.nodes) {
    const std::optional<double> zero = zeroOf(graph, node);
    if (!zero || *node.findAttribute("padding") != attribute(ops::Padding::Explicit)) continue;
    const Node* pad = graph.producer(node.inputs[0]);
    const auto amounts = spatialZeros(graph, pad, *zero);
    if (!amounts || aliases.isPinned(*pad)) continue;
    Dims& before = std::get<Dims>(*node.findAttribute("before"));
    Dims& after = std::get<Dims>(*node.findAttribute("after"));
    for (size_t i = 0; i < 2; ++i) {
      before[i] += std::min<int64_t>(amounts->before[i + 1], INT32_MAX);
      after[i] += std::min<int64_t>(amounts->after[i + 1], INT32_MAX);
    }
    node.inputs[0] = pad->inputs[0];
    mergeOrigins(node.origins, pad->origins);
  }
  removeDeadCode(graph);
}

}  // namespace ocellus
