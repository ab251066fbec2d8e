// Local rules that find what exporters spell out in many nodes. Each is given the last of those
// nodes, and returns a replacement or kNone. The others go once nothing else reads them.
#pragma once

#include "ops/builder.h"

namespace ocellus {

/// Layer and RMS norms over trailing axes, and the scale and shift that follow one.
ValueId recognizeLayerNorm(Builder& b, const Node& node);
/// Both the exact GELU and the one by tanh.
ValueId recognizeGelu(Builder& b, const Node& node);
ValueId recognizeHardSwish(Builder& b, const Node& node);
/// Two products with a softmax between them. Shapes must be static.
ValueId recognizeAttention(Builder& b, const Node& node);

}  // namespace ocellus
