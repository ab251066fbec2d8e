// Making quantised tensors and graphs in tests.
#pragma once

#include "ops/quantization.h"
#include "support/tensors.h"

namespace ocellus::test {

/// Any levels of the type, of which a quarter are its extremes.
inline Tensor randomLevels(Random& random, DType dtype, const Shape& shape) {
  const ops::Levels levels = ops::Levels::of(dtype);
  Tensor tensor = Tensor::allocate(dtype, shape);
  for (size_t i = 0, count = tensor.count(); i < count; ++i) {
    const int64_t any = random.between(levels.lowest, levels.highest);
    tensor.store(i, {.integer = random.between(0, 3) == 0 ? random.pick({levels.lowest, levels.highest}) : any});
  }
  return tensor;
}

inline DType randomByteType(Random& random) { return random.pick({DType::Uint8, DType::Int8}); }

inline ValueId realsOf(Builder& b, ValueId x, float scale, int64_t zero) {
  return ops::dequantize(b, x, ops::scalingOf(b, {{scale}, {zero}}));
}

inline ValueId levelsOf(Builder& b, ValueId x, float scale, int64_t zero, DType dtype = DType::Uint8,
                        ops::Ties ties = ops::Ties::ToEven) {
  return ops::quantize(b, x, ops::scalingOf(b, {{scale}, {zero}}), ops::Levels::of(dtype), ties);
}

}  // namespace ocellus::test
