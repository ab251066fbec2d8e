// Operators that combine the elements along axes. Reduced axes stay, with size 1.
#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kReduce;
extern const Operator kArgReduce;
extern const Operator kCumulate;
extern const Operator kSoftmax;

/// NaN never wins a Max or a Min.
enum class Reduction : uint8_t { Sum, Mean, Product, Max, Min };

ValueId reduce(Builder& b, ValueId x, Reduction kind, const Dims& axes, bool keepAxes);
/// The Int64 position of the Max or Min; of equal ones the first, or the last.
ValueId argReduce(Builder& b, ValueId x, Reduction kind, int64_t axis, bool keepAxis, bool last = false);
/// Running totals under Add, Multiply, Maximum, Minimum or LogAddExp. An exclusive total leaves out its own element.
ValueId cumulate(Builder& b, ValueId x, Function function, int64_t axis, bool exclusive = false, bool reverse = false);
ValueId softmax(Builder& b, ValueId x, int64_t axis);

/// The function that folds the elements in.
Function functionOf(Reduction kind);
/// The total of no elements under one of the functions of `cumulate`.
Scalar identityOf(Function function, DType dtype);

}  // namespace ocellus::ops
