// Writes small .onnx models.
#pragma once

#include <protozero/pbf_writer.hpp>

#include "import/files.h"

namespace ocellus::test {

using Names = std::vector<std::string>;

inline constexpr int64_t kFloat = 1, kInt64 = 7, kString = 8, kBool = 9, kFloat16 = 10;

/// A protobuf message. The field numbers below are those of onnx.proto.
struct Message {
  Message& number(uint32_t field, int64_t value) {
    protozero::pbf_writer(bytes).add_int64(field, value);
    return *this;
  }
  Message& real(uint32_t field, float value) {
    protozero::pbf_writer(bytes).add_float(field, value);
    return *this;
  }
  Message& string(uint32_t field, const std::string& value) {
    protozero::pbf_writer(bytes).add_string(field, value);
    return *this;
  }
  Message& nested(uint32_t field, const Message& value) { return string(field, value.bytes); }
  Message& packed(uint32_t field, const Dims& values) {
    protozero::pbf_writer(bytes).add_packed_int64(field, values.begin(), values.end());
    return *this;
  }

  std::string bytes;
};

inline Message integers(const char* name, const Dims& values) { return Message().string(1, name).packed(8, values); }
inline Message integer(const char* name, int64_t value) { return Message().string(1, name).number(3, value); }
inline Message real(const char* name, float value) { return Message().string(1, name).real(2, value); }
inline Message word(const char* name, const char* value) { return Message().string(1, name).string(4, value); }

inline Message nodeOf(const char* type, const Names& inputs, const std::vector<Message>& attributes,
                      const Names& outputs, const char* domain = "") {
  Message node = Message().string(4, type).string(7, domain);
  for (const std::string& name : inputs) node.string(1, name);
  for (const std::string& name : outputs) node.string(2, name);
  for (const Message& attribute : attributes) node.nested(5, attribute);
  return node;
}

/// A model from the input "x" to the output "y".
class Onnx {
 public:
  explicit Onnx(const Shape& shape, int64_t elementType = kFloat) {
    Message dimensions;
    for (const int64_t size : shape)
      dimensions.nested(1, size == kUnknown ? Message().string(2, "n") : Message().number(1, size));
    const Message type = Message().nested(1, Message().number(1, elementType).nested(2, dimensions));
    graph_.nested(11, Message().string(1, "x").nested(2, type)).nested(12, Message().string(1, "y"));
  }

  /// A subgraph.
  Onnx(const Names& inputs, const Names& outputs) {
    for (const std::string& name : inputs) graph_.nested(11, Message().string(1, name));
    for (const std::string& name : outputs) graph_.nested(12, Message().string(1, name));
  }

  Message asAttribute(const char* name) const { return Message().string(1, name).nested(6, graph_); }
  /// Any other field of the GraphProto, or of the ModelProto.
  Onnx& inGraph(uint32_t field, const Message& value) {
    graph_.nested(field, value);
    return *this;
  }
  Onnx& inModel(uint32_t field, const Message& value) {
    model_.nested(field, value);
    return *this;
  }

  Onnx& initializer(const char* name, const Shape& shape, int64_t type, Message data) {
    graph_.nested(5, data.string(8, name).packed(1, shape).number(2, type));
    return *this;
  }
  Onnx& floats(const char* name, const Shape& shape, const std::vector<double>& values) {
    const Tensor tensor = tensorOf(shape, values);
    return initializer(name, shape, kFloat,
                       Message().string(9, {reinterpret_cast<const char*>(tensor.data()), tensor.byteSize()}));
  }
  Onnx& list(const char* name, const Dims& values) {
    return initializer(name, {std::ssize(values)}, kInt64, Message().packed(7, values));
  }

  Onnx& node(const char* type, const Names& inputs, const std::vector<Message>& attributes = {},
             const Names& outputs = {"y"}, const char* domain = "") {
    graph_.nested(1, nodeOf(type, inputs, attributes, outputs, domain));
    return *this;
  }

  File file(int64_t opset = 13, const char* domain = "") const {
    Message model = Message().number(1, 8).nested(7, graph_).nested(8, Message().string(1, domain).number(2, opset));
    model.bytes += model_.bytes;
    return {model.bytes.begin(), model.bytes.end()};
  }

 private:
  Message graph_;
  Message model_;
};

}  // namespace ocellus::test
