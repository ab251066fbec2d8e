#include "import/tflite/subgraph_scope.h"

#include "import/tflite/constants.h"
#include "import/tflite/representation.h"

namespace ocellus::tflite {

SubgraphScope::SubgraphScope(ModelAssembler& assembler, std::shared_ptr<ModelFile> file, const wire::Subgraph& subgraph)
    : Scope(assembler), file(std::move(file)), subgraph(subgraph) {
  setTensorCount(countOf(subgraph.tensors()));
}

SubgraphScope::SubgraphScope(const Scope* outer, Builder& b, std::shared_ptr<ModelFile> file,
                             const wire::Subgraph& subgraph)
    : Scope(outer, b), file(std::move(file)), subgraph(subgraph) {
  setTensorCount(countOf(subgraph.tensors()));
}

const wire::Operator* SubgraphScope::producerOf(int32_t index) const {
  return index >= 0 && index < std::ssize(producers_) ? producers_[index] : nullptr;
}

ValueId SubgraphScope::handleOf(int32_t index) {
  // The name of a resource variable has a line break.
  const auto place = reinterpret_cast<const uint8_t*>(&tensor(index)) - reinterpret_cast<const uint8_t*>(&file->model);
  return file->variables.handleFor(builder(), text(place));
}

void SubgraphScope::translateInput(std::string_view name, int32_t index) {
  translate({"the input", std::string(name)}, {&index, 1}, [&] {
    const wire::Tensor& stored = tensor(index);
    const Shape shape = dimsOf(countOf(stored.open_shape()) != 0 ? stored.open_shape() : stored.shape());
    const Port port(stored);
    return Values{port.receive(builder(), assembler()->addInput(port.describe(name, shape), true))};
  });
}

std::string SubgraphScope::typeOf(const wire::Operator& stored) const {
  const wire::Builtin code = file->codeOf(stored);
  const std::string_view name =
      code == wire::Builtin::CUSTOM ? viewOf(file->kindOf(stored).custom_name()) : wire::EnumNameBuiltin(code);
  return name.empty() ? text("operator ", static_cast<int>(code)) : std::string(name);
}

void SubgraphScope::translateOperators() {
  producers_.resize(countOf(subgraph.tensors()));
  for (uint32_t i = 0; i < countOf(subgraph.operators()); ++i) {
    const wire::Operator& stored = *subgraph.operators()->Get(i);
    const std::span<const int32_t> outputs = viewOf(stored.outputs());
    const std::string name = outputs.empty() ? text("#", i) : std::string(viewOf(tensor(outputs[0]).name()));
    const auto now = [&] { return resultsOf(Op(*this, stored)); };
    const auto later = [&] {
      return translatorOf([file = file, &subgraph = subgraph, &stored](Builder& b, const Values& inputs) {
        SubgraphScope scope(nullptr, b, file, subgraph);
        scope.defineAll(viewOf(stored.inputs()), inputs);
        return resultsOf(Op(scope, stored));
      });
    };
    translate({typeOf(stored), name}, outputs,
              [&] { return nowOrLater(viewOf(stored.inputs()), outputs.size(), now, later); });
    if (!outputs.empty()) producers_[outputs[0]] = &stored;
  }
}

Values SubgraphScope::call(const Values& arguments) {
  if (assembler() != nullptr) file->countCall();
  defineAll(viewOf(subgraph.inputs()), arguments);
  translateOperators();
  return readAll(viewOf(subgraph.outputs()));
}

ValueId SubgraphScope::loadConstant(size_t index) {
  const wire::Tensor& stored = tensor(static_cast<int64_t>(index));
  const bool hasContents = !file->contentsOf(stored).empty();
  if (stored.is_variable()) {
    if (hasContents) unsupported("a variable tensor that has contents");
    return file->variables.read(builder(), handleOf(static_cast<int32_t>(index)), stored);
  }
  const bool isConstant = hasContents || stored.sparsity() || dimsOf(stored.shape()).contains(0);
  return isConstant ? constantOf(builder(), *file, subgraph, stored) : kNone;
}

}  // namespace ocellus::tflite
