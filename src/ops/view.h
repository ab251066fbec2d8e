// Operators that give the same elements, in the same order, another shape.
#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kReshape;
extern const Operator kSqueeze;
extern const Operator kUnsqueeze;

/// What a 0 in a new shape means. One size may always be -1, for "the rest".
enum class ZeroSize : uint8_t { IsZero, CopiesInput };

ValueId reshape(Builder& b, ValueId x, ValueId shape, ZeroSize zero = ZeroSize::IsZero);
ValueId reshapeTo(Builder& b, ValueId x, const Dims& shape);
ValueId squeeze(Builder& b, ValueId x, const Dims& axes);
/// The axes are positions in the result.
ValueId unsqueeze(Builder& b, ValueId x, const Dims& axes);

/// Whether the node is one of these three.
bool isReshaping(const Node& node);

}  // namespace ocellus::ops
