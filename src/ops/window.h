// The sliding window that convolutions and pools share. Tensors are [batch, height, width, channels].
#pragma once

#include <array>

#include "graph/operator.h"

namespace ocellus::ops {

/// The Same rules pad so that output = ceil(input / stride); an odd pixel goes last or first.
enum class Padding : uint8_t { Explicit, SameUpper, SameLower };

/// How the number of windows is rounded under explicit padding.
enum class Rounding : uint8_t {
  Floor,
  Ceil,
  /// Ceil, but without a last window that would start in the padding.
  CeilInside,
};

#define OCELLUS_WINDOW_ARGUMENTS "int[2] strides, int[2] dilations, Padding padding, int[2] before, int[2] after"

/// Each list has one number for each spatial axis: for the primitives, (height, width).
struct Window {
  Dims strides{1, 1};
  Dims dilations{1, 1};
  Padding padding = Padding::Explicit;
  Dims before{0, 0};
  Dims after{0, 0};

  /// The attributes of OCELLUS_WINDOW_ARGUMENTS, followed by `more`.
  Attributes attributes(const Attributes& more) const;
  /// Throws unless this is a valid window along that many axes.
  void check(size_t axes) const;
};

/// The taps of one window that fall inside the input.
struct InsideTaps {
  int64_t first;
  int64_t count;
};

/// One spatial axis with all sizes worked out. While `input` is unknown, so is `output`.
struct WindowAxis {
  int64_t input;
  int64_t output;
  int64_t kernel;
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t after;

  /// The distance that one window covers.
  int64_t span() const { return (kernel - 1) * dilation + 1; }
  /// Where a tap of a window falls; outside 0..input-1 is padding.
  int64_t position(int64_t window, int64_t tap) const { return window * stride - before + tap * dilation; }
  bool isInside(int64_t position) const { return position >= 0 && position < input; }
  /// How many taps of a window fall before `limit`.
  int64_t tapsBelow(int64_t window, int64_t limit) const;
  InsideTaps insideTaps(int64_t window) const;
};

using WindowAxes = std::array<WindowAxis, 2>;

/// Reads and checks the window attributes, leaving `output` and Same padding to the caller.
WindowAxes declaredWindow(const Call& call, const Dims& kernel);
/// Slides over the input. With `shrink`, a kernel larger than the padded input gives one window.
WindowAxes slideWindow(const Call& call, const Dims& kernel, Rounding rounding, bool shrink);
/// Splits a total amount of padding between `before` and `after` by a Same rule.
void splitPadding(WindowAxis& axis, int64_t total, Padding padding);

}  // namespace ocellus::ops
