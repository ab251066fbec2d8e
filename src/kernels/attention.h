// The loops of attention that are not matrix products.
#pragma once

#include <cstddef>

namespace ocellus::kernels {

/// Rows that start `stride` values apart.
struct StridedRows {
  const float* data;
  size_t stride;
  size_t count;
  size_t length;
};

/// output[i] = row i · vector. The rows' length must be a multiple of 4.
void dotRows(const StridedRows& rows, const float* vector, float* output);
/// output = the sum of weights[i] * row i. The rows' length must be a multiple of 4.
void weighRows(const StridedRows& rows, const float* weights, float* output);
/// output = input * factor, which may be in place.
void scaleRow(const float* input, size_t length, float factor, float* output);

/// Replaces each score s with exp(s - the largest), and returns their sum. That is 0 if all scores
/// are minus infinity, and NaN if any is NaN or infinity. The length must be a multiple of 8.
float exponentiate(float* scores, size_t length);

}  // namespace ocellus::kernels
