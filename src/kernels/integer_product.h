// What integer convolutions and products share. Inside these kernels an activation is an unsigned
// byte and a weight a signed one: the other kind has its top bit flipped, and its zero point moved.
#pragma once

#include <cstdint>

#include "kernels/finish.h"

namespace ocellus::kernels {

/// What the relaxed dot product does with all bytes of its second operand, which depends on the CPU.
enum class DotProduct : uint8_t {
  /// It is missing, or it saturates. The kernels then multiply 16-bit numbers, at half the speed.
  Unusable,
  Unsigned,
  Signed,
};

/// Found by a probe at start-up. Packed weights depend on it, and results do not.
DotProduct dotProduct();

#ifndef __wasm__
/// Native builds can imitate each kind of CPU.
void imitateDotProduct(DotProduct kind);
#endif

/// How four neighbouring output channels are finished.
struct alignas(16) ChannelTerms {
  /// What the zero points and an integer bias add to a sum.
  int32_t start[4];
  /// Multiplies the sum of a row's activations, where the weights have zero points.
  int32_t rowFactor[4];
  float scale[4];
  float bias[4];
};

/// What a node says of its channels. Null stands for a bias or a zero point of 0, and a scale of 1.
struct ChannelNumbers {
  /// At most one of these.
  const int32_t* integerBias;
  const float* bias;
  const float* scale;
  bool scalePerChannel;
  const uint8_t* inputZero;
  /// 0x80 for signed activations.
  uint8_t inputFlip;
  const uint8_t* weightZero;
  bool weightZeroPerChannel;
  /// 0x80 for unsigned weights.
  uint8_t weightFlip;

  /// The activation that stands for zero.
  uint8_t padding() const { return inputZero ? *inputZero : 0; }
};

/// Adding this to a float below 2^22 rounds it, ties to even, into the low bits of the sum.
inline constexpr float kRounder = 12'582'912;
inline constexpr int32_t kRounderBits = 0x4b400000;

/// Numbers of at most 2^23 are rounded, ties to even, and become clamp(number + zero) ^ flip.
/// Each field is a whole vector, to be loaded where it is needed: registers are scarce.
struct ByteLevels {
  static ByteLevels of(int32_t zero, uint8_t lowest, uint8_t highest, uint8_t flip);

  /// Saturation to 0..255 is all that it takes, as with most tensors.
  bool onlySaturates;
  float rounder[4];
  int32_t origin[4];
  uint8_t lowest[16];
  uint8_t highest[16];
  uint8_t flip[16];
};

struct IntegerOutput {
  /// The sums; sum * scale + bias; or sum * scale as bytes.
  enum class Kind : uint8_t { Sums, Floats, Bytes };

  Kind kind;
  uint8_t* data;
  /// In bytes.
  size_t stride;
  ByteLevels levels;
  /// For floats. Its bias is not used.
  Finish finish;

  size_t elementSize() const { return kind == Kind::Bytes ? 1 : 4; }

  IntegerOutput at(size_t row, size_t column) const {
    return {kind, data + row * stride + column * elementSize(), stride, levels, finish.at(row, column)};
  }
};

/// One spatial axis of a window.
struct Slide {
  int32_t input;
  int32_t output;
  int32_t kernel;
  int32_t stride;
  int32_t dilation;
  int32_t before;
};

/// A batch of images of bytes under a sliding window.
struct WindowedBytes {
  const uint8_t* data;
  /// From one pixel to the next.
  size_t pitch;
  size_t channels;
  Slide down;
  Slide across;
};

}  // namespace ocellus::kernels
