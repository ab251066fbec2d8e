#pragma once

#include "import/tflite/wire.h"
#include "tensor/tensor.h"

namespace ocellus::tflite {

/// Zeros of that shape, with the vector `values` in the places that `sparsity` lists.
Tensor densify(const wire::Sparsity& sparsity, const Shape& shape, const Tensor& values);

}  // namespace ocellus::tflite
