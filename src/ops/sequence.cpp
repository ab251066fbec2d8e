#include "ops/sequence.h"

namespace ocellus::ops {

const Operator kSequence{
    .signature = "sequence(Tensor[] elements, *, SequenceKind kind) -> Tensor",
    .infer = [](Call& call) { call.outputs.push_back(Tensor::opaque()); },
    .isControl = true,
};

ValueId sequence(Builder& b, Values elements, SequenceKind kind) {
  return b.emit(kSequence, std::move(elements), {attribute(kind)});
}

std::optional<SequenceKind> sequenceKind(const Graph& graph, ValueId value) {
  const Node* node = graph.producer(value);
  if (node == nullptr || node->op != &kSequence) return std::nullopt;
  return static_cast<SequenceKind>(std::get<int64_t>(node->attributes[0]));
}

Values elementsOf(const Builder& b, ValueId value) {
  if (!sequenceKind(b.graph(), value))
    fail(ErrorCode::InvalidModel, "the input is ", b.tensor(value), ", not a sequence");
  return b.graph().producer(value)->inputs;
}

}  // namespace ocellus::ops
