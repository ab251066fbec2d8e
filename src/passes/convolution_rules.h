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

/// A window with one output channel would leave a product's tile nearly empty. It is a depthwise
/// convolution, and then a sum of the channels.
ValueId singleOutputAsDepthwise(Builder& b, const Node& node);

/// A few outputs for each input channel are a depthwise convolution of the repeated channels.
ValueId multiplierAsRepeats(Builder& b, const Node& node);

}  // namespace ocellus
