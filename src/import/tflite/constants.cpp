#include "import/tflite/constants.h"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.h"
#include "import/tflite/sparsity.h"
#include "ops/quantization.h"
#include "ops/view.h"

namespace ocellus::tflite {
namespace {

using enum wire::ElementType;

/// The first element is in the low bits, and rows are not padded.
Tensor unpacked(wire::ElementType type, const Shape& shape, Bytes bytes) {
  const int bits = packedBitsOf(type);
  const size_t perByte = 8 / bits;
  const Tensor description(dtypeOf(type), shape);
  require(bytes.size() == ceilDivide(description.count(), perByte), "a constant of ", description.count(),
          " numbers of ", bits, " bits has ", bytes.size(), " bytes");
  const Tensor result = Tensor::allocate(description.dtype(), shape);
  const int sign = type == Uint4 ? 0 : 1 << (bits - 1);
  for (size_t i = 0, count = result.count(); i < count; ++i) {
    const int code = (bytes[i / perByte] >> (i % perByte * bits)) & ((1 << bits) - 1);
    result.data()[i] = static_cast<uint8_t>((code ^ sign) - sign);
  }
  return result;
}

Tensor decode(wire::ElementType type, const Shape& shape, Bytes bytes) {
  if (type == Float16) return Tensor::widened(shape, bytes, Half::Float16);
  if (type == Bfloat16) return Tensor::widened(shape, bytes, Half::Bfloat16);
  return packedBitsOf(type) != 0 ? unpacked(type, shape, bytes) : Tensor::copyOf(dtypeOf(type), shape, bytes);
}

int64_t storedCount(wire::ElementType type, Bytes bytes) {
  if (packedBitsOf(type) != 0) return int64_t{8} / packedBitsOf(type) * std::ssize(bytes);
  return static_cast<int64_t>(bytes.size() / (type == Float16 || type == Bfloat16 ? 2 : elementSize(dtypeOf(type))));
}

/// Blocks run along the last axis.
ValueId dequantizeBlocks(Builder& b, const ModelFile& file, const wire::Subgraph& subgraph, const Tensor& levels,
                         const wire::Blocks& blocks) {
  require(levels.rank() != 0 && isInteger(levels.dtype()), "cannot dequantise ", levels);
  const Dims stated = dimsOf(blocks.shape());
  const int64_t size = stated.empty() ? blocks.size() : stated.back();
  require(size > 0, "the block size is ", size);
  if (!stated.empty() && elementCount(stated) != size) unsupported("weights that are quantised in blocks of ", stated);
  Shape shape = levels.shape();
  shape[shape.size() - 1] = ceilDivide(shape.back(), size);
  const auto numbers = [&](int32_t index) {
    return ops::reshapeTo(b, b.constant(storedElements(file, itemOf(subgraph.tensors(), index, "tensor"))), shape);
  };
  const ValueId zeros = blocks.zero_points() == -1 ? kNone : numbers(blocks.zero_points());
  return ops::dequantize(b, b.constant(levels), {numbers(blocks.scales()), zeros, -1, size});
}

}  // namespace

DType dtypeOf(wire::ElementType type) {
  switch (type) {
    case Float32:
    case Float16:
    case Bfloat16: return DType::Float32;
    case Float64: return DType::Float64;
    case Int2:
    case Int4:
    case Int8: return DType::Int8;
    case Uint4:
    case Uint8: return DType::Uint8;
    case Int16: return DType::Int16;
    case Uint16: return DType::Uint16;
    case Int32: return DType::Int32;
    case Uint32: return DType::Uint32;
    case Int64: return DType::Int64;
    case Complex64:
    case Uint64: return DType::Uint64;
    case Bool: return DType::Bool;
    default: unsupported("tensors of type ", static_cast<int>(type), " ", wire::EnumNameElementType(type));
  }
}

int packedBitsOf(wire::ElementType type) {
  if (type == Int2) return 2;
  return type == Int4 || type == Uint4 ? 4 : 0;
}

bool hasScales(const wire::Tensor& tensor) {
  const std::span<const float> scales = viewOf(orDefaults(tensor.quantization()).scales());
  const bool isPlain = scales.size() == 1 && scales[0] == 0 && (tensor.type() == Int32 || tensor.type() == Int64);
  return !scales.empty() && !isPlain;
}

std::optional<Quantization> quantizationOf(const wire::Tensor& tensor) {
  const wire::Quantization& stored = orDefaults(tensor.quantization());
  const std::span<const float> scales = viewOf(stored.scales());
  if (stored.details_type() != wire::QuantizationDetails::NONE) {
    unsupported("quantisation of kind ", static_cast<int>(stored.details_type()));
  }
  if (!hasScales(tensor) || tensor.type() == Complex64 || !isInteger(dtypeOf(tensor.type()))) return std::nullopt;
  // Old converters give a bias the axis of its weights.
  const int32_t axis = countOf(tensor.shape()) == 1 ? 0 : stored.axis();
  Quantization result{{scales.begin(), scales.end()}, std::vector<int64_t>(scales.size()), axis};
  const Bytes zeroPoints = bytesOf(stored.zero_points());
  for (size_t i = 0; i < scales.size() && !zeroPoints.empty(); ++i) {
    std::memcpy(&result.zeroPoints[i], &zeroPoints[std::min(i * 8, zeroPoints.size() - 8)], 8);
  }
  return result;
}

Tensor storedElements(const ModelFile& file, const wire::Tensor& tensor) {
  const Shape shape = dimsOf(tensor.shape());
  require(std::ranges::none_of(shape, [](int64_t size) { return size < 0; }), "a constant has the shape ", shape);
  const Bytes bytes = file.contentsOf(tensor);
  if (!tensor.sparsity()) return decode(tensor.type(), shape, bytes);
  return densify(*tensor.sparsity(), shape, decode(tensor.type(), {storedCount(tensor.type(), bytes)}, bytes));
}

ValueId constantOf(Builder& b, const ModelFile& file, const wire::Subgraph& subgraph, const wire::Tensor& tensor) {
  const Tensor elements = storedElements(file, tensor);
  if (const wire::Blocks* blocks = orDefaults(tensor.quantization()).details_as_Blocks()) {
    return dequantizeBlocks(b, file, subgraph, elements, *blocks);
  }
  const std::optional<Quantization> quantization = quantizationOf(tensor);
  const ValueId constant = b.constant(elements);
  return quantization ? ops::dequantize(b, constant, ops::scalingOf(b, *quantization)) : constant;
}

}  // namespace ocellus::tflite
