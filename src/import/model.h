#pragma once

#include <optional>

#include "graph/graph.h"
#include "import/weight_files.h"

namespace ocellus {

struct ImportOptions {
  /// The tensors to return, by name; empty for the file's own outputs.
  std::vector<std::string> outputs;
  /// The key of a TFLite signature.
  std::string signature;
  std::shared_ptr<const WeightFiles> weights = std::make_shared<const WeightFiles>();
  /// Owns the model's bytes, for operators that are postponed. If null, they must outlive the model.
  std::shared_ptr<const Buffer> file = nullptr;
  /// The model will not run, so zeros may stand in for weights that a .mnn file leaves out.
  bool onlyToInspect = false;
};

struct TensorInfo {
  std::string name;
  DType dtype = DType::Float32;
  Shape shape = {};
  std::optional<Quantization> quantization = std::nullopt;
};

/// What an .onnx file says of an input or output, beyond what the engine keeps to.
struct Declaration {
  std::string name;
  bool isFloat16;
  /// Empty for a size that has none.
  std::vector<std::string> sizeNames;
};

struct Model {
  /// "mnn", "tflite" or "onnx".
  std::string_view format;
  /// The shapes of its inputs are those that are accepted; `inputs` has those that are declared.
  Graph graph;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  /// The first values of what each run leaves for the next and may resize, such as a cache. The
  /// graph has an input and an output for each, after those that users see.
  std::vector<Tensor> states;
  std::vector<std::pair<std::string, std::string>> metadata;
  std::vector<Declaration> declarations = {};
};

}  // namespace ocellus
