// Convolutions and matrix products of 8-bit integers. Both sum (x - x_zero) * (weight - weight_zero)
// exactly, in 32 bits, and padding counts as x_zero. By its type, the result is:
//
//   Int32        the sum
//   Float32      sum * scale + bias, and then the epilogue
//   Int8, Uint8  clamp(round((sum + bias) * scale) + zero), as ByteResult says, with an Int32 bias
//
// `scale` and `weight_zero` have one number, or one for each output channel. A zero point has the
// type of its tensor.
#pragma once

#include "ops/quantization.h"
#include "ops/window.h"

namespace ocellus::ops {

/// Their shapes and leading attributes are those of `conv` and `matmul`.
extern const Operator kIntegerConv;
extern const Operator kIntegerMatMul;

/// The positions of their inputs.
struct ProductInput {
  enum : uint8_t { X, Weight, Bias, Scale, XZero, WeightZero, Count };
};

#define OCELLUS_RESULT_ARGUMENTS "DType dtype, int lowest, int highest, int zero"

/// How an integer primitive ends: a number, which must lie within ±kMaxSteps, is rounded with ties to
/// even, moved by `zero` and clamped. Results wider than a byte have only a type.
struct ByteResult {
  static constexpr double kMaxSteps = 1 << 23;

  static ByteResult of(const Call& call) { return {levelsOf(call), call.integer("zero")}; }

  Levels levels;
  int64_t zero = 0;

  /// `leading`, followed by the attributes of OCELLUS_RESULT_ARGUMENTS.
  Attributes after(Attributes leading) const;
  void store(const Tensor& output, size_t i, float number) const;
};

bool isIntegerProduct(const Node* node);

/// These give the sums. Zero points may be absent.
ValueId integerConv(Builder& b, ValueId x, ValueId weight, ValueId xZero, ValueId weightZero, const Window& window,
                    int64_t groups);
ValueId integerMatMul(Builder& b, ValueId x, ValueId weight, ValueId xZero, ValueId weightZero);
/// The floats that the sums stand for, plus an optional bias. The scales may be computed at run time.
ValueId scaledMatMul(Builder& b, ValueId x, const Scaling& ofX, ValueId weight, const Scaling& ofWeight, ValueId bias);

}  // namespace ocellus::ops
