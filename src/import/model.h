#pragma once

#include <optional>

#include "graph/graph.h"

namespace ocellus {

struct ImportOptions {
  /// The tensors to return, by name; empty for the file's own outputs.
  std::vector<std::string> outputs;
  /// The key of a TFLite signature.
  std::string signature;
  /// Holds .mnn and .tflite inputs to their declared sizes, which are otherwise only a default.
  bool fixedSizes = false;
};

struct TensorInfo {
  std::string name;
  DType dtype = DType::Float32;
  Shape shape = {};
  std::optional<Quantization> quantization = std::nullopt;
};

struct Model {
  /// "mnn", "tflite" or "onnx".
  std::string_view format;
  /// The shapes of its inputs are those that are accepted; `inputs` has those that are declared.
  Graph graph;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::vector<std::pair<std::string, std::string>> metadata;
};

}  // namespace ocellus
