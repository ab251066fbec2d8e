#include "import/tflite/variables.h"

#include <algorithm>
#include <utility>

#include "ops/state.h"

namespace ocellus::tflite {
namespace {

/// Also does what the builder leaves unfolded because the result is large, such as a fill.
Tensor computeNow(const Graph& graph, ValueId value, size_t depth = 0) {
  constexpr size_t kMaxDepth = 8;
  if (const Tensor* constant = graph.constant(value)) return *constant;
  const Node* node = graph.producer(value);
  if (node == nullptr || depth == kMaxDepth || node->op->isControl || !node->effects().isPure() ||
      node->outputs.size() != 1 || !isStatic(graph.shape(value))) {
    unsupported("an initial value that is not a constant");
  }
  Call call = graph.call(*node);
  std::vector<Tensor> inputs(call.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (call.inputs[i] != nullptr) call.inputs[i] = &(inputs[i] = computeNow(graph, node->inputs[i], depth + 1));
  }
  call.outputs[0] = Tensor::allocate(call.output().dtype(), call.output().shape());
  evaluate(call);
  return call.output();
}

}  // namespace

ValueId Variables::handleFor(Builder& b, const std::string& name) {
  const auto number = std::ranges::find(entries_, name, &Entry::name) - entries_.begin();
  if (number == std::ssize(entries_)) entries_.push_back({name});
  return b.list({number});
}

Variables::Entry& Variables::entryOf(const Builder& b, ValueId handle) {
  const Tensor* number = b.graph().constant(handle);
  if (number == nullptr) unsupported("a variable that is chosen at run time");
  require(number->count() == 1 && number->integer(0) >= 0 && number->integer(0) < std::ssize(entries_),
          "the input is not a variable");
  return entries_[number->integer(0)];
}

const std::shared_ptr<Variable>& Variables::use(const Builder& b, ValueId handle, const Tensor& type) {
  Entry& entry = entryOf(b, handle);
  if (!entry.variable) {
    require(isStatic(type.shape()), "a variable is declared as ", type);
    entry.variable = Variable::startingAt(Tensor::zeros(type.dtype(), type.shape()));
  }
  entry.isInUse = entry.isInUse || !initializing_;
  return entry.variable;
}

ValueId Variables::read(Builder& b, ValueId handle, const Tensor& declared) {
  const std::shared_ptr<Variable>& variable = use(b, handle, declared);
  return initializing_ ? b.constant(variable->initial) : ops::readVariable(b, b.variable(variable));
}

void Variables::assign(Builder& b, ValueId handle, ValueId value, const Tensor& declared) {
  if (!initializing_) return ops::assignVariable(b, b.variable(use(b, handle, declared)), value);
  Entry& entry = entryOf(b, handle);
  if (entry.isInUse) unsupported("a variable that is used before it is initialised");
  entry.variable = Variable::startingAt(computeNow(b.graph(), value));
}

void Variables::initialize(int32_t subgraph, FunctionRef<void()> translate) {
  if (std::ranges::count(initializers_, subgraph) != 0) return;
  initializers_.push_back(subgraph);
  const bool outer = std::exchange(initializing_, true);
  translate();
  initializing_ = outer;
}

}  // namespace ocellus::tflite
