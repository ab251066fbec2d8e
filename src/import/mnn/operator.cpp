#include "import/mnn/operator.h"

#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::mnn {

Layout Op::layoutOf(size_t i) const {
  input(i);
  return layouts[tensorIndex(i)];
}

ValueId Op::taggedLike(size_t i, ValueId result) {
  resultLayout = layoutOf(i);
  return result;
}

size_t Op::channelAxis() const { return layoutOf(0) == Layout::NHWC ? b.rank(input(0)) - 1 : 1; }

ValueId Op::onImage(FunctionRef<ValueId(ValueId)> body) const {
  const size_t rank = b.rank(input(0));
  if (rank > 4) unsupported("three spatial axes");
  require(rank >= 2, "the input is ", b.tensor(input(0)), ", not an image");
  // Missing spatial axes count as 1.
  const Dims missing = Dims::range(rank - 1, 3);
  const ValueId image = ops::unsqueeze(b, convertLayout(b, input(0), layoutOf(0), Layout::NHWC), missing);
  return convertLayout(b, ops::squeeze(b, body(image), missing), Layout::NHWC, layoutOf(0));
}

ValueId Op::floats(const flatbuffers::Vector<float>* values) const {
  const auto count = static_cast<int64_t>(countOf(values));
  return count == 0 ? kNone : b.constant(Tensor::copyOf(DType::Float32, {count}, bytesOf(values)));
}

std::span<const Table> allTables() {
  static const Table kTables[] = {neuralOperators(), mathOperators(), tensorOperators(), imageOperators()};
  return kTables;
}

DType dtypeOf(wire::ElementType type) {
  using enum wire::ElementType;
  switch (type) {
    case Float:
    case Double:
    case Half:
    case Bfloat16: return DType::Float32;
    case Int32:
    case QInt32:
    case Int64:
    case Bool: return DType::Int32;
    case Int8:
    case QInt8: return DType::Int8;
    case Uint8:
    case QUint8: return DType::Uint8;
    case Int16:
    case QInt16: return DType::Int16;
    case Uint16:
    case QUint16: return DType::Uint16;
    default: unsupported("tensors of type ", static_cast<int>(type), " ", wire::EnumNameElementType(type));
  }
}

ValueId convertLayout(Builder& b, ValueId x, Layout from, Layout to) {
  if (from == Layout::NHWC4 || to == Layout::NHWC4) unsupported("the layout NHWC4");
  if ((from == Layout::NHWC) == (to == Layout::NHWC)) return x;
  return to == Layout::NHWC ? ops::toChannelsLast(b, x) : ops::toChannelsFirst(b, x);
}

void rejectExternalWeights(const flatbuffers::Vector<int64_t>* external) {
  if (countOf(external) > 1) unsupported("weights in a separate .mnn.weight file");
}

}  // namespace ocellus::mnn
