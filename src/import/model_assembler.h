// The model that an import is making, and the bookkeeping that lets one error list everything
// that it needs and we lack.
#pragma once

#include "import/model.h"
#include "ops/builder.h"

namespace ocellus {

class ModelAssembler {
 public:
  ModelAssembler(std::string_view format, const ImportOptions& options);
  ModelAssembler(const ModelAssembler&) = delete;
  ModelAssembler& operator=(const ModelAssembler&) = delete;

  const ImportOptions& options;
  /// For the main graph.
  Builder& builder() { return builder_; }

  /// A resizable input takes any sizes of its rank.
  ValueId addInput(TensorInfo info, bool resizable);
  /// `info` has what the file declares, which `read` may complete. An opaque value keeps that type.
  void addOutput(TensorInfo info, FunctionRef<ValueId(TensorInfo&)> read);
  /// See Model::states. `update` gets the value that the last run left, whose sizes are open, and
  /// gives the next. For the main graph only.
  void addState(const Tensor& initial, FunctionRef<ValueId(ValueId)> update);
  void addMetadata(std::string_view key, std::string_view value);

  /// Gives the origin for the operator's nodes.
  uint32_t addSource(SourceNode source);
  void noteUnsupported(std::string what, const std::string& node);
  /// Something that the model cannot do without was refused.
  void block() { blocked_ = true; }

  [[noreturn]] static void rejectOutputName(std::string_view name);
  /// Throws UNSUPPORTED if an output depends on anything that was noted.
  Model finish();

 private:
  struct Problem {
    std::string what;
    std::string firstNode;
    size_t count;
  };

  Model model_;
  Builder builder_{model_.graph};
  std::shared_ptr<std::vector<SourceNode>> sources_ = std::make_shared<std::vector<SourceNode>>();
  Values stateInputs_;
  Values stateOutputs_;
  std::vector<Problem> problems_;
  bool blocked_ = false;
};

}  // namespace ocellus
