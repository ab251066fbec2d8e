#include "import/tflite/operator.h"

#include "ops/elementwise.h"
#include "ops/state.h"

namespace ocellus::tflite {
namespace {

Tensor declaredTensor(const wire::Subgraph& subgraph, int32_t index) {
  const wire::Tensor& tensor = itemOf(subgraph.tensors(), index, "tensor");
  return Tensor(dtypeOf(tensor.type()), dimsOf(tensor.shape()));
}

}  // namespace

std::span<const Table> builtinTables() {
  static const Table kTables[] = {neuralOperators(), mathOperators(), tensorOperators()};
  return kTables;
}

DType dtypeOf(wire::ElementType type) {
  using enum wire::ElementType;
  switch (type) {
    case Float32:
    case Float16:
    case Bfloat16: return DType::Float32;
    case Float64: return DType::Float64;
    case Int8: return DType::Int8;
    case Uint8: return DType::Uint8;
    case Int16: return DType::Int16;
    case Uint16: return DType::Uint16;
    case Int32: return DType::Int32;
    case Uint32: return DType::Uint32;
    case Int64: return DType::Int64;
    case Uint64: return DType::Uint64;
    case Bool: return DType::Bool;
    default: unsupported("tensors of type ", static_cast<int>(type), " ", wire::EnumNameElementType(type));
  }
}

Tensor Op::declaredInput(size_t i) const { return declaredTensor(subgraph, tensorIndex(i)); }

Tensor Op::declaredOutput() const { return declaredTensor(subgraph, outputCount() != 0 ? wire.outputs()->Get(0) : -1); }

ValueId Op::activate(ValueId x, wire::Activation activation) const {
  using enum wire::Activation;
  switch (activation) {
    case None: return x;
    case Relu: return ops::relu(b, x);
    case ClampToUnit: return ops::clamp(b, x, -1, 1);
    case Relu6: return ops::clamp(b, x, 0, 6);
    case Tanh: return ops::apply(b, Function::Tanh, {x});
    default: unsupported("the fused activation ", static_cast<int>(activation));
  }
}

ValueId Variables::handleFor(Builder& b, const std::string& name) {
  size_t number = 0;
  while (number < variables_.size() && variables_[number].first != name) ++number;
  if (number == variables_.size()) variables_.emplace_back(name, nullptr);
  return b.list({static_cast<int64_t>(number)});
}

std::shared_ptr<Variable>& Variables::storage(const Builder& b, ValueId handle) {
  const Dims number = b.known(handle, "a variable that is").toDims();
  require(number.size() == 1 && number[0] >= 0 && number[0] < std::ssize(variables_), "the input is not a variable");
  return variables_[number[0]].second;
}

ValueId Variables::read(Builder& b, ValueId handle, const Tensor& declared) {
  std::shared_ptr<Variable>& variable = storage(b, handle);
  if (!variable) variable = Variable::startingAt(Tensor::zeros(declared.dtype(), declared.shape()));
  return ops::readVariable(b, b.variable(variable));
}

void Variables::assign(Builder& b, ValueId handle, ValueId value, const Tensor& declared) {
  std::shared_ptr<Variable>& variable = storage(b, handle);
  if (initializing) {
    if (!b.graph().constant(value)) unsupported("an initial value that is not a constant");
    variable = Variable::startingAt(b.tensor(value));
    return;
  }
  if (!variable) variable = Variable::startingAt(Tensor::zeros(declared.dtype(), declared.shape()));
  ops::assignVariable(b, b.variable(variable), value);
}

}  // namespace ocellus::tflite
