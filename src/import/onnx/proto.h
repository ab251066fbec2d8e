// The messages of an .onnx file, as views into its bytes.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace ocellus::onnx {

struct AttributeProto {
  std::string_view name;
  /// A single number is a list of one.
  std::vector<int64_t> integers;
  std::vector<float> floats;
  std::string_view string;
  /// An encoded TensorProto.
  std::optional<std::string_view> tensor;
};

struct NodeProto {
  std::string_view name;
  std::string_view type;
  std::string_view domain;
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::vector<AttributeProto> attributes;
};

struct ValueInfoProto {
  std::string_view name;
  /// 0 for anything but a tensor.
  int32_t elementType = 0;
  std::optional<Shape> shape;
};

struct Initializer {
  std::string_view name;
  /// It is decoded when it is first used.
  std::string_view tensor;
};

struct ModelProto {
  /// Of the standard domain; 0 if the file names none.
  int64_t opset = 0;
  /// Of any domain.
  bool hasOpset = false;
  bool hasGraph = false;
  bool hasSparseInitializers = false;
  std::vector<NodeProto> nodes;
  std::vector<Initializer> initializers;
  std::vector<ValueInfoProto> inputs;
  std::vector<ValueInfoProto> outputs;
  std::vector<std::pair<std::string_view, std::string_view>> metadata;
};

/// These throw INVALID_MODEL for bytes that are cut off or malformed.
ModelProto parseModel(Bytes file);
Tensor parseTensor(std::string_view encoded);

inline constexpr int32_t kFloat16 = 10;
inline constexpr int32_t kBfloat16 = 16;

/// Throws UNSUPPORTED for a type that the engine lacks. 16-bit floats count as Float32.
DType dtypeOf(int64_t elementType);

inline bool isStandardDomain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

}  // namespace ocellus::onnx
