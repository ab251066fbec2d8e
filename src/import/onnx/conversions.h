// Changes of type that several tables need.
#pragma once

#include "base/function_ref.h"
#include "ops/builder.h"

namespace ocellus::onnx {

/// A cast to one of ONNX's element types. A 16-bit float is rounded, and then held as Float32.
ValueId castTo(Builder& b, ValueId x, int64_t elementType);
/// The same bits as a type of the same width.
ValueId reinterpretAs(Builder& b, ValueId x, int64_t elementType);
/// For a formula in real numbers that ONNX also allows on integers: those pass through Float64.
ValueId inReals(Builder& b, ValueId x, FunctionRef<ValueId(ValueId)> formula);

ValueId integerConstants(Builder& b, std::span<const int64_t> values);

}  // namespace ocellus::onnx
