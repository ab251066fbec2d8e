// Complex tensors, which are held as `dtypeOf` says.
#pragma once

#include "import/tflite/wire.h"
#include "ops/builder.h"

namespace ocellus::tflite {

inline bool isComplex(const wire::Tensor& tensor) { return tensor.type() == wire::ElementType::Complex64; }

ValueId realPart(Builder& b, ValueId z);
ValueId complexOf(Builder& b, ValueId real, ValueId imaginary);
ValueId complexProduct(Builder& b, ValueId left, ValueId right);

}  // namespace ocellus::tflite
