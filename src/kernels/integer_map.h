// Bytes to bytes: arithmetic on two tensors, table look-ups and pooling.
#pragma once

#include "kernels/integer_product.h"
#include "kernels/reduce.h"

namespace ocellus::kernels {

/// An operand as a matrix of the numbers (byte ^ flip) - zero. A stride of 0 broadcasts.
struct ByteOperand {
  const uint8_t* data;
  size_t rowStride;
  /// 0 or 1.
  size_t columnStride;
  uint8_t flip;
  int32_t zero;
  float factor;
};

/// a * a.factor + b * b.factor, or (a * a.factor) * (b * b.factor).
struct ByteArithmetic {
  ByteOperand a;
  ByteOperand b;
  bool multiplies;
  size_t rows;
  size_t columns;
  uint8_t* output;
  size_t outputStride;
  ByteLevels levels;
};

void combineBytes(const ByteArithmetic& job);

/// The table has 256 entries.
void lookUpBytes(const uint8_t* input, size_t count, const uint8_t* table, uint8_t* output);

inline constexpr int64_t kMaxByteWindow = 1 << 23;

/// The sum or the largest of the numbers (byte ^ flip) - zero. The largest of none is the lowest level.
struct BytePool {
  bool largest;
  const uint8_t* input;
  uint8_t flip;
  int32_t zero;
  uint8_t* output;
  ByteLevels levels;
};

/// The windows' own pointers are not used.
void poolBytes(const BytePool& job, const WindowReduction& windows);

}  // namespace ocellus::kernels
