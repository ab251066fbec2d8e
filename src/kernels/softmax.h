#pragma once

#include <cstddef>

namespace ocellus::kernels {

/// The softmax along the middle axis of [outer, length, inner], for the first `columns` positions
/// of the last axis. The output may be the input.
void softmaxAlongAxis(const float* input, float* output, size_t outer, size_t length, size_t inner, size_t columns);

}  // namespace ocellus::kernels
