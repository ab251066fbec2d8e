#pragma once

#include "import/onnx/operator.h"

namespace ocellus::onnx {

/// TfIdfVectorizer, on integers.
ValueId countNgrams(Op& op);

}  // namespace ocellus::onnx
