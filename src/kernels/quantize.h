// Between floats and integers of 8 or 16 bits, with one scale and one zero point.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ocellus::kernels {

/// Strides count elements.
struct Conversion {
  float* reals;
  size_t realStride;
  uint8_t* integers;
  size_t integerStride;
  size_t rows;
  size_t columns;
  /// 1 or 2.
  size_t integerSize;
  bool isSigned;
  float scale;
  /// Of at most 17 bits.
  int32_t zero;
};

void dequantize(const Conversion& job);
void quantize(const Conversion& job, int32_t lowest, int32_t highest, bool tiesToEven);

/// The least and the largest of zero and the values. NaN never wins.
struct Extremes {
  float least;
  float largest;
};
Extremes extremesWithZero(const float* values, size_t count);

}  // namespace ocellus::kernels
