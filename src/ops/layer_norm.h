#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

/// (x - mean) / sqrt(variance + epsilon) * scale + shift, over the axes from `axis` to the last,
/// whose shape `scale` and `shift` have. Without `centre` the mean counts as zero: an RMS norm.
extern const Operator kLayerNorm;

/// The same for any float type, and for a `scale` and a `shift` that broadcast or are absent.
ValueId layerNorm(Builder& b, ValueId x, int64_t axis, ValueId scale, ValueId shift, double epsilon,
                  bool centre = true);

/// Standardises each group of the channels of [batch, channels, ...], and gives [batch, groups, the rest].
ValueId standardizeGroups(Builder& b, ValueId x, int64_t groups, double epsilon);

}  // namespace ocellus::ops
