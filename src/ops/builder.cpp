#include "ops/builder.h"

#include <algorithm>

#include "base/error.h"
#include "kernels/strided_copy.h"

namespace ocellus {
namespace {

/// A result above this size is folded only if it is not much larger than its inputs.
constexpr size_t kSmallConstant = 1 << 20;
constexpr size_t kMaxGrowth = 8;
constexpr size_t kWorthSharing = 4096;

void checkArguments(const Node& node) {
  const std::vector<Argument>& declared = node.op->schema().signature().arguments;
  const size_t tensors = declared.size() - node.attributes.size();
  const bool endsInList = tensors > 0 && declared[tensors - 1].type.kind == ArgumentType::Kind::List;
  require(endsInList ? node.inputs.size() + 1 >= tensors : node.inputs.size() == tensors, "wrong number of inputs");
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Argument& argument = declared[node.op->argumentOfInput(i)];
    require(node.inputs[i] != kNone || argument.type.kind == ArgumentType::Kind::Optional, "the input '", argument.name,
            "' is missing");
  }
}

bool isFoldable(const Node& node, const Call& call) {
  if (node.op->isControl || !node.effects().isPure()) return false;
  uint64_t inputBytes = 0;
  for (const Tensor* input : call.inputs) {
    if (input == nullptr) continue;
    if (call.op->readsOnlyShapes ? !isStatic(input->shape()) : !input->hasData()) return false;
    if (input->hasData()) inputBytes += input->byteSize();
  }
  return std::ranges::all_of(call.outputs, [&](const Tensor& output) {
    return isStatic(output.shape()) && output.byteSize() <= std::max<uint64_t>(kSmallConstant, inputBytes * kMaxGrowth);
  });
}

void fold(Call& call) {
  if (keepsOrder(call)) {
    call.outputs[0] = call.input(0).reshaped(call.output().shape());
    return;
  }
  for (Tensor& output : call.outputs) output = Tensor::allocate(output.dtype(), output.shape());
  evaluate(call);
}

}  // namespace

void evaluate(const Call& call) {
  if (call.op->regions == nullptr) {
    call.op->evaluate(call);
    return;
  }
  for (const Region& region : call.op->regions(call, CallStrides::dense(call))) {
    const kernels::StridedCopy copy(region, elementSize(call.output().dtype()));
    copy.run(call.input(region.input).data(), call.output().data(), 0, copy.rows());
  }
}

ValueId Builder::input(const Tensor& type) {
  graph_.inputs.push_back(graph_.add({type.borrowing(nullptr)}));
  return graph_.inputs.back();
}

ValueId Builder::constant(Tensor tensor) { return graph_.add({std::move(tensor)}); }

ValueId Builder::scalar(double value, DType dtype) { return constant(Tensor::scalar(dtype, value)); }

ValueId Builder::list(const Dims& values) { return constant(Tensor::list(values)); }

ValueId Builder::variable(const Tensor& initial) { return variable(Variable::startingAt(initial)); }

ValueId Builder::variable(const std::shared_ptr<Variable>& state) {
  return graph_.add({state->initial.borrowing(nullptr), nullptr, state});
}

ValueId Builder::emit(const Operator& op, Values inputs, Attributes attributes) {
  return emitAll(op, std::move(inputs), std::move(attributes))[0];
}

ValueId Builder::emit(const Operator& op, std::initializer_list<ValueId> inputs) { return emit(op, inputs, {}); }

ValueId Builder::emit(const Operator& op, std::initializer_list<ValueId> inputs,
                      std::initializer_list<Attribute> attributes) {
  return emit(op, Values(inputs), Attributes(attributes));
}

Values Builder::emitAll(const Operator& op, Values inputs, Attributes attributes, bool mayFold) {
  Node node{&op, std::move(inputs), {}, std::move(attributes), origins_};
  checkArguments(node);
  Call call = graph_.call(node);
  for (const Tensor* input : call.inputs) {
    if (input != nullptr && input->isOpaque() && !op.isControl) throw NotYetKnown("a rank");
  }
  op.infer(call);
  const bool folds = mayFold && isFoldable(node, call);
  const bool isShared =
      folds && !node.inputs.empty() && call.outputs.size() == 1 && call.output().byteSize() > kWorthSharing;
  if (const Node* twin = isShared ? twins_.find(op, node.inputs, node.attributes) : nullptr) return twin->outputs;
  if (folds) fold(call);

  Values outputs;
  const uint32_t producer = folds ? kNone : static_cast<uint32_t>(graph_.nodes.size());
  for (Tensor& output : call.outputs) outputs.push_back(graph_.add({std::move(output), nullptr, nullptr, producer}));
  node.outputs = outputs;
  if (!folds || isShared) (folds ? folded_ : graph_.nodes).push_back(std::move(node));
  if (isShared) twins_.add(static_cast<uint32_t>(folded_.size() - 1));
  return outputs;
}

const Tensor& Builder::tensor(ValueId id) const {
  require(id != kNone, "an input is missing");
  if (graph_.tensor(id).isOpaque()) throw NotYetKnown("a rank");
  return graph_.tensor(id);
}

const Tensor& Builder::known(ValueId id, const char* what) const {
  if (!tensor(id).hasData()) throw NotYetKnown(what, id);
  return tensor(id);
}

}  // namespace ocellus
