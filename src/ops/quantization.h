// Between real numbers and the integers that stand for them: real = (integer - zero) * scale.
//
// Importers write a quantised operator as `dequantize`, the float operator, and `quantize`. Passes
// turn that into integer work where they can, and drop pairs that change nothing.
#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kQuantize;
extern const Operator kDequantize;
extern const Operator kChooseScaling;

/// Where a number goes that lies halfway between two steps, counted from the zero point.
enum class Ties : uint8_t { ToEven, AwayFromZero };

struct Scaling {
  /// Float32: one number, or a vector with one for each position of `axis`. With a `block`, it has
  /// the shape of the tensor, except that `block` positions of `axis` share one number.
  ValueId scale;
  /// Integers of any type: one, or as many as there are scales. Absent for zero.
  ValueId zero = kNone;
  int64_t axis = 0;
  int64_t block = 0;
};

/// As constants.
Scaling scalingOf(Builder& b, const Quantization& quantization);

/// The scale and the Uint8 zero point under which 0 to 255 span all of x and zero. NaN is left out.
Scaling chooseScaling(Builder& b, ValueId x);
/// What `chooseScaling` makes of those extremes.
void scalingForRange(float least, float largest, float& scale, uint8_t& zero);

/// The integers that results saturate to.
struct Levels {
  /// All of a type of 8, 16 or 32 bits.
  static Levels of(DType dtype);

  DType dtype;
  int64_t lowest;
  int64_t highest;

  bool operator==(const Levels&) const = default;
};

/// clamp(round(x / scale) + zero), with the division in float32. NaN gives the lowest level.
ValueId quantize(Builder& b, ValueId x, const Scaling& scaling, const Levels& levels, Ties ties);

/// A constant of 8 bits and two or more axes does not become a float constant here, so that it can
/// stay narrow: use the result as a weight, transposed or reshaped at will, but do not ask
/// `Builder::known` for it. Biases, vectors and single numbers are folded as usual.
ValueId dequantize(Builder& b, ValueId x, const Scaling& scaling);

/// The attributes of a `quantize`, or of an operator that ends like one.
Levels levelsOf(const Call& call);

}  // namespace ocellus::ops
