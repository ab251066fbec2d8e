// Pack and Unpack, which change the radix of the numbers along an axis.
#pragma once

#include "import/onnx/operator.h"

namespace ocellus::onnx {

ValueId packCodes(Op& op);
ValueId unpackCodes(Op& op);

}  // namespace ocellus::onnx
