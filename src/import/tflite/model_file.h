#pragma once

#include "import/model.h"
#include "import/tflite/variables.h"
#include "import/tflite/wire.h"

namespace ocellus::tflite {

/// What all subgraphs of a file share. Postponed operators keep it.
class ModelFile {
 public:
  /// Verifies the file. Throws MissingWeights.
  ModelFile(Bytes bytes, const ImportOptions& options);

  const wire::Model& model;
  Variables variables;

  const wire::Subgraph& subgraph(int64_t index) const { return itemOf(model.subgraphs(), index, "subgraph"); }
  const wire::OperatorKind& kindOf(const wire::Operator& op) const;
  wire::Builtin codeOf(const wire::Operator& op) const;
  /// Empty unless the tensor is a constant.
  Bytes contentsOf(const wire::Tensor& tensor) const;
  Bytes customOptionsOf(const wire::Operator& op) const;
  /// Each call of a subgraph is written out, so this refuses a file whose calls multiply.
  void countCall();

 private:
  Bytes appended(uint64_t offset, uint64_t size) const;
  std::string_view fileOf(const wire::ExternalBuffer& buffer) const;
  Bytes external(uint32_t id) const;

  std::shared_ptr<const Buffer> owner_;
  std::shared_ptr<const WeightFiles> weights_;
  Bytes bytes_;
  size_t calls_ = 0;
};

}  // namespace ocellus::tflite
