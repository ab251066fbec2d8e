// Writes .mnn files in tests.
#pragma once

#include "import/files.h"
#include "mnn_generated.h"

namespace ocellus::test::mnn {

using namespace ocellus::mnn::wire;
using flatbuffers::Offset;
using enum ErrorCode;
using enum Layout;
using Indices = std::vector<int32_t>;
using Floats = std::vector<float>;

/// Each operator writes one new tensor, named "t" and its number. Tensor 0 is the input.
class Mnn {
 public:
  explicit Mnn(const Indices& shape, Layout layout = NC4HW4, ElementType type = ElementType::Float) {
    op(OpType::Input, {}, Parameters::Input, CreateInputDirect(fbb, &shape, type, layout));
  }

  /// A subgraph of `outer`, whose inputs are its first tensors.
  Mnn(Mnn& outer, int32_t inputs) : fbb(outer.fbb) {
    while (std::ssize(names_) < inputs) op(OpType::Input, {});
  }

  template <class Table = void>
  int32_t op(OpType type, const Indices& inputs, Parameters kind = Parameters::NONE, Offset<Table> parameters = 0,
             Layout layout = NHWC) {
    const Indices outputs{static_cast<int32_t>(names_.size())};
    names_.push_back(fbb.CreateString(text("t", outputs[0])));
    ops_.push_back(CreateOpDirect(fbb, &inputs, kind, parameters.Union(), nullptr, &outputs, type, layout));
    return outputs[0];
  }

  int32_t convert(int32_t x, Layout to) {
    return op(OpType::ConvertTensor, {x}, Parameters::Convert, CreateConvert(fbb, to));
  }

  int32_t list(const Indices& values) {
    const Indices shape{static_cast<int32_t>(values.size())};
    return op(OpType::Const, {}, Parameters::Blob,
              CreateBlobDirect(fbb, &shape, NHWC, ElementType::Int32, nullptr, nullptr, &values));
  }

  int32_t bytes(const Indices& shape, const std::vector<uint8_t>& values) {
    return op(OpType::Const, {}, Parameters::Blob, CreateBlobDirect(fbb, &shape, NHWC, ElementType::Uint8, &values));
  }

  /// A 1x1 convolution of the input, with two outputs.
  int32_t conv(const Floats& weights, Offset<EncodedWeights> encoded = 0, const std::vector<int64_t>& external = {}) {
    ConvGeometryBuilder geometry(fbb);
    geometry.add_outputs(2);
    return op(OpType::Convolution, {0}, Parameters::Conv,
              CreateConvDirect(fbb, geometry.Finish(), &weights, nullptr, encoded, 0, &external));
  }

  File file(FunctionRef<void(NetBuilder&)> addFields = [](NetBuilder&) {}) {
    const auto ops = fbb.CreateVector(ops_);
    const auto names = fbb.CreateVector(names_);
    NetBuilder net(fbb);
    net.add_oplists(ops);
    net.add_tensor_name(names);
    addFields(net);
    fbb.Finish(net.Finish());
    return {fbb.GetBufferPointer(), fbb.GetBufferPointer() + fbb.GetSize()};
  }

  Offset<Subgraph> subgraph(const char* name, const Indices& inputs, const Indices& outputs) {
    return CreateSubgraphDirect(fbb, name, &inputs, &outputs, &names_, &ops_);
  }

 private:
  flatbuffers::FlatBufferBuilder own_;

 public:
  flatbuffers::FlatBufferBuilder& fbb = own_;

 private:
  std::vector<Offset<Op>> ops_;
  std::vector<Offset<flatbuffers::String>> names_;
};

}  // namespace ocellus::test::mnn
