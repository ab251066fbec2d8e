#include "import/mnn/mnn.h"

#include <algorithm>
#include <cstring>

#include "import/mnn/operator.h"

namespace ocellus::mnn {
namespace {

std::string typeName(const wire::Op& op) {
  if (op.type() == wire::OpType::Extra) return text("Extra:", viewOf(orDefaults(op.parameters_as_Foreign()).type()));
  const std::string_view name = wire::EnumNameOpType(op.type());
  return name.empty() ? text("operator ", static_cast<int>(op.type())) : std::string(name);
}

class MnnImporter final : public Scope {
 public:
  MnnImporter(ModelAssembler& assembler, const wire::Net& net)
      : Scope(assembler), net_(net), layouts_(std::make_shared<std::vector<Layout>>(countOf(net.tensor_name()))) {}

  Model run() {
    require(countOf(net_.oplists()) != 0 && !layouts_->empty(), "this is not a .mnn, .tflite or .onnx model");
    setTensorCount(layouts_->size());
    findQuantizedTensors();
    for (const wire::Op* op : *net_.oplists()) translateOp(*op);
    addOutputs();
    describeNet();
    return assembler()->finish();
  }

 private:
  /// For a postponed operator.
  MnnImporter(Builder& b, const wire::Net& net, std::shared_ptr<std::vector<Layout>> layouts)
      : Scope(nullptr, b), net_(net), layouts_(std::move(layouts)) {
    setTensorCount(layouts_->size());
  }

  std::string nameOf(int64_t index) const { return std::string(viewOf(&itemOf(net_.tensor_name(), index, "tensor"))); }

  /// The notes also hold shapes, which are stale unless the model is static and which we infer anyway.
  void findQuantizedTensors() {
    quantized_.resize(layouts_->size());
    for (uint32_t i = 0; i < countOf(net_.extra_tensor_describe()); ++i) {
      const wire::TensorNote& note = *net_.extra_tensor_describe()->Get(i);
      const auto index = static_cast<size_t>(note.tensor());
      if (index < quantized_.size() && orDefaults(note.range()).scale() != 0) quantized_[index] = true;
    }
  }

  void translateOp(const wire::Op& stored) {
    const std::span<const int32_t> outputs = viewOf(stored.outputs());
    const std::string name = outputs.empty() || stored.name() ? std::string(viewOf(stored.name())) : nameOf(outputs[0]);
    const auto later = [&] {
      return translatorOf([file = assembler()->options.file, &net = net_, layouts = layouts_, &stored](
                              Builder& b, const Values& inputs) {
        MnnImporter scope(b, net, layouts);
        scope.defineAll(viewOf(stored.inputs()), inputs);
        return scope.resultsOf(stored);
      });
    };
    translate({typeName(stored), name}, outputs, [&] {
      for (const int32_t index : outputs) nameOf(index);
      if (std::ranges::any_of(outputs, [&](int32_t index) -> bool { return quantized_[index]; }))
        unsupported("quantised activations");
      return nowOrLater(viewOf(stored.inputs()), outputs.size(), [&] { return resultsOf(stored); }, later);
    });
  }

  Values resultsOf(const wire::Op& stored) {
    std::vector<Layout>& layouts = *layouts_;
    Op op{{*this, viewOf(stored.inputs()), countOf(stored.outputs())}, stored, layouts, Layout::NCHW};
    const auto first = static_cast<size_t>(op.tensorIndex(0));
    if (first < layouts.size()) op.resultLayout = layouts[first];
    Values results = stored.type() == wire::OpType::Input ? Values{translateInput(op)}
                                                          : translateWith(allTables(), stored.type(), op);
    for (const int32_t index : viewOf(stored.outputs())) layouts[index] = op.resultLayout;
    return results;
  }

  ValueId translateInput(Op& op) {
    require(op.outputCount() == 1, "an input must be one tensor");
    const wire::Input& input = orDefaults(op.wire.parameters_as_Input());
    Shape shape = dimsOf(input.shape());
    // Converters write a size that is left open as 0 or as -1.
    std::ranges::replace(shape, 0, kUnknown);
    op.resultLayout = input.layout();
    return assembler()->addInput({nameOf(op.wire.outputs()->Get(0)), dtypeOf(input.type()), shape}, true);
  }

  void addOutput(const std::string& name, int32_t index) {
    assembler()->addOutput({name}, [&](TensorInfo&) { return read(index); });
  }

  void addOutputs() {
    std::vector<std::string> names = assembler()->options.outputs;
    for (uint32_t i = 0; assembler()->options.outputs.empty() && i < countOf(net_.output_name()); ++i) {
      names.emplace_back(viewOf(net_.output_name()->Get(i)));
    }
    for (const std::string& name : names) {
      const auto found =
          std::ranges::find_if(*net_.tensor_name(), [&](const auto* other) { return viewOf(other) == name; });
      require(found != net_.tensor_name()->end() || !assembler()->options.outputs.empty(), "the output '", name,
              "' is no tensor of the model");
      if (found == net_.tensor_name()->end()) ModelAssembler::rejectOutputName(name);
      addOutput(name, static_cast<int32_t>(found - net_.tensor_name()->begin()));
    }
    if (names.empty()) addUnreadTensors();
  }

  /// Older files name no outputs.
  void addUnreadTensors() {
    std::vector<bool> unread(layouts_->size());
    for (const wire::Op* op : *net_.oplists()) {
      for (const int32_t index : viewOf(op->inputs())) {
        if (static_cast<size_t>(index) < unread.size()) unread[index] = false;
      }
      const bool computes = op->type() != wire::OpType::Input && op->type() != wire::OpType::Const;
      for (const int32_t index : viewOf(op->outputs())) unread[index] = computes;
    }
    for (int32_t index = 0; index < std::ssize(unread); ++index) {
      if (unread[index]) addOutput(nameOf(index), index);
    }
  }

  void describeNet() {
    assembler()->addMetadata("bizCode", viewOf(net_.biz_code()));
    assembler()->addMetadata("sourceType", wire::EnumNameFramework(net_.source_type()));
    assembler()->addMetadata("usage", wire::EnumNameUsage(net_.usage()));
    assembler()->addMetadata("preferForwardType", wire::EnumNameDevice(net_.prefer_forward_type()));
    assembler()->addMetadata(
        "tensorNumber", text(net_.tensor_number() > 0 ? static_cast<size_t>(net_.tensor_number()) : layouts_->size()));
    std::string subgraphs;
    for (uint32_t i = 0; i < countOf(net_.subgraphs()); ++i)
      appendItem(subgraphs, viewOf(net_.subgraphs()->Get(i)->name()));
    if (!subgraphs.empty()) assembler()->addMetadata("subgraphs", subgraphs);
    if (const auto* version = orDefaults(net_.converter()).version())
      assembler()->addMetadata("version", viewOf(version));
    if (net_.uuid()) assembler()->addMetadata("uuid", viewOf(net_.uuid()));
  }

  const wire::Net& net_;
  /// Postponed operators share it.
  std::shared_ptr<std::vector<Layout>> layouts_;
  std::vector<bool> quantized_;
};

}  // namespace

bool looksLikeModel(Bytes file) {
  // A writer puts the root table right after the header and its own vtable.
  constexpr uint32_t kMaxRootOffset = 256;
  uint32_t root = 0;
  if (file.size() < sizeof root) return false;
  std::memcpy(&root, file.data(), sizeof root);
  return root >= sizeof root && root % 4 == 0 && root <= kMaxRootOffset;
}

std::vector<std::string_view> operatorNames() { return namesIn(allTables(), wire::EnumNameOpType); }

Model importModel(Bytes file, const ImportOptions& options) {
  ModelAssembler assembler("mnn", options);
  return MnnImporter(assembler, verifiedRoot<wire::Net>(file, ".mnn")).run();
}

}  // namespace ocellus::mnn
