#include "import/tflite/folding.h"

#include "ops/builder.h"

namespace ocellus::tflite {
namespace {

/// `budget` counts down the nodes that may still be evaluated.
std::optional<Tensor> compute(const Graph& graph, ValueId value, int& budget) {
  if (const Tensor* constant = graph.constant(value)) return *constant;
  const Node* node = graph.producer(value);
  if (node == nullptr || --budget < 0 || node->op->isControl || !node->effects().isPure() ||
      node->outputs.size() != 1 || !isStatic(graph.shape(value))) {
    return std::nullopt;
  }
  Call call = graph.call(*node);
  std::vector<Tensor> inputs(call.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (call.inputs[i] == nullptr) continue;
    const std::optional<Tensor> input = compute(graph, node->inputs[i], budget);
    if (!input) return std::nullopt;
    inputs[i] = *input;
    call.inputs[i] = &inputs[i];
  }
  call.outputs[0] = Tensor::allocate(call.output().dtype(), call.output().shape());
  evaluate(call);
  return call.output();
}

}  // namespace

std::optional<Tensor> computeNow(const Graph& graph, ValueId value) {
  int budget = 32;
  return compute(graph, value, budget);
}

}  // namespace ocellus::tflite
