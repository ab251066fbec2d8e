#include "import/mnn/mnn.h"

#include <algorithm>
#include <cstring>

#include "import/mnn/operator.h"
#include "import/mnn/weights.h"

namespace ocellus::mnn {
namespace {

void requireWeights(const wire::Net& net, const ImportOptions& options) {
  std::vector<std::string_view> files;
  const auto check = [&](const Tables<wire::Op>* ops) {
    for (uint32_t i = 0; i < countOf(ops); ++i) {
      const wire::Op& op = *ops->Get(i);
      if (hasExternalWeights(op)) files.push_back(viewOf(op.weight_file()));
      require(options.onlyToInspect || !lacksWeights(op), "the weights are missing: the file holds only a graph");
    }
  };
  check(net.oplists());
  for (uint32_t i = 0; i < countOf(net.subgraphs()); ++i) check(net.subgraphs()->Get(i)->ops());
  options.weights->requireAll(files);
}

std::vector<int32_t> namedOutputs(const wire::Net& net, const std::vector<std::string>& chosen) {
  std::vector<int32_t> tensors;
  for (const std::string& name : chosen) {
    tensors.push_back(positionOf(net.tensor_name(), name));
    if (tensors.back() == -1) ModelAssembler::rejectOutputName(name);
  }
  for (uint32_t i = 0; chosen.empty() && i < countOf(net.output_name()); ++i) {
    const std::string_view name = viewOf(net.output_name()->Get(i));
    tensors.push_back(positionOf(net.tensor_name(), name));
    require(tensors.back() != -1, "the output '", name, "' is no tensor of the model");
  }
  return tensors;
}

/// Older files name no outputs.
std::vector<int32_t> unreadTensors(const wire::Net& net) {
  std::vector<bool> unread(countOf(net.tensor_name()));
  const auto mark = [&](const flatbuffers::Vector<int32_t>* tensors, bool value) {
    for (const int32_t index : viewOf(tensors)) {
      if (static_cast<size_t>(index) < unread.size()) unread[index] = value;
    }
  };
  for (const wire::Op* op : *net.oplists()) {
    mark(op->inputs(), false);
    mark(op->outputs(), op->type() != wire::OpType::Input && op->type() != wire::OpType::Const);
  }
  std::vector<int32_t> tensors;
  for (int32_t index = 0; index < std::ssize(unread); ++index) {
    if (unread[index]) tensors.push_back(index);
  }
  return tensors;
}

void describe(const wire::Net& net, ModelAssembler& assembler) {
  assembler.addMetadata("bizCode", viewOf(net.biz_code()));
  assembler.addMetadata("sourceType", wire::EnumNameFramework(net.source_type()));
  assembler.addMetadata("usage", wire::EnumNameUsage(net.usage()));
  assembler.addMetadata("preferForwardType", wire::EnumNameDevice(net.prefer_forward_type()));
  assembler.addMetadata("tensorNumber",
                        net.tensor_number() > 0 ? text(net.tensor_number()) : text(countOf(net.tensor_name())));
  std::string subgraphs;
  for (uint32_t i = 0; i < countOf(net.subgraphs()); ++i)
    appendItem(subgraphs, viewOf(net.subgraphs()->Get(i)->name()));
  if (!subgraphs.empty()) assembler.addMetadata("subgraphs", subgraphs);
  if (const auto* version = orDefaults(net.converter()).version()) assembler.addMetadata("version", viewOf(version));
  if (net.uuid()) assembler.addMetadata("uuid", viewOf(net.uuid()));
}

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
  const auto& net = verifiedRoot<wire::Net>(file, ".mnn");
  require(countOf(net.oplists()) != 0 && countOf(net.tensor_name()) != 0, "this is not a .mnn, .tflite or .onnx model");
  requireWeights(net, options);

  ModelAssembler assembler("mnn", options);
  const GraphView graph = GraphView::of(net);
  GraphScope scope(assembler, net);
  scope.translateOps(graph);
  const std::vector<int32_t> named = namedOutputs(net, options.outputs);
  for (const int32_t index : named.empty() ? unreadTensors(net) : named) {
    assembler.addOutput({std::string(graph.nameOf(index))}, [&](TensorInfo&) { return scope.read(index); });
  }
  describe(net, assembler);
  return assembler.finish();
}

}  // namespace ocellus::mnn
