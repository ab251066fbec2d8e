// Sums and extremes over windows of pixels and along rows. NaN never wins an extreme.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ocellus::kernels {

enum class Combine : uint8_t { Sum, Max, Min };

/// For each of `count` windows, combines rows × columns pixels channel by channel.
struct WindowReduction {
  const float* input;
  size_t rows;
  size_t rowStride;
  size_t columns;
  size_t columnStride;
  size_t channels;
  size_t count;
  /// From one window to the next.
  size_t inputStep;
  float* output;
  size_t outputStep;
  /// Multiplies the result.
  float scale;
};

void reduceWindows(Combine combine, const WindowReduction& job);

/// Combines each of `rows` dense rows of `length` values into one.
void reduceRows(Combine combine, const float* input, size_t rows, size_t length, float scale, float* output);

}  // namespace ocellus::kernels
