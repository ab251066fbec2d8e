// Checks that shape rules share.
#pragma once

#include "graph/operator.h"

namespace ocellus::ops {

/// The first `count` inputs must be Float32 or absent; anything else is UNSUPPORTED.
void requireFloat32(const Call& call, size_t count = 1);
void requireRank(const Tensor& tensor, size_t rank, const char* what);
/// A size that is unknown agrees with any.
void requireShape(const Tensor& tensor, const Shape& shape, const char* what);
/// The numbers in a vector of `length` integers, or nothing while they are not yet known.
std::optional<Dims> integerList(const Tensor& tensor, size_t length, const char* what);
/// The length of a vector that sets a rank. Throws NotYetKnown while it is open.
size_t listLength(const Tensor& tensor, const char* what);
/// The attribute "axis", counted from the front, for the first input.
size_t axisOf(const Call& call);
Dims axesOf(const Call& call);

}  // namespace ocellus::ops
