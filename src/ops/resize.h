#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kResize;

/// Where output position i falls in the input, for a ratio r of input to output size.
enum class Coordinates : uint8_t {
  /// i * r
  Asymmetric,
  /// (i + 0.5) * r - 0.5
  HalfPixel,
  /// The same, but 0 when there is one output.
  HalfPixelOrZero,
  /// (i + 0.5) * r
  PixelCentre,
  /// The first and the last positions coincide.
  AlignCorners,
  /// The same, but a factor's output size counts as it was before rounding.
  AlignScaledCorners,
  /// HalfPixel, moved so that the centres coincide.
  HalfPixelCentred,
  /// The first and the last positions lie on the ends of a region. What falls outside the input is 0.
  Region,
};

/// All but Linear and Cubic take the nearest element, by that rounding. CeilIfShrinking is Floor
/// along an axis that grows.
enum class Sampling : uint8_t { Floor, Ceil, CeilIfShrinking, RoundHalfDown, RoundHalfUp, Linear, Cubic };

struct ResizeOptions {
  Sampling sampling;
  Coordinates coordinates;
  double cubicCoefficient = -0.75;
  /// Widens a Linear or Cubic filter by as much as the axis shrinks.
  bool antialias = false;
  /// Taps beyond the input have no weight, rather than the value of its edge.
  bool excludeOutside = false;
  /// A size that comes from a factor is rounded to the nearest, rather than down.
  bool roundSize = false;
  /// For Region: a constant of the axes' starts, then their ends, where 0 and 1 are the outer elements.
  ValueId region = kNone;
};

/// `target` has one number for each axis: integers are sizes, and floats are scale factors.
/// Integer results are rounded, and saturate.
ValueId resize(Builder& b, ValueId x, const Dims& axes, ValueId target, const ResizeOptions& options);

/// The least and the greatest integer of a type that a double can hold.
std::pair<double, double> limitsOf(DType dtype);

/// Keys' cubic with the coefficient `a`, for distances up to 2.
double cubicWeight(double distance, double a);

/// Along one axis, each output is a weighted sum of `count` inputs.
struct ResizeTaps {
  size_t count = 1;
  std::vector<uint32_t> positions;
  std::vector<float> weights;
};

/// For any axis of x, resized or not.
ResizeTaps resizeTaps(const Call& call, size_t axis);

/// Whether a call with static shapes changes only the height and the width of [batch, height, width, channels].
bool resizesPixelsOnly(const Call& call);
/// Any other resize of floats as a chain of those, once its shapes are static; otherwise kNone.
ValueId resizeAxisByAxis(Builder& b, const Node& node);

}  // namespace ocellus::ops
