#include "import/tflite/subgraph_scope.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "import/tflite/quantization.h"

namespace ocellus::tflite {

const wire::OperatorKind& ModelFile::kindOf(const wire::Operator& op) const {
  return itemOf(model.operator_kinds(), op.kind(), "operator code");
}

wire::Builtin ModelFile::codeOf(const wire::Operator& op) const {
  return std::max(kindOf(op).code(), static_cast<wire::Builtin>(kindOf(op).small_code()));
}

SubgraphScope::SubgraphScope(ModelAssembler& assembler, std::shared_ptr<ModelFile> file, const wire::Subgraph& subgraph)
    : Scope(assembler), file_(std::move(file)), subgraph_(subgraph) {
  setTensorCount(countOf(subgraph.tensors()));
}

SubgraphScope::SubgraphScope(const Scope* outer, Builder& b, std::shared_ptr<ModelFile> file,
                             const wire::Subgraph& subgraph)
    : Scope(outer, b), file_(std::move(file)), subgraph_(subgraph) {
  setTensorCount(countOf(subgraph.tensors()));
}

void SubgraphScope::translateInput(std::string_view name, int32_t index) {
  translate({"the input", std::string(name)}, {&index, 1}, [&] {
    const wire::Tensor& stored = tensor(index);
    const Shape shape = dimsOf(countOf(stored.open_shape()) != 0 ? stored.open_shape() : stored.shape());
    const ValueId input =
        assembler()->addInput({std::string(name), dtypeOf(stored.type()), shape, quantizationOf(stored)}, true);
    const std::optional<Steps> steps = Steps::of(stored);
    return Values{steps ? steps->fromIntegers(builder(), input) : input};
  });
}

std::string SubgraphScope::typeOf(const wire::Operator& stored) const {
  const wire::Builtin code = file_->codeOf(stored);
  const std::string_view name =
      code == wire::Builtin::CUSTOM ? viewOf(file_->kindOf(stored).custom_name()) : wire::EnumNameBuiltin(code);
  return name.empty() ? text("operator ", static_cast<int>(code)) : std::string(name);
}

void SubgraphScope::translateOperators() {
  for (uint32_t i = 0; i < countOf(subgraph_.operators()); ++i) {
    const wire::Operator& stored = *subgraph_.operators()->Get(i);
    if (file_->codeOf(stored) == wire::Builtin::CALL_ONCE) continue;
    const std::span<const int32_t> outputs = viewOf(stored.outputs());
    const std::string name = outputs.empty() ? text("#", i) : std::string(viewOf(tensor(outputs[0]).name()));
    const auto later = [&] {
      return translatorOf([file = file_, &subgraph = subgraph_, &stored](Builder& b, const Values& inputs) {
        SubgraphScope scope(nullptr, b, file, subgraph);
        scope.defineAll(viewOf(stored.inputs()), inputs);
        return scope.resultsOf(stored);
      });
    };
    translate({typeOf(stored), name}, outputs, [&] {
      return nowOrLater(viewOf(stored.inputs()), outputs.size(), [&] { return resultsOf(stored); }, later);
    });
  }
}

Values SubgraphScope::resultsOf(const wire::Operator& stored) {
  const wire::Builtin code = file_->codeOf(stored);
  const std::span<const int32_t> outputs = viewOf(stored.outputs());
  Op op{{*this, viewOf(stored.inputs()), outputs.size()}, stored, subgraph_, file_->variables};
  const auto inFloats = [&] {
    return code == wire::Builtin::CUSTOM
               ? translateWith(std::array{customOperators()}, std::string_view(typeOf(stored)), op)
               : translateWith(builtinTables(), code, op);
  };
  const auto isQuantized = [&](int32_t index) { return isQuantizedActivation(index); };
  const bool quantized =
      std::ranges::any_of(viewOf(stored.inputs()), isQuantized) || std::ranges::any_of(outputs, isQuantized);
  return quantized ? translateQuantized(op, code, inFloats) : inFloats();
}

bool SubgraphScope::isQuantizedActivation(int32_t index) const {
  if (index == -1) return false;
  const wire::Tensor& stored = tensor(index);
  return stored.type() != wire::ElementType::Resource && contentsOf(stored).empty() &&
         countOf(orDefaults(stored.quantization()).scales()) != 0 && isInteger(dtypeOf(stored.type()));
}

Bytes SubgraphScope::contentsOf(const wire::Tensor& stored) const {
  if (stored.buffer() == 0) return {};
  const wire::Buffer& buffer = itemOf(file_->model.buffers(), stored.buffer(), "buffer");
  if (buffer.offset() <= 1) return bytesOf(buffer.data());
  require(buffer.offset() <= file_->bytes.size() && buffer.size() <= file_->bytes.size() - buffer.offset(),
          "the .tflite file is cut off: a buffer lies past its end");
  return file_->bytes.subspan(static_cast<size_t>(buffer.offset()), static_cast<size_t>(buffer.size()));
}

ValueId SubgraphScope::loadConstant(size_t index) {
  const wire::Tensor& stored = tensor(static_cast<int64_t>(index));
  if (stored.is_variable()) unsupported("variable tensors");
  if (stored.sparsity()) unsupported("sparse weights");
  if (stored.external_buffer() != 0) unsupported("external weights");
  const Shape shape = dimsOf(stored.shape());
  const Bytes bytes = contentsOf(stored);
  if (bytes.empty() && !shape.contains(0)) return kNone;
  if (stored.type() == wire::ElementType::Float16)
    return builder().constant(Tensor::widened(shape, bytes, halfToFloat));
  if (stored.type() == wire::ElementType::Bfloat16)
    return builder().constant(Tensor::widened(shape, bytes, bfloat16ToFloat));
  const Tensor values = Tensor::copyOf(dtypeOf(stored.type()), shape, bytes);
  const std::optional<Quantization> quantization = quantizationOf(stored);
  return quantization ? dequantized(builder(), values, *quantization) : builder().constant(values);
}

}  // namespace ocellus::tflite
