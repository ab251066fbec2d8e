// Local rules that turn indexing into slices and concatenations, which the planner can often make free.
// Each gives a replacement or kNone.
#pragma once

#include "ops/builder.h"

namespace ocellus {

ValueId gatherAsSlice(Builder& b, const Node& node);
/// A scatter whose constant indices name one block in order, as exporters write `x[a:b] = y`.
ValueId scatterAsConcat(Builder& b, const Node& node);
/// A slice that lies within one part of a concatenation is a slice of that part.
ValueId sliceOfPart(Builder& b, const Node& node);
/// A tensor that is split and then concatenated in order can go in whole, which needs no copy.
ValueId rejoinSlices(Builder& b, const Node& node);

}  // namespace ocellus
