// Depthwise convolution. Pixels are reached through a table of pointers in which padding points
// at zeros, so that borders need no code of their own.
#pragma once

#include "kernels/finish.h"

namespace ocellus::kernels {

inline constexpr size_t kMinDepthwiseChannels = 4;

size_t depthwisePackedSize(size_t channels, size_t taps);
/// From [channels][taps] to [group of four][taps][4]. The last group is the last four channels,
/// so it may overlap the one before.
void packDepthwise(const float* weights, size_t channels, size_t taps, float* packed);

/// One row of the output.
struct DepthwiseRow {
  /// The table entry of the first tap that is used, for the first output pixel.
  const float* const* pixels;
  /// Table entries from one row of the kernel to the next.
  size_t tableStride;
  /// The packed weights, advanced to the first row of the kernel that is used.
  const float* weights;
  /// The kernel's rows that are used: those over padding can be left out. At least 1.
  size_t kernelRows;
  size_t kernelColumns;
  /// In the whole kernel.
  size_t taps;
  size_t stride;
  size_t dilation;
  size_t channels;
  float* output;
  size_t outputStride;
  size_t width;
  /// Without a residual.
  Finish finish;
};

using DepthwiseKernel = void (*)(const DepthwiseRow&);
DepthwiseKernel chooseDepthwiseKernel(size_t kernelColumns, size_t stride, size_t dilation, size_t width);

}  // namespace ocellus::kernels
