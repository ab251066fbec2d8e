#pragma once

#include "import/tflite/operator.h"

namespace ocellus::tflite {

/// The third input of a convolution or product, as a vector, or kNone. LiteRT adds an integer bias to its sums as it
/// is, so its scale is that of the input times that of the weight, whatever the file records.
ValueId biasOf(const Op& op);

}  // namespace ocellus::tflite
