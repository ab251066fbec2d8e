#pragma once

#include "mnn_generated.h"
#include "tensor/tensor.h"

namespace ocellus::mnn {

/// A convolution's weights as a flat vector of floats, from any of the format's encodings.
Tensor decodeWeights(const wire::Conv& conv);

Tensor decodeBlob(const wire::Blob& blob);

}  // namespace ocellus::mnn
