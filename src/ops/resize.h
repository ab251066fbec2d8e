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
};

/// All but Linear and Cubic take the nearest element, by that rounding. CeilIfShrinking is Floor
/// along an axis that grows.
enum class Sampling : uint8_t { Floor, Ceil, CeilIfShrinking, RoundHalfDown, RoundHalfUp, Linear, Cubic };

struct ResizeOptions {
  Sampling sampling;
  Coordinates coordinates;
  double cubicCoefficient = -0.75;
};

/// `target` has one number for each axis: integers are sizes, and floats are scale factors.
ValueId resize(Builder& b, ValueId x, const Dims& axes, ValueId target, const ResizeOptions& options);

/// Keys' cubic with the coefficient `a`, for distances up to 2.
double cubicWeight(double distance, double a);

/// Along one axis, each output is a weighted sum of `count` inputs.
struct ResizeTaps {
  size_t count = 1;
  std::vector<uint32_t> positions;
  std::vector<float> weights;

  bool isIdentity(int64_t inputSize) const;
};

/// For any axis of x, resized or not.
ResizeTaps resizeTaps(const Call& call, size_t axis);

}  // namespace ocellus::ops
