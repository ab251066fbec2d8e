#include "ops/sequence.h"

#include "base/arithmetic.h"
#include "ops/movement.h"
#include "ops/view.h"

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

void checkSequenceLength(int64_t count) {
  constexpr int64_t kMaxElements = 100'000;
  if (count > kMaxElements) fail(ErrorCode::LimitExceeded, "a sequence may have at most ", kMaxElements, " elements");
}

Values splitByLength(Builder& b, ValueId x, int64_t axis, int64_t length, bool keepAxis) {
  const int64_t size = b.shape(x)[normalizeAxis(axis, b.rank(x))];
  if (size == kUnknown) throw NotYetKnown("a size");
  require(length > 0, "cannot split into parts of length ", length);
  const int64_t count = ceilDivide(size, length);
  checkSequenceLength(count);
  Values parts;
  for (int64_t i = 0; i < count; ++i) {
    const ValueId part = sliceAxis(b, x, axis, i * length, checkedAdd(i * length, length));
    parts.push_back(keepAxis ? part : squeeze(b, part, {axis}));
  }
  return parts;
}

}  // namespace ocellus::ops
