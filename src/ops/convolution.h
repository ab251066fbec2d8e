// Both operators take x as [batch, height, width, channels] and the weight as
// [outputs, kernel height, kernel width, channels / groups].
#pragma once

#include "ops/builder.h"
#include "ops/window.h"

namespace ocellus::ops {

extern const Operator kConv;
extern const Operator kConvTranspose;

/// `bias` may be absent.
ValueId conv(Builder& b, ValueId x, ValueId weight, ValueId bias, const Window& window, int64_t groups);

/// The output is (input - 1) * stride + kernel + `extra`, less the padding. Under a Same rule it is
/// input * stride. A `size` of (height, width) sets it outright; a Same rule then says how to crop.
ValueId convTranspose(Builder& b, ValueId x, ValueId weight, ValueId bias, const Window& window, int64_t groups,
                      ValueId size = kNone, const Dims& extra = {0, 0});

WindowAxes convWindow(const Call& call);
/// Input position i and tap k add to output position `position(i, k)`.
WindowAxes convTransposeWindow(const Call& call);

}  // namespace ocellus::ops
