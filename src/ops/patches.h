// Cutting a tensor into overlapping windows, and adding such windows up again.
#pragma once

#include "ops/builder.h"
#include "ops/window.h"

namespace ocellus::ops {

extern const Operator kUnfold;
extern const Operator kFold;

/// The axis becomes two: the windows that fit, and the `kernel` elements of each.
ValueId unfold(Builder& b, ValueId x, int64_t axis, int64_t kernel, int64_t stride, int64_t dilation = 1);
/// The adjoint. `axis` and the next become one, just long enough, on which overlapping elements add up.
ValueId fold(Builder& b, ValueId x, int64_t axis, int64_t stride, int64_t dilation = 1);

/// Adds the zeros that the window has along spatial axis i of a channels-last tensor.
ValueId padForWindow(Builder& b, ValueId x, size_t i, int64_t kernel, const Window& window);
/// `fold` for spatial axis i, by the rules of `convTranspose`. `size` is absent or a vector of one.
ValueId foldWindow(Builder& b, ValueId x, size_t i, const Window& window, ValueId size, int64_t extra);

/// [batch, sizes..., channels] to [batch, windows..., kernel..., channels], on up to three spatial axes.
ValueId imageToColumns(Builder& b, ValueId x, const Dims& kernel, const Window& window);
/// Its adjoint. `sizes` is a vector with one number for each spatial axis.
ValueId columnsToImage(Builder& b, ValueId columns, ValueId sizes, const Window& window);
/// The same from [batch, channels * kernel..., all windows] to [batch, channels, sizes...], for Int64 `sizes`.
ValueId foldPlanarColumns(Builder& b, ValueId x, ValueId sizes, const Dims& kernel, const Window& window);

}  // namespace ocellus::ops
