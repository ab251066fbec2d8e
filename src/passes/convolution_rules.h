// Local rules about convolutions. Each gives a replacement for the node's result, or kNone.
#pragma once

#include "ops/builder.h"

namespace ocellus {

/// Moves elementwise work above the reshape that follows a convolution on one or three axes, where
/// it can become the epilogue.
ValueId finishBeforeReshape(Builder& b, const Node& node);

/// Without a stride, or if it is depthwise, a transposed convolution is faster as an ordinary one
/// with the kernel reversed.
ValueId transposedAsConvolution(Builder& b, const Node& node);

}  // namespace ocellus
