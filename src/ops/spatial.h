// Convolutions and pools on one, two or three spatial axes, made of those on two. Tensors are
// [batch, sizes..., channels], weights are [outputs, kernel..., channels / groups], and the lists of
// a window have one number for each spatial axis.
#pragma once

#include "ops/builder.h"
#include "ops/pool.h"

namespace ocellus::ops {

ValueId spatialConv(Builder& b, ValueId x, ValueId weight, ValueId bias, const Window& window, int64_t groups);
/// As `convTranspose`. An empty `extra` is zeros.
ValueId spatialConvTranspose(Builder& b, ValueId x, ValueId weight, ValueId bias, const Window& window, int64_t groups,
                             ValueId size = kNone, Dims extra = {});

/// A maximum also takes integers of up to 16 bits.
ValueId spatialPool(Builder& b, ValueId x, const PoolOptions& options);
/// For each maximum, the element of `labels` at the first place in its window that has it. The labels
/// are [sizes...], of any type.
ValueId spatialLabelOfMax(Builder& b, ValueId x, ValueId labels, const PoolOptions& options);
/// Labels for that: the Int64 position of each pixel of x, in row-major or column-major order.
ValueId pixelPositions(Builder& b, ValueId x, bool columnMajor = false);
/// Zeros of that shape, with each element of x at its position, which counts through the whole result.
ValueId unpool(Builder& b, ValueId x, ValueId positions, ValueId shape);

/// The root of a pool of |x|^p, whose kind is Sum or Average. Without options, of the sum over all pixels.
ValueId lpPool(Builder& b, ValueId x, double p, const std::optional<PoolOptions>& options);

}  // namespace ocellus::ops
