// Reading and writing variables, which keep their contents between runs.
#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kCopy;
extern const Operator kAssign;

/// The contents at this point of the run; later assignments do not change the result.
ValueId readVariable(Builder& b, ValueId variable);
void assignVariable(Builder& b, ValueId variable, ValueId value);

}  // namespace ocellus::ops
