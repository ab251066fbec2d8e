// Exact depthwise convolution of bytes, sixteen channels at a time.
#pragma once

#include "kernels/integer_product.h"

namespace ocellus::kernels {

inline constexpr size_t kDepthwiseGroup = 16;

/// Weights are bytes [channels][kernel rows][kernel columns], less a zero point.
struct DepthwiseWeights {
  const uint8_t* bytes;
  /// 0x80 for unsigned bytes.
  uint8_t flip;
  /// Null for 0.
  const uint8_t* zeros;
  bool zeroPerChannel;
  size_t channels;
  size_t rows;
  size_t columns;
  /// Each window is one pixel to the right of the last, its taps are adjacent, and the result is bytes.
  bool slides;
};

/// The start of the packed weights. The sum of each channel's weights follows it.
struct alignas(16) DepthwiseHeader {
  enum class Form : uint8_t {
    /// 16-bit weights.
    Pairs,
    /// Each weight is a signed byte, or the sum of two.
    Bytes,
    TwoBytes,
    /// Signed bytes, as sliding_depthwise.h has them.
    Sliding,
  };

  Form form;

  const int32_t* sums() const { return reinterpret_cast<const int32_t*>(this + 1); }
};

size_t integerDepthwiseBytes(size_t channels, size_t taps);
void packIntegerDepthwise(const DepthwiseWeights& weights, DepthwiseHeader* packed);

/// The terms of whole groups of channels.
void findDepthwiseTerms(const ChannelNumbers& numbers, const DepthwiseHeader& weights, size_t channels,
                        ChannelTerms* terms);

struct IntegerDepthwise {
  WindowedBytes input;
  /// 0x80 for signed activations.
  uint8_t flip;
  /// A pixel of the input's zero point, for padding.
  const uint8_t* padding;
  const DepthwiseHeader* weights;
  const ChannelTerms* terms;
  /// Without a residual.
  IntegerOutput output;
};

size_t integerDepthwiseScratch(const WindowedBytes& input);
/// Output rows are numbered through the whole batch.
void integerDepthwiseRow(const IntegerDepthwise& job, size_t row, uint8_t* scratch);

}  // namespace ocellus::kernels
