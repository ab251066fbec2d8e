// The commonest integer depthwise convolution: 3×3 with a stride of 1 across, weights that fit in
// signed bytes, and bytes as its result. It needs a usable dot product.
#pragma once

#include "kernels/integer_depthwise.h"

namespace ocellus::kernels {

inline constexpr size_t kSlidingGroup = 8;

/// Where a weight goes among the packed ones, all others of which are zero.
inline size_t slidingWeightOffset(size_t channel, size_t row, size_t column) {
  return ((channel / kSlidingGroup * 3 + column) * kSlidingGroup + channel % kSlidingGroup) * 4 + row;
}

/// `table` has three pixels for each column of the padded input. The channels are whole groups.
void slideAlongRow(const IntegerDepthwise& job, const uint8_t* weights, const uint8_t* const* table, uint8_t flip,
                   uint8_t* target);

}  // namespace ocellus::kernels
