#include "import/tflite/quantization.h"

#include <cmath>

#include "import/tflite/constants.h"

namespace ocellus::tflite {

bool isQuantized(const wire::Tensor& tensor) {
  using enum wire::ElementType;
  const wire::ElementType type = tensor.type();
  return hasScales(tensor) &&
         (type == Int8 || type == Uint8 || type == Int16 || type == Uint16 || type == Int32 || packedBitsOf(type) != 0);
}

std::optional<Steps> Steps::of(const wire::Tensor& tensor) {
  std::optional<Quantization> quantization = isQuantized(tensor) ? quantizationOf(tensor) : std::nullopt;
  if (!quantization) return std::nullopt;
  ops::Levels levels = ops::Levels::of(dtypeOf(tensor.type()));
  if (const int bits = packedBitsOf(tensor.type()); bits != 0) {
    levels.lowest >>= 8 - bits;
    levels.highest >>= 8 - bits;
  }
  for (const float scale : quantization->scales) {
    require(std::isfinite(scale) && scale > 0, "a tensor's scale is not a positive number");
  }
  for (const int64_t zero : quantization->zeroPoints) {
    require(zero >= levels.lowest && zero <= levels.highest, "the zero point ", zero, " is no ", levels.dtype);
  }
  return Steps(levels, std::move(*quantization));
}

ValueId Steps::fromIntegers(Builder& b, ValueId stored) const {
  return ops::dequantize(b, stored, ops::scalingOf(b, quantization_));
}

ValueId Steps::toIntegers(Builder& b, ValueId real) const {
  return ops::quantize(b, real, ops::scalingOf(b, quantization_), levels_, ops::Ties::AwayFromZero);
}

bool Steps::operator==(const Steps& other) const {
  return levels_ == other.levels_ && quantization_.scales == other.quantization_.scales &&
         quantization_.zeroPoints == other.quantization_.zeroPoints &&
         (!isPerChannel() || quantization_.axis == other.quantization_.axis);
}

ValueId snapped(Builder& b, ValueId real, const wire::Tensor& tensor) {
  const std::optional<Steps> steps = Steps::of(tensor);
  return steps ? steps->snap(b, real) : real;
}

}  // namespace ocellus::tflite
