// Inside the graph a quantised tensor holds the real numbers that its integers stand for, and an
// operator is its float form followed by `quantize` and `dequantize`. Only the model's inputs and
// outputs hold the integers. Passes find the integer work in that, so every quantised result should
// be snapped, even one that is on the steps already: needless pairs are dropped.
#pragma once

#include "import/tflite/operator.h"

namespace ocellus::tflite {

std::optional<Quantization> quantizationOf(const wire::Tensor& tensor);
/// The real numbers of a constant. As `ops::dequantize` says, a matrix of them is not `known`.
ValueId dequantized(Builder& b, const Tensor& stored, Quantization quantization);

/// The numbers that a quantised activation can hold.
class Steps {
 public:
  /// Nothing if the tensor is not quantised. Throws UNSUPPORTED unless it has 8 bits and one scale.
  static std::optional<Steps> of(const wire::Tensor& tensor);

  ValueId fromIntegers(Builder& b, ValueId stored) const;
  /// The nearest step, where a tie goes away from zero.
  ValueId toIntegers(Builder& b, ValueId real) const;
  ValueId snap(Builder& b, ValueId real) const { return fromIntegers(b, toIntegers(b, real)); }

  bool operator==(const Steps&) const = default;

 private:
  Steps(DType dtype, float scale, int64_t zeroPoint) : dtype_(dtype), scale_(scale), zeroPoint_(zeroPoint) {}

  DType dtype_;
  float scale_;
  int64_t zeroPoint_;
};

/// The results of an operator that reads or writes quantised activations, given its float form.
/// Throws UNSUPPORTED where that would not be what TFLite computes.
Values translateQuantized(const Op& op, wire::Builtin code, FunctionRef<Values()> inFloats);

}  // namespace ocellus::tflite
