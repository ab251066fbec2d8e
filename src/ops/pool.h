#pragma once

#include "ops/builder.h"
#include "ops/window.h"

namespace ocellus::ops {

extern const Operator kPool;
extern const Operator kLabelOfMax;

#define OCELLUS_POOL_ARGUMENTS OCELLUS_WINDOW_ARGUMENTS ", PoolKind kind, int[2] kernel, Rounding rounding, bool shrink"

enum class PoolKind : uint8_t {
  /// Padding and NaN never win.
  Max,
  Average,
  /// The divisor counts the padding too, though not what a rounded-up window adds beyond it.
  AverageWithPadding,
  Sum,
};

struct PoolOptions {
  PoolKind kind;
  Dims kernel;
  Window window;
  Rounding rounding = Rounding::Floor;
  /// Whether a kernel larger than the padded input is accepted, as one window.
  bool shrink = false;
};

/// x is [batch, height, width, channels].
ValueId pool(Builder& b, ValueId x, const PoolOptions& options);
/// For each window, the element of `labels` at the first place that has the maximum, or 0 if there is
/// none. The labels have the shape of x, or one channel.
ValueId labelOfMax(Builder& b, ValueId x, ValueId labels, const PoolOptions& options);

WindowAxes poolWindow(const Call& call);

/// The taps of one window along one axis.
struct PoolTaps {
  PoolTaps(const WindowAxis& axis, int64_t window, PoolKind kind);

  /// The position of the first tap inside the input, and the number inside.
  int64_t first = 0;
  int64_t count = 0;
  /// This axis's factor of an average's divisor.
  int64_t divisor = 0;
};

}  // namespace ocellus::ops
