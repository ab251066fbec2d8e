#pragma once

#include "import/scope.h"
#include "import/tflite/model_file.h"

namespace ocellus::tflite {

class SubgraphScope final : public Scope {
 public:
  SubgraphScope(ModelAssembler& assembler, std::shared_ptr<ModelFile> file, const wire::Subgraph& subgraph);
  SubgraphScope(const Scope* outer, Builder& b, std::shared_ptr<ModelFile> file, const wire::Subgraph& subgraph);

  const std::shared_ptr<ModelFile> file;
  const wire::Subgraph& subgraph;

  const wire::Tensor& tensor(int64_t index) const { return itemOf(subgraph.tensors(), index, "tensor"); }
  /// The operator that wrote the tensor in this scope, or null.
  const wire::Operator* producerOf(int32_t index) const;
  /// For a variable tensor.
  ValueId handleOf(int32_t index);

  void translateInput(std::string_view name, int32_t index);
  void translateOperators();
  /// Translates the whole subgraph, and gives its outputs.
  Values call(const Values& arguments);

  using Scope::defineAll;
  using Scope::readAll;

 private:
  std::string typeOf(const wire::Operator& stored) const;
  ValueId loadConstant(size_t index) override;

  std::vector<const wire::Operator*> producers_;
};

}  // namespace ocellus::tflite
