#include "import/onnx/operator.h"

#include <algorithm>

namespace ocellus::onnx {

const AttributeProto* Op::find(const char* name) {
  const auto found = std::ranges::find(node_.attributes, std::string_view(name), &AttributeProto::name);
  if (found == node_.attributes.end()) return nullptr;
  asked_[found - node_.attributes.begin()] = true;
  return &*found;
}

int64_t Op::integer(const char* name, int64_t absent) {
  const AttributeProto* attribute = find(name);
  if (attribute == nullptr) return absent;
  // A writer may leave out a number that is zero.
  return attribute->integers.empty() ? 0 : attribute->integers[0];
}

int64_t Op::requiredInteger(const char* name) {
  require(find(name) != nullptr, "the attribute '", name, "' is missing");
  return integer(name, 0);
}

double Op::real(const char* name, double absent) {
  const AttributeProto* attribute = find(name);
  if (attribute == nullptr) return absent;
  return attribute->floats.empty() ? 0 : attribute->floats[0];
}

std::string_view Op::string(const char* name, std::string_view absent) {
  const AttributeProto* attribute = find(name);
  return attribute && !attribute->string.empty() ? attribute->string : absent;
}

Dims Op::dims(const char* name, const Dims& absent) {
  const AttributeProto* attribute = find(name);
  return attribute && !attribute->integers.empty() ? Dims(attribute->integers) : absent;
}

size_t Op::choice(const char* name, std::initializer_list<std::string_view> values) {
  const std::string_view value = string(name, *values.begin());
  const auto* found = std::ranges::find(values, value);
  if (found == values.end()) unsupported(name, "='", value, "'");
  return found - values.begin();
}

Dims Op::axes(size_t input) { return tensorIndex(input) != -1 ? constantList(input, "axes") : dims("axes"); }

std::optional<Tensor> Op::tensor(const char* name) {
  const AttributeProto* attribute = find(name);
  const WeightFiles& weights = *scope.context().weights;
  if (attribute && attribute->sparseTensor) return parseSparseTensor(*attribute->sparseTensor, weights);
  if (attribute && attribute->tensor) return parseTensor(*attribute->tensor, weights);
  return std::nullopt;
}

GraphProto Op::graph(const char* name) {
  const AttributeProto* attribute = find(name);
  if (!attribute || !attribute->graph) fail(ErrorCode::InvalidModel, "the attribute '", name, "' is missing");
  return parseGraph(*attribute->graph);
}

Values Op::call(const GraphProto& graph, Builder& target, const Values& arguments, const Values& captured) const {
  return GraphScope(&scope, target, scope.context(), graph).call(arguments, {captures.names, captured});
}

void Op::requireDefault(const char* name, int64_t value) {
  if (integer(name, value) != value) unsupported(name, "=", integer(name, value));
}

bool Op::namesFurtherOutputs() const {
  for (size_t i = 1; i < node_.outputs.size(); ++i) {
    if (!node_.outputs[i].empty()) return true;
  }
  return false;
}

void Op::rejectUnreadAttributes() const {
  for (size_t i = 0; i < asked_.size(); ++i) {
    if (!asked_[i]) unsupported("the attribute '", node_.attributes[i].name, "'");
  }
}

std::span<const Table> allTables() {
  static const Table kTables[] = {
      neuralOperators(),    normOperators(),      attentionOperators(), microsoftAttentionOperators(),
      mathOperators(),      reductionOperators(), controlOperators(),   sequenceOperators(),
      tensorOperators(),    indexOperators(),     randomOperators(),    convolutionOperators(),
      poolOperators(),      recurrentOperators(), resizeOperators(),    signalOperators(),
      quantizedOperators(), lowBitOperators(),
  };
  return kTables;
}

Tensor floatList(std::span<const float> values) {
  Tensor list = Tensor::allocate(DType::Float32, {std::ssize(values)});
  std::ranges::copy(values, list.floats());
  return list;
}

}  // namespace ocellus::onnx
