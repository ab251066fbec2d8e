// Inside the graph a quantised tensor holds the real numbers that its integers stand for, and an
// operator is its float form followed by `quantize` and `dequantize`. Only the model's inputs, outputs
// and variables hold the integers. Passes find the integer work in that, so every quantised result should
// be snapped, even one that is on the steps already: needless pairs are dropped.
#pragma once

#include "import/tflite/wire.h"
#include "ops/quantization.h"

namespace ocellus::tflite {

/// Whether the tensor has scales, and integers of at most 32 bits.
bool isQuantized(const wire::Tensor& tensor);

/// The numbers that a quantised tensor can hold.
class Steps {
 public:
  /// Nothing if the tensor is not quantised.
  static std::optional<Steps> of(const wire::Tensor& tensor);

  const Quantization& quantization() const { return quantization_; }
  bool isPerChannel() const { return quantization_.scales.size() > 1; }

  /// The same integers, standing for themselves.
  Steps bare() const { return {levels_, {{1}, {0}}}; }

  ValueId fromIntegers(Builder& b, ValueId stored) const;
  /// The nearest step, where a tie goes away from zero.
  ValueId toIntegers(Builder& b, ValueId real) const;
  ValueId snap(Builder& b, ValueId real) const { return fromIntegers(b, toIntegers(b, real)); }
  /// What the integers of x stand for when they are copied into a tensor with `other` steps.
  ValueId copyTo(Builder& b, ValueId x, const Steps& other) const { return other.fromIntegers(b, toIntegers(b, x)); }

  bool operator==(const Steps& other) const;

 private:
  Steps(const ops::Levels& levels, Quantization quantization)
      : levels_(levels), quantization_(std::move(quantization)) {}

  ops::Levels levels_;
  Quantization quantization_;
};

/// Rounds to the tensor's steps, if it has any.
ValueId snapped(Builder& b, ValueId real, const wire::Tensor& tensor);

}  // namespace ocellus::tflite
