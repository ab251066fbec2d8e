// The tables are written for plain numbers. This is the step between them and tensors that are
// quantised (see quantization.h) or complex (see `dtypeOf`).
#pragma once

#include "import/tflite/operator.h"
#include "import/tflite/quantization.h"

namespace ocellus::tflite {

/// An input or an output of the model. Users see the integers of a quantised tensor, and the parts of a
/// complex one along a further axis.
class Port {
 public:
  explicit Port(const wire::Tensor& tensor);

  TensorInfo describe(std::string_view name, Shape shape) const;
  bool converts() const { return steps_ || isComplex_; }
  ValueId receive(Builder& b, ValueId given) const;
  ValueId present(Builder& b, ValueId held) const;

 private:
  DType dtype_;
  bool isComplex_;
  std::optional<Steps> steps_;
};

/// Translates an operator. Throws UNSUPPORTED where its plain form would not be what LiteRT computes.
Values resultsOf(Op op);

}  // namespace ocellus::tflite
