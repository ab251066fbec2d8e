// TensorFlow's tensor arrays, which also stand for ONNX's sequences. An operator's first input is a
// handle that says nothing; its last is the array as the operator before it left it.
#include "base/arithmetic.h"
#include "import/mnn/operator.h"
#include "ops/movement.h"
#include "ops/sequence.h"
#include "ops/shape_composites.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using Type = wire::OpType;

const wire::TensorArray& parametersOf(const Op& op) { return orDefaults(op.wire.parameters_as_TensorArray()); }

Values arrayOf(const Op& op) { return elementsOf(op.b, op.input(op.inputCount() - 1)); }

/// Elements that nothing has written are zeros, and have none where their shape is open.
void growTo(const Op& op, Values& elements, int64_t count) {
  checkSequenceLength(count);
  if (count <= std::ssize(elements)) return;
  Shape shape = dimsOf(parametersOf(op).element_shape());
  for (int64_t& size : shape) size = std::max<int64_t>(size, 0);
  elements.resize(static_cast<size_t>(count), op.b.constant(Tensor::zeros(dtypeOf(parametersOf(op).type()), shape)));
}

Values::iterator elementAt(Values& elements, int64_t index, int64_t room = 0) {
  const int64_t position = index < 0 ? index + std::ssize(elements) : index;
  require(position >= 0 && position < std::ssize(elements) + room, "an array of ", elements.size(), " has no element ",
          index);
  return elements.begin() + static_cast<ptrdiff_t>(position);
}

ValueId create(Op& op) {
  Values elements;
  growTo(op, elements, op.constantInteger(0, "a size"));
  op.resultLayout = op.wire.layout();
  const ValueId array = sequence(op.b, elements);
  return op.many({array, array});
}

ValueId readOne(Op& op) {
  Values elements = arrayOf(op);
  return op.taggedLike(2, *elementAt(elements, op.constantInteger(1, "an index")));
}

ValueId readMany(Op& op) {
  Values elements = arrayOf(op);
  Values chosen;
  for (const int64_t index : op.constantIntegers(1, "indices")) chosen.push_back(*elementAt(elements, index));
  return op.taggedLike(2, stack(op.b, chosen, 0));
}

ValueId write(Op& op) {
  Values elements = arrayOf(op);
  const std::vector<int64_t> indices = op.constantIntegers(1, "an index");
  const bool single = op.wire.type() == Type::TensorArrayWrite;
  for (size_t i = 0; i < indices.size(); ++i) {
    growTo(op, elements, checkedAdd(indices[i], 1));
    *elementAt(elements, indices[i]) =
        single ? op.input(2) : gather(op.b, op.input(2), op.b.scalar(static_cast<double>(i), DType::Int32), 0);
  }
  return op.taggedLike(2, sequence(op.b, elements));
}

ValueId insert(Op& op) {
  Values elements = arrayOf(op);
  elements.insert(elementAt(elements, op.constantInteger(1, "an index"), 1), op.input(2));
  return op.taggedLike(2, sequence(op.b, elements));
}

ValueId erase(Op& op) {
  Values elements = arrayOf(op);
  elements.erase(elementAt(elements, op.constantInteger(1, "an index")));
  return op.taggedLike(2, sequence(op.b, elements));
}

/// One length is that of every part but the last.
ValueId splitToArray(Op& op) {
  Builder& b = op.b;
  const ValueId x = op.input(1);
  const int64_t axis = parametersOf(op).axis();
  const std::vector<int64_t> lengths = op.constantIntegers(2, "lengths");
  op.resultLayout = op.layoutOf(1);
  if (lengths.size() != 1) return sequence(b, split(b, x, axis, lengths));
  return sequence(b, splitByLength(b, x, axis, lengths[0], parametersOf(op).keep_axis() || lengths[0] != 1));
}

ValueId join(Op& op) {
  const wire::TensorArray& stored = parametersOf(op);
  return op.taggedLike(
      1, stored.new_axis() ? stack(op.b, arrayOf(op), stored.axis()) : concat(op.b, arrayOf(op), stored.axis()));
}

constexpr Translation<Type, Op> kOperators[] = {
    {Type::TensorArray, create},
    {Type::TensorArrayConcat, join},
    {Type::TensorArrayErase, erase},
    {Type::TensorArrayGather, readMany},
    {Type::TensorArrayInsert, insert},
    {Type::TensorArrayRead, readOne},
    {Type::TensorArrayScatter, write},
    {Type::TensorArraySize, [](Op& op) { return asInt32(op.b, op.b.list({std::ssize(arrayOf(op))})); }},
    {Type::TensorArraySplit, splitToArray},
    {Type::TensorArrayWrite, write},
};

}  // namespace

Table arrayOperators() { return kOperators; }

}  // namespace ocellus::mnn
