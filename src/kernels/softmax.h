#pragma once

#include <cstddef>

namespace ocellus::kernels {

/// The softmax of each of `lines` lines of `length` values. Value i of line j is at
/// `i * valueStride + j * lineStride`, in the output as in the input; one of the strides is 1.
struct Softmax {
  const float* input;
  float* output;
  size_t length;
  size_t valueStride;
  size_t lines;
  size_t lineStride;
};

void softmax(const Softmax& job);

}  // namespace ocellus::kernels
