#include "import/onnx/narrow_integers.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/error.h"

namespace ocellus::onnx {
namespace {

struct Entry {
  int64_t elementType;
  NarrowType type;
  /// An AttributeProto that has the element type as its integer.
  std::string_view attribute;
};

constexpr Entry kTypes[] = {
    {21, {DType::Uint8, 4, 0}, "\x18\x15"},
    {22, {DType::Int8, 4, -8}, "\x18\x16"},
    {25, {DType::Uint8, 2, 0}, "\x18\x19"},
    {26, {DType::Int8, 2, -2}, "\x18\x1a"},
};

}  // namespace

std::optional<NarrowType> narrowTypeOf(int64_t elementType) {
  const auto* found = std::ranges::find(kTypes, elementType, &Entry::elementType);
  return found == std::end(kTypes) ? std::nullopt : std::optional(found->type);
}

Tensor widenIntegers(const NarrowType& type, const Shape& shape, Bytes bytes) {
  require(std::ranges::all_of(shape, [](int64_t size) { return size >= 0; }) &&
              ceilDivide<int64_t>(elementCount(shape), 8 / type.bits) == std::ssize(bytes),
          "a tensor of shape ", shape, " and ", type.bits, " bits has ", bytes.size(), " bytes of data");
  Tensor wide = Tensor::allocate(type.dtype, shape);
  const int sign = -type.lowest;
  uint64_t bit = 0;
  for (uint8_t& element : std::span(wide.data(), wide.count())) {
    element = static_cast<uint8_t>(((bytes[bit / 8] >> bit % 8 & ((1 << type.bits) - 1)) ^ sign) - sign);
    bit += type.bits;
  }
  return wide;
}

void admitNarrowCapture(const NodeProto& node) {
  if (node.type != "DequantizeLinear" && node.type != "Cast") unsupported("integers of fewer than 8 bits");
}

void admitNarrowInput(NodeProto& node, int64_t elementType) {
  if (node.type != "QuantizeLinear" && node.type != "GatherBlockQuantized") return admitNarrowCapture(node);
  std::erase_if(node.attributes, [](const AttributeProto& stated) { return stated.name == kNarrowTypeAttribute; });
  node.attributes.push_back(parseAttribute(std::ranges::find(kTypes, elementType, &Entry::elementType)->attribute));
  node.attributes.back().name = kNarrowTypeAttribute;
}

}  // namespace ocellus::onnx
