// Writes .tflite files for the tests.
#pragma once

#include "import/files.h"
#include "import/tflite/wire.h"

namespace ocellus::test::tflite_files {

using namespace tflite::wire;
// Some of the tables have the names of classes of the engine, so those are qualified.
namespace wire = tflite::wire;
using flatbuffers::Offset;
using enum ErrorCode;
using Indices = std::vector<int32_t>;

inline File bytesOf(const std::vector<double>& values, DType dtype = DType::Float32) {
  const ocellus::Tensor data = tensorOf({std::ssize(values)}, values, dtype);
  return {data.data(), data.data() + data.byteSize()};
}

class Tflite {
 public:
  /// Tensors and operators go to the subgraph that the next `endSubgraph` closes.
  int32_t tensor(const char* name, const Indices& shape = {}, ElementType type = ElementType::Float32,
                 const File& data = {}, Offset<wire::Quantization> quantization = 0) {
    buffers_.push_back(CreateBufferDirect(fbb, &data));
    tensors_.push_back(CreateTensorDirect(fbb, &shape, type, buffers_.size() - 1, name, quantization));
    return static_cast<int32_t>(tensors_.size() - 1);
  }

  /// A tensor of floats whose other fields `fill` sets.
  int32_t special(const Indices& shape, const File& data, FunctionRef<void(TensorBuilder&)> fill) {
    buffers_.push_back(CreateBufferDirect(fbb, &data));
    const auto sizes = fbb.CreateVector(shape);
    TensorBuilder builder(fbb);
    builder.add_shape(sizes);
    builder.add_buffer(buffers_.size() - 1);
    fill(builder);
    tensors_.push_back(builder.Finish());
    return static_cast<int32_t>(tensors_.size() - 1);
  }

  int32_t variable(const Indices& shape) {
    return special(shape, {}, [](TensorBuilder& tensor) { tensor.add_is_variable(true); });
  }

  int32_t external(const Indices& shape, const char* file, uint64_t offset, uint64_t size) {
    weightFiles_.push_back(CreateWeightFileDirect(fbb, file));
    const auto id = static_cast<uint32_t>(100 + externals_.size());
    externals_.push_back(CreateExternalBuffer(fbb, id, externals_.size(), offset, size));
    return special(shape, {}, [id](TensorBuilder& tensor) { tensor.add_external_buffer(id); });
  }

  int32_t constant(const Indices& shape, const std::vector<double>& values, DType dtype = DType::Float32) {
    return tensor("constant", shape, dtype == DType::Int32 ? ElementType::Int32 : ElementType::Float32,
                  bytesOf(values, dtype));
  }

  Offset<wire::Quantization> quantization(const std::vector<float>& scales, const std::vector<int64_t>& zeros) {
    return CreateQuantizationDirect(fbb, &scales, &zeros);
  }

  int32_t quantized(const char* name, const Indices& shape, ElementType type, float scale, int64_t zero) {
    return tensor(name, shape, type, {}, quantization({scale}, {zero}));
  }

  void op(Builtin code, const Indices& inputs, const Indices& outputs, Options kind = Options::NONE,
          Offset<void> options = 0) {
    kinds_.push_back(CreateOperatorKind(fbb, 0, 0, 1, code));
    operators_.push_back(CreateOperatorDirect(fbb, kinds_.size() - 1, &inputs, &outputs, kind, options));
  }

  /// As old files do, this gives only the one-byte code.
  void custom(const char* name, const Indices& inputs, const Indices& outputs, const File& options = {},
              int32_t version = 1) {
    kinds_.push_back(CreateOperatorKindDirect(fbb, static_cast<int8_t>(Builtin::CUSTOM), name, version));
    operators_.push_back(CreateOperatorDirect(fbb, kinds_.size() - 1, &inputs, &outputs, Options::NONE, 0, &options));
  }

  int32_t handle(const char* name) {
    const int32_t result = tensor("handle", {}, ElementType::Resource);
    op(Builtin::VAR_HANDLE, {}, {result}, Options::VariableName, CreateVariableNameDirect(fbb, "", name).Union());
    return result;
  }

  /// Names the ports of the open subgraph "in" and "out".
  void signature(const char* key, int32_t input, int32_t output) {
    const std::vector inputs{CreateNamedTensorDirect(fbb, "in", input)};
    const std::vector outputs{CreateNamedTensorDirect(fbb, "out", output)};
    signatures_.push_back(CreateSignatureDirect(fbb, &inputs, &outputs, key, subgraphs_.size()));
  }

  void endSubgraph(const Indices& inputs, const Indices& outputs) {
    subgraphs_.push_back(CreateSubgraphDirect(fbb, &tensors_, &inputs, &outputs, &operators_));
    tensors_.clear();
    operators_.clear();
  }

  File file(const Indices& inputs, const Indices& outputs) {
    endSubgraph(inputs, outputs);
    FinishModelBuffer(fbb, CreateModelDirect(fbb, 3, &kinds_, &subgraphs_, nullptr, &buffers_, &signatures_,
                                             &weightFiles_, &externals_));
    return {fbb.GetBufferPointer(), fbb.GetBufferPointer() + fbb.GetSize()};
  }

  flatbuffers::FlatBufferBuilder fbb;

 private:
  std::vector<Offset<wire::Buffer>> buffers_{CreateBuffer(fbb)};
  std::vector<Offset<wire::Tensor>> tensors_;
  std::vector<Offset<OperatorKind>> kinds_;
  std::vector<Offset<wire::Operator>> operators_;
  std::vector<Offset<Subgraph>> subgraphs_;
  std::vector<Offset<wire::Signature>> signatures_;
  std::vector<Offset<WeightFile>> weightFiles_;
  std::vector<Offset<ExternalBuffer>> externals_;
};

}  // namespace ocellus::test::tflite_files
