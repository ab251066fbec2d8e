#include "import/mnn/operator.h"

#include <cstring>

#include "base/arithmetic.h"
#include "ops/elementwise.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::mnn {

Layout Op::layoutOf(size_t i) const {
  input(i);
  return scope.factsOf(tensorIndex(i)).layout;
}

ValueId Op::taggedLike(size_t i, ValueId result) {
  resultLayout = layoutOf(i);
  return result;
}

ValueId Op::manyTagged(std::span<const Tagged> results) {
  Values values;
  for (const Tagged& result : results) {
    values.push_back(result.value);
    resultLayouts.push_back(result.layout);
  }
  return many(values);
}

const wire::TensorNote* Op::noteOfResult(size_t i) const {
  return i < outputCount() ? scope.factsOf(viewOf(wire.outputs())[i]).note : nullptr;
}

void Op::addState(const Tensor& initial, FunctionRef<ValueId(ValueId)> update) const {
  ModelAssembler* assembler = scope.mainAssembler();
  if (assembler == nullptr) unsupported("a cache inside a subgraph or after a rank that depends on sizes");
  assembler->addState(initial, update);
}

size_t Op::channelAxis() const { return layoutOf(0) == Layout::NHWC ? b.rank(input(0)) - 1 : 1; }

ValueId Op::onChannelsLast(FunctionRef<ValueId(ValueId)> body) const {
  require(b.rank(input(0)) >= 2, "the input is ", b.tensor(input(0)), ", not an image");
  return convertLayout(b, body(convertLayout(b, input(0), layoutOf(0), Layout::NHWC)), Layout::NHWC, layoutOf(0));
}

ValueId Op::onImage(FunctionRef<ValueId(ValueId)> body) const {
  return onChannelsLast([&](ValueId x) {
    if (b.rank(x) > 4) unsupported("three spatial axes");
    const Dims missing = Dims::range(b.rank(x) - 1, 3);
    return ops::squeeze(b, body(ops::unsqueeze(b, x, missing)), missing);
  });
}

Bytes Op::stored(Bytes bytes, const External* external, uint32_t part) const {
  if (countOf(external) < part + 2) return bytes;
  int64_t offset = 0;
  int64_t size = 0;
  for (uint32_t i = 0; i < part + 2; ++i) {
    offset = checkedAdd(offset, size);
    std::memcpy(&size, external->Data() + i * sizeof size, sizeof size);
    require(size >= 0, "its place in the weight file is negative");
  }
  return size == 0 ? bytes : scope.context().options.weights->read(viewOf(wire.weight_file()), offset, size);
}

ValueId Op::floats(const flatbuffers::Vector<float>* values, const External* external, uint32_t part) const {
  const Bytes bytes = stored(bytesOf(values), external, part);
  return bytes.empty() ? kNone : b.constant(Tensor::copyOf(DType::Float32, {std::ssize(bytes) / 4}, bytes));
}

std::span<const Table> allTables() {
  static const Table kTables[] = {tensorOperators(),    mathOperators(),        convolutionOperators(),
                                  spatialOperators(),   normOperators(),        quantizedOperators(),
                                  indexOperators(),     transformerOperators(), recurrentOperators(),
                                  detectionOperators(), regionOperators(),      controlOperators(),
                                  arrayOperators(),     imageOperators(),       linearAttentionOperators()};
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

ValueId asInt32(Builder& b, ValueId x) { return ops::cast(b, x, DType::Int32); }

ValueId convertLayout(Builder& b, ValueId x, Layout from, Layout to) {
  if (from == Layout::NHWC4 || to == Layout::NHWC4) unsupported("the layout NHWC4");
  if ((from == Layout::NHWC) == (to == Layout::NHWC)) return x;
  return to == Layout::NHWC ? ops::toChannelsLast(b, x) : ops::toChannelsFirst(b, x);
}

ops::Window volumeWindow(const Dims& strides, wire::PadRule rule, const Dims& pads) {
  const size_t axes = strides.size();
  const Dims zeros = Dims::filled(axes, 0);
  ops::Window window{strides, Dims::filled(axes, 1), ops::Padding::Explicit, zeros, zeros};
  if (rule == wire::PadRule::Same) window.padding = ops::Padding::SameUpper;
  if (rule != wire::PadRule::Explicit || pads.empty()) return window;
  require(pads.size() == axes || pads.size() == 2 * axes, "the padding ", pads, " does not suit ", axes, " axes");
  window.before = pads.slice(0, axes);
  window.after = pads.slice(pads.size() - axes, pads.size());
  return window;
}

}  // namespace ocellus::mnn
