#include "import/onnx/onnx.h"

#include <algorithm>
#include <unordered_map>

#include "import/onnx/operator.h"

namespace ocellus::onnx {
namespace {

/// Broadcasting worked differently before this.
constexpr int64_t kOldestOpset = 7;

class OnnxImporter final : public Importer {
 public:
  OnnxImporter(Bytes file, const ImportOptions& options) : Importer("onnx", options), model_(parseModel(file)) {}

  Model run() {
    require(model_.hasGraph && model_.hasOpset, "the .onnx file is cut off or damaged: it has no ",
            model_.hasGraph ? "opset" : "graph");
    if (model_.opset != 0 && model_.opset < kOldestOpset)
      unsupported("opset ", model_.opset, " is too old; convert the model to opset ", kOldestOpset, " or later");
    if (model_.hasSparseInitializers) unsupported("sparse initializers are not supported");
    // Initializers come first, so that a tensor's number tells whether it is one.
    for (const Initializer& initializer : model_.initializers) {
      require(numbers_.emplace(initializer.name, numbers_.size()).second, "two initializers are named '",
              initializer.name, "'");
    }
    setTensorCount(numbers_.size());
    for (const ValueInfoProto& input : model_.inputs) {
      if (!numbers_.contains(input.name)) translateInput(input);
    }
    for (const NodeProto& node : model_.nodes) translateNode(node);
    addOutputs();
    for (const auto& [key, value] : model_.metadata) addMetadata(key, value);
    addMetadata("opset", text(model_.opset));
    return finish();
  }

 private:
  int32_t define(std::string_view name) {
    if (name.empty()) return -1;
    const int32_t number = numbers_.emplace(name, numbers_.size()).first->second;
    setTensorCount(numbers_.size());
    return number;
  }

  int32_t numberOf(std::string_view name) const {
    if (name.empty()) return -1;
    const auto found = numbers_.find(name);
    require(found != numbers_.end(), "the tensor '", name, "' is read before anything writes it");
    return found->second;
  }

  ValueId loadConstant(size_t index) override {
    return index < model_.initializers.size() ? builder().constant(parseTensor(model_.initializers[index].tensor))
                                              : kNone;
  }

  void translateInput(const ValueInfoProto& input) {
    const int32_t number = define(input.name);
    translate({"the input", std::string(input.name)}, {&number, 1}, [&] {
      const DType dtype = dtypeOf(input.elementType);
      if (!input.shape) unsupported("no stated rank");
      return Values{addInput({std::string(input.name), dtype, *input.shape}, false)};
    });
  }

  void translateNode(const NodeProto& node) {
    const std::string type = isStandardDomain(node.domain) ? std::string(node.type) : text(node.domain, ".", node.type);
    std::vector<int32_t> inputs;
    std::vector<int32_t> outputs;
    inputs.reserve(node.inputs.size());
    outputs.reserve(node.outputs.size());
    for (const std::string_view name : node.inputs) inputs.push_back(numberOf(name));
    for (const std::string_view name : node.outputs) outputs.push_back(define(name));
    const std::string_view name = node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
    translate({type, std::string(name)}, outputs, [&] {
      require(model_.opset != 0 || !isStandardDomain(node.domain),
              "the .onnx file is cut off or damaged: it has no standard opset");
      Op op(*this, inputs, node, model_.opset);
      Values results = translateWith({neuralOperators(), mathOperators(), reductionOperators(), tensorOperators(),
                                      indexOperators(), randomOperators()},
                                     std::string_view(type), op);
      op.rejectUnreadAttributes();
      return results;
    });
  }

  void addOutputs() {
    for (const std::string& name : options().outputs) {
      if (!numbers_.contains(name)) rejectOutputName(name);
      addOutput({name}, numberOf(name));
    }
    if (!options().outputs.empty()) return;
    for (const ValueInfoProto& output : model_.outputs) {
      addOutput({std::string(output.name), DType::Float32, output.shape.value_or(Shape())}, numberOf(output.name));
    }
  }

  ModelProto model_;
  std::unordered_map<std::string_view, int32_t> numbers_;
};

}  // namespace

bool looksLikeModel(Bytes file) {
  // The tags of ir_version, producer_name, graph and opset_import.
  static constexpr uint8_t kFirstTags[] = {0x08, 0x12, 0x3a, 0x42};
  return !file.empty() && std::ranges::find(kFirstTags, file[0]) != std::end(kFirstTags);
}

Model importModel(Bytes file, const ImportOptions& options) { return OnnxImporter(file, options).run(); }

}  // namespace ocellus::onnx
