// Quantised arithmetic, done in floats. Inside the graph a quantised tensor holds the real numbers
// that its integers stand for, and an operator is its float form followed by rounding to the steps
// of its output. Only the model's inputs and outputs hold the integers.
#pragma once

#include "import/tflite/operator.h"

namespace ocellus::tflite {

std::optional<Quantization> quantizationOf(const wire::Tensor& tensor);
/// The real numbers of a constant.
Tensor dequantized(const Tensor& stored, const Quantization& quantization);

/// The numbers that a quantised activation can hold.
class Steps {
 public:
  /// Nothing if the tensor is not quantised. Throws UNSUPPORTED unless it has 8 bits and one scale.
  static std::optional<Steps> of(const wire::Tensor& tensor);

  ValueId fromIntegers(Builder& b, ValueId stored) const;
  /// The nearest step, where a tie goes away from zero.
  ValueId snap(Builder& b, ValueId real) const;
  /// For numbers that are on the steps.
  ValueId toIntegers(Builder& b, ValueId real) const;

  bool operator==(const Steps&) const = default;

 private:
  Steps(DType dtype, float scale, int64_t zeroPoint) : dtype_(dtype), scale_(scale), zeroPoint_(zeroPoint) {}

  int64_t lowest() const { return dtype_ == DType::Int8 ? -128 : 0; }
  int64_t highest() const { return lowest() + 255; }
  ValueId countSteps(Builder& b, ValueId real) const;

  DType dtype_;
  float scale_;
  int64_t zeroPoint_;
};

/// The results of an operator that reads or writes quantised activations, given its float form.
/// Throws UNSUPPORTED where that would not be what TFLite computes.
Values translateQuantized(const Op& op, wire::Builtin code, FunctionRef<Values()> inFloats);

}  // namespace ocellus::tflite
