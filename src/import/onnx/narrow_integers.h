// Integers of 2 and 4 bits. Only initializers can have these types. They are widened to bytes, so
// only operators for which that changes nothing, or that are told of it, may read them.
#pragma once

#include "import/onnx/proto.h"

namespace ocellus::onnx {

struct NarrowType {
  /// What holds it.
  DType dtype;
  int bits;
  int lowest;
};

std::optional<NarrowType> narrowTypeOf(int64_t elementType);

/// `bytes` has the elements from the low end of each byte up.
Tensor widenIntegers(const NarrowType& type, const Shape& shape, Bytes bytes);

/// How QuantizeLinear and GatherBlockQuantized learn of the type.
inline constexpr const char* kNarrowTypeAttribute = "output_dtype";

/// Prepares a node that reads an initializer of such a type, or throws UNSUPPORTED.
void admitNarrowInput(NodeProto& node, int64_t elementType);
/// The same for a node in a subgraph, which cannot be told of the type.
void admitNarrowCapture(const NodeProto& node);

}  // namespace ocellus::onnx
