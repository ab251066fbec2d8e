#pragma once

#include "import/tflite/operator.h"

namespace ocellus::tflite {

/// What all subgraphs of a file share. Postponed operators keep it.
struct ModelFile {
  std::shared_ptr<const Buffer> owner;
  Bytes bytes;
  const wire::Model& model;
  Variables variables = {};

  const wire::Subgraph& subgraph(int64_t index) const { return itemOf(model.subgraphs(), index, "subgraph"); }
  wire::Builtin codeOf(const wire::Operator& op) const;
  const wire::OperatorKind& kindOf(const wire::Operator& op) const;
};

class SubgraphScope final : public Scope {
 public:
  SubgraphScope(ModelAssembler& assembler, std::shared_ptr<ModelFile> file, const wire::Subgraph& subgraph);
  SubgraphScope(const Scope* outer, Builder& b, std::shared_ptr<ModelFile> file, const wire::Subgraph& subgraph);

  const wire::Tensor& tensor(int64_t index) const { return itemOf(subgraph_.tensors(), index, "tensor"); }
  /// Quantised constants alone do not make an operator quantised: they are read as floats.
  bool isQuantizedActivation(int32_t index) const;

  void translateInput(std::string_view name, int32_t index);
  void translateOperators();

 private:
  std::string typeOf(const wire::Operator& stored) const;
  Values resultsOf(const wire::Operator& stored);
  Bytes contentsOf(const wire::Tensor& stored) const;
  ValueId loadConstant(size_t index) override;

  std::shared_ptr<ModelFile> file_;
  const wire::Subgraph& subgraph_;
};

}  // namespace ocellus::tflite
