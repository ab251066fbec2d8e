#include "import/onnx/onnx.h"

#include <algorithm>

#include "import/onnx/operator.h"

namespace ocellus::onnx {
namespace {

/// Broadcasting worked differently before this.
constexpr int64_t kOldestOpset = 7;

void requireWeightFiles(const GraphProto& main, const WeightFiles& weights) {
  std::vector<std::string_view> names;
  const auto note = [&](std::string_view tensor) {
    if (const auto name = externalFileOf(tensor)) names.push_back(*name);
  };
  forEachGraphProto(main, [&](const GraphProto& graph) {
    for (const Initializer& initializer : graph.initializers) {
      if (!initializer.isSparse) note(initializer.tensor);
    }
    for (const NodeProto& node : graph.nodes) {
      for (const AttributeProto& attribute : node.attributes) note(attribute.tensor.value_or(""));
    }
  });
  weights.requireAll(names);
}

std::shared_ptr<const Functions> functionsOf(const ModelProto& model) {
  auto functions = std::make_shared<Functions>();
  for (const std::string_view encoded : model.functions) {
    functions->parsed.push_back(parseFunction(functions->encoded.emplace_back(encoded)));
  }
  return functions;
}

void addOutputs(ModelAssembler& assembler, GraphScope& scope, const GraphProto& graph) {
  std::vector<ValueInfoProto> outputs;
  for (const std::string& name : assembler.options.outputs) {
    if (!scope.has(name)) ModelAssembler::rejectOutputName(name);
    outputs.push_back({name});
  }
  for (const ValueInfoProto& output : outputs.empty() ? graph.outputs : outputs) {
    assembler.addOutput({std::string(output.name), DType::Float32, output.shape.value_or(Shape())},
                        [&](TensorInfo& info) {
                          const ValueId value = scope.readNamed(output.name);
                          if (output.elementType) info.dtype = dtypeOf(*output.elementType);
                          return value;
                        });
  }
}

}  // namespace

bool looksLikeModel(Bytes file) {
  // The tags of ir_version, producer_name, graph and opset_import.
  static constexpr uint8_t kFirstTags[] = {0x08, 0x12, 0x3a, 0x42};
  return !file.empty() && std::ranges::find(kFirstTags, file[0]) != std::end(kFirstTags);
}

std::vector<std::string_view> operatorNames() { return namesIn(allTables(), std::identity()); }

Model importModel(Bytes file, const ImportOptions& options) {
  const ModelProto model = parseModel(file);
  if (!model.graph || !model.hasOpset) {
    fail(ErrorCode::InvalidModel, "the .onnx file is cut off or damaged: it has no ", model.graph ? "opset" : "graph");
  }
  if (model.opset != 0 && model.opset < kOldestOpset) {
    unsupported("opset ", model.opset, " is too old; convert the model to opset ", kOldestOpset, " or later");
  }
  requireWeightFiles(*model.graph, *options.weights);

  ModelAssembler assembler("onnx", options);
  const Context context{model.opset, functionsOf(model), options.weights};
  GraphScope scope(assembler, context, *model.graph);
  for (const ValueInfoProto& input : model.graph->inputs) {
    if (!scope.has(input.name)) scope.translateInput(input);
  }
  scope.translateNodes();
  addOutputs(assembler, scope, *model.graph);
  for (const auto& [key, value] : model.metadata) assembler.addMetadata(key, value);
  assembler.addMetadata("opset", text(model.opset));
  Model result = assembler.finish();
  for (const auto* ports : {&model.graph->inputs, &model.graph->outputs}) {
    for (const ValueInfoProto& port : *ports) {
      result.declarations.push_back(
          {std::string(port.name), port.elementType == kFloat16, {port.sizeNames.begin(), port.sizeNames.end()}});
    }
  }
  return result;
}

}  // namespace ocellus::onnx
