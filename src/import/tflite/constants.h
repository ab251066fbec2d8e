// The forms in which a file stores constants: 16-bit floats, 2- and 4-bit integers, sparse and quantised.
#pragma once

#include "import/tflite/model_file.h"

namespace ocellus::tflite {

/// Throws UNSUPPORTED for a type that the engine lacks. Narrower floats count as Float32 and narrower
/// integers as bytes. A complex number is the Uint64 with its bits, so that it moves as one element.
DType dtypeOf(wire::ElementType type);
/// 0 unless several elements share a byte.
int packedBitsOf(wire::ElementType type);

/// Some writers give axes and shapes a lone scale of 0, which is none.
bool hasScales(const wire::Tensor& tensor);

/// Nothing unless the tensor has integers with one scale, or one for each channel.
std::optional<Quantization> quantizationOf(const wire::Tensor& tensor);

/// The dense elements of a constant, before any scale.
Tensor storedElements(const ModelFile& file, const wire::Tensor& tensor);
/// The numbers that a constant stands for. As `ops::dequantize` says, a quantised matrix is not `known`.
ValueId constantOf(Builder& b, const ModelFile& file, const wire::Subgraph& subgraph, const wire::Tensor& tensor);

}  // namespace ocellus::tflite
