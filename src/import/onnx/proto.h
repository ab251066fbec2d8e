// The messages of an .onnx file, as views into its bytes.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "import/weight_files.h"
#include "tensor/tensor.h"

namespace ocellus::onnx {

struct AttributeProto {
  std::string_view name;
  /// A single number is a list of one.
  std::vector<int64_t> integers;
  std::vector<float> floats;
  std::vector<std::string_view> strings;
  std::string_view string;
  /// An encoded TensorProto.
  std::optional<std::string_view> tensor;
  /// An encoded SparseTensorProto.
  std::optional<std::string_view> sparseTensor;
  /// An encoded GraphProto.
  std::optional<std::string_view> graph;
  /// In a function: the attribute of the call that supplies the value.
  std::string_view reference;
  std::string_view encoded;
};

struct NodeProto {
  std::string_view name;
  std::string_view type;
  std::string_view domain;
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::vector<AttributeProto> attributes;
  std::string_view overload;
};

struct ValueInfoProto {
  std::string_view name;
  /// 0 for anything but a tensor; absent if no type is stated.
  std::optional<int32_t> elementType;
  std::optional<Shape> shape;
  std::vector<std::string_view> sizeNames = {};
};

struct Initializer {
  std::string_view name;
  /// It is decoded when it is first used.
  std::string_view tensor;
  bool isSparse = false;
};

struct GraphProto {
  std::vector<NodeProto> nodes;
  std::vector<Initializer> initializers;
  std::vector<ValueInfoProto> inputs;
  std::vector<ValueInfoProto> outputs;
};

struct FunctionProto {
  std::string_view name;
  std::string_view domain;
  std::string_view overload;
  /// Of the standard domain; 0 if it names none.
  int64_t opset = 0;
  std::vector<AttributeProto> defaults;
  GraphProto graph;
};

struct ModelProto {
  /// Of the standard domain; 0 if the file names none.
  int64_t opset = 0;
  /// Of any domain.
  bool hasOpset = false;
  std::optional<GraphProto> graph;
  /// Each is an encoded FunctionProto.
  std::vector<std::string_view> functions;
  std::vector<std::pair<std::string_view, std::string_view>> metadata;
};

/// These throw INVALID_MODEL for bytes that are cut off or malformed.
ModelProto parseModel(Bytes file);
GraphProto parseGraph(std::string_view encoded);
FunctionProto parseFunction(std::string_view encoded);
AttributeProto parseAttribute(std::string_view encoded);
Tensor parseTensor(std::string_view encoded, const WeightFiles& weights);
/// The same, but it also takes the types of narrow_integers.h.
Tensor parseInitializer(std::string_view encoded, const WeightFiles& weights);
int64_t elementTypeOf(std::string_view encodedTensor);
Tensor parseSparseTensor(std::string_view encoded, const WeightFiles& weights);
/// The file that holds the data of an encoded TensorProto, if it has none of its own.
std::optional<std::string_view> externalFileOf(std::string_view encoded);

inline constexpr int32_t kFloat16 = 10;
inline constexpr int32_t kBfloat16 = 16;

/// Throws UNSUPPORTED for a type that the engine lacks. 16-bit floats count as Float32.
DType dtypeOf(int64_t elementType);

inline bool isStandardDomain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

}  // namespace ocellus::onnx
