// Local rules that bring reductions into the forms for which backends have kernels. Each gives a replacement or kNone.
#pragma once

#include "ops/builder.h"

namespace ocellus {

/// A reduction over axes that lie apart goes one group of neighbours at a time.
ValueId reduceInStages(Builder& b, const Node& node);
/// Floats hold integers of up to 16 bits exactly, so those are ranked as floats.
ValueId rankAsFloats(Builder& b, const Node& node);

}  // namespace ocellus
