// Discrete Fourier transforms. A complex tensor has a last axis of (real, imaginary); where a real
// tensor is accepted, its last axis has size 1.
#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

/// Transforms the last axis but one of a real or complex tensor. The inverse divides by the length.
extern const Operator kDft;

/// The axis is first cut, or padded with zeros, to `length`: one integer, or absent.
ValueId dft(Builder& b, ValueId x, int64_t axis, ValueId length, bool inverse);
/// The first length / 2 + 1 frequencies, which determine the rest if x is real.
ValueId halfDft(Builder& b, ValueId x, int64_t axis, ValueId length);
/// Its inverse, which is real. Without a `length`, it is even.
ValueId inverseHalfDft(Builder& b, ValueId x, int64_t axis, ValueId length);

}  // namespace ocellus::ops
