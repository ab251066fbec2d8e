// Random numbers, not fit for cryptography. With a seed, a node gives the same sequence of results after
// each load and each reset; without one, it never repeats itself. Types are Float32 or Float64.
#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kRandom;

using Seed = std::optional<uint64_t>;

/// In [0, 1). `shape` is a vector of integers.
ValueId randomUniform(Builder& b, ValueId shape, Seed seed, DType dtype = DType::Float32);
/// With mean 0 and variance 1.
ValueId randomNormal(Builder& b, ValueId shape, Seed seed, DType dtype = DType::Float32);
/// Draws Int64 classes, as [batch, samples], from unnormalised log-probabilities [batch, classes].
/// `samples` is a tensor of one integer.
ValueId multinomial(Builder& b, ValueId logits, ValueId samples, Seed seed);

}  // namespace ocellus::ops
