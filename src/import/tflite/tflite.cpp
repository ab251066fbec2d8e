#include "import/tflite/tflite.h"

#include <functional>

#include "import/tflite/representation.h"

namespace ocellus::tflite {
namespace {

class ModelImporter {
 public:
  ModelImporter(Bytes bytes, const ImportOptions& options)
      : assembler_("tflite", options),
        file_(std::make_shared<ModelFile>(bytes, options)),
        model_(file_->model),
        signature_(findSignature()),
        main_(file_->subgraph(signature_ ? signature_->subgraph() : 0)),
        scope_(assembler_, file_, main_) {}

  Model run() {
    if (model_.version() != 3) unsupported("version ", model_.version(), " of the .tflite format is not supported");
    forEachPort(main_.inputs(), signature_ ? signature_->inputs() : nullptr,
                [&](std::string_view name, int32_t index) { scope_.translateInput(name, index); });
    scope_.translateOperators();
    addOutputs();
    if (model_.description()) assembler_.addMetadata("description", viewOf(model_.description()));
    if (countOf(model_.signatures()) != 0) assembler_.addMetadata("signatures", signatureKeys(""));
    return assembler_.finish();
  }

 private:
  using NamedTensors = flatbuffers::Vector<flatbuffers::Offset<wire::NamedTensor>>;

  std::string signatureKeys(std::string_view quote) const {
    std::string keys;
    for (uint32_t i = 0; i < countOf(model_.signatures()); ++i) {
      appendItem(keys, text(quote, viewOf(model_.signatures()->Get(i)->key()), quote));
    }
    return keys;
  }

  const wire::Signature* findSignature() const {
    if (assembler_.options.signature.empty()) return nullptr;
    for (uint32_t i = 0; i < countOf(model_.signatures()); ++i) {
      const wire::Signature* signature = model_.signatures()->Get(i);
      if (viewOf(signature->key()) == assembler_.options.signature) return signature;
    }
    fail(ErrorCode::InvalidInput, "the model has no signature '", assembler_.options.signature, "'; it has ",
         countOf(model_.signatures()) == 0 ? "none" : signatureKeys("'"));
  }

  /// The inputs or outputs, under a signature's names or else the tensors' own.
  void forEachPort(const flatbuffers::Vector<int32_t>* indices, const NamedTensors* named,
                   FunctionRef<void(std::string_view, int32_t)> visit) const {
    if (named != nullptr) {
      for (const wire::NamedTensor* port : *named) visit(viewOf(port->name()), static_cast<int32_t>(port->tensor()));
    } else {
      for (const int32_t index : viewOf(indices)) visit(viewOf(scope_.tensor(index).name()), index);
    }
  }

  void addOutput(std::string_view name, int32_t index) {
    const wire::Tensor& stored = scope_.tensor(index);
    assembler_.addOutput({std::string(name)}, [&](TensorInfo& info) {
      const ValueId value = scope_.read(index);
      const Port port(stored);
      info = port.describe(name, dimsOf(stored.open_shape()));
      if (!port.converts()) return value;
      Builder& b = scope_.builder();
      b.setOrigins({assembler_.addSource({"the output", info.name})});
      const auto translator =
          translatorOf([port](Builder& later, const Values& held) { return Values{port.present(later, held[0])}; });
      return (b.graph().tensor(value).isOpaque() ? ops::postpone(b, translator, {value}, 1, nullptr)
                                                 : translator->translate(b, {value}))[0];
    });
  }

  void addOutputs() {
    const NamedTensors* named = signature_ ? signature_->outputs() : nullptr;
    if (assembler_.options.outputs.empty()) {
      return forEachPort(main_.outputs(), named, [&](std::string_view name, int32_t index) { addOutput(name, index); });
    }
    for (const std::string& wanted : assembler_.options.outputs) {
      int32_t found = -1;
      for (int32_t i = 0; i < static_cast<int32_t>(countOf(main_.tensors())); ++i) {
        if (viewOf(scope_.tensor(i).name()) == wanted) found = i;
      }
      forEachPort(nullptr, named,
                  [&](std::string_view name, int32_t index) { found = name == wanted ? index : found; });
      if (found == -1) ModelAssembler::rejectOutputName(wanted);
      addOutput(wanted, found);
    }
  }

  ModelAssembler assembler_;
  std::shared_ptr<ModelFile> file_;
  const wire::Model& model_;
  const wire::Signature* signature_;
  const wire::Subgraph& main_;
  SubgraphScope scope_;
};

}  // namespace

bool looksLikeModel(Bytes file) { return file.size() >= 8 && wire::ModelBufferHasIdentifier(file.data()); }

std::vector<std::string_view> operatorNames() {
  std::vector<std::string_view> names = namesIn(builtinTables(), wire::EnumNameBuiltin);
  for (const std::string_view name : namesIn(customTables(), std::identity())) names.push_back(name);
  return names;
}

Model importModel(Bytes file, const ImportOptions& options) { return ModelImporter(file, options).run(); }

}  // namespace ocellus::tflite
