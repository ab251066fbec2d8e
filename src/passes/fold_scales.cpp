#include <cmath>

#include "graph/alias_analysis.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "passes/passes.h"

namespace ocellus {
namespace {

/// Whether a constant holds finite numbers, one in all or one for each position of the last axis.
bool isPerChannel(const Tensor* constant, const Shape& shape) {
  if (constant == nullptr || constant->rank() > shape.size()) return false;
  const size_t count = constant->count();
  if (count != 1 && (static_cast<int64_t>(count) != shape.back() || constant->shape().back() != shape.back()))
    return false;
  for (size_t i = 0; i < count; ++i) {
    if (!std::isfinite(constant->real(i))) return false;
  }
  return true;
}

class ScaleFolder {
 public:
  explicit ScaleFolder(Graph& graph) : graph_(graph), aliases_(graph), uses_(graph.countUses()) {}

  void run() {
    for (Node& node : graph_.nodes) {
      const std::optional<Function> function = ops::soleFunction(&node);
      const bool commutes = function == Function::Add || function == Function::Multiply;
      if (!function || !(commutes || function == Function::Subtract || function == Function::Divide)) continue;
      if (!fold(node, *function, 0) && commutes) fold(node, *function, 1);
    }
  }

 private:
  bool fold(Node& node, Function function, size_t side) {
    const ValueId result = node.inputs[side];
    Node* anchor = graph_.producer(result);
    if (!ops::isAnchor(anchor) || uses_[result] != 1 || aliases_.isPinned(node)) return false;
    const Tensor* constant = graph_.constant(node.inputs[1 - side]);
    const Shape& shape = graph_.shape(result);
    const bool hasBias = anchor->inputs[2] != kNone;
    if (!graph_.constant(anchor->inputs[1]) || (hasBias && !graph_.constant(anchor->inputs[2]))) return false;
    if (graph_.tensor(anchor->inputs[1]).dtype() != DType::Float32 || !isPerChannel(constant, shape)) return false;

    std::vector<float> numbers(static_cast<size_t>(shape.back()));
    for (size_t i = 0; i < numbers.size(); ++i) {
      const float number = constant->floats()[constant->count() == 1 ? 0 : i];
      numbers[i] = function == Function::Divide ? 1 / number : (function == Function::Subtract ? -number : number);
      if (!std::isfinite(numbers[i])) return false;
    }
    if (!hasBias) anchor->inputs[2] = addPrivate(Tensor::zeros(DType::Float32, {shape.back()}));
    float* bias = writable(anchor->inputs[2]).floats();
    const bool adds = function == Function::Add || function == Function::Subtract;
    for (size_t i = 0; i < numbers.size(); ++i) bias[i] = adds ? bias[i] + numbers[i] : bias[i] * numbers[i];
    if (!adds) scaleWeight(*anchor, numbers);

    graph_.values[node.output()].producer = graph_.values[result].producer;
    anchor->outputs = node.outputs;
    mergeOrigins(anchor->origins, node.origins);
    node.op = nullptr;
    return true;
  }

  void scaleWeight(Node& anchor, const std::vector<float>& factors) {
    const Tensor& weight = writable(anchor.inputs[1]);
    size_t axis = 0;
    if (anchor.op == &ops::kMatMul) axis = weight.rank() - (graph_.call(anchor).integer("transposed") != 0 ? 2 : 1);
    const AxisSplit split(weight.shape(), axis, axis + 1);
    float* values = weight.floats();
    for (size_t outer = 0; outer < split.outer; ++outer) {
      for (const float factor : factors) {
        for (size_t inner = 0; inner < split.inner; ++inner) *values++ *= factor;
      }
    }
  }

  ValueId addPrivate(Tensor tensor) {
    uses_.push_back(1);
    return graph_.add({std::move(tensor)});
  }

  /// Weights are changed in place where nothing else can see them, so that they never exist twice.
  const Tensor& writable(ValueId& constant) {
    if (uses_[constant] != 1 || !graph_.tensor(constant).isSoleOwner()) {
      --uses_[constant];
      constant = addPrivate(graph_.tensor(constant).clone());
    }
    return graph_.tensor(constant);
  }

  Graph& graph_;
  AliasAnalysis aliases_;
  std::vector<uint32_t> uses_;
};

}  // namespace

void foldScales(Graph& graph) {
  ScaleFolder(graph).run();
  removeDeadCode(graph);
}

}  // namespace ocellus
