// Weights that are stored as a list of int8 levels, and a few bits each that choose among them.
#pragma once

#include <optional>

#include "tensor/tensor.h"

namespace ocellus::mnn {

/// With `wideHeader`, the sizes that begin a payload have 32 bits, not 16. These give a vector of Int8.
Tensor denseLevels(Bytes payload, bool wideHeader);
/// `scales` tell which level stands for zero.
Tensor sparseLevels(Bytes payload, bool wideHeader, std::span<const float> scales);

/// level = code + lowest
struct PackedCodes {
  /// Uint8, filled from the low end of each byte up.
  Tensor bytes;
  int64_t bits;
  int64_t lowest;
  int64_t count;
};
/// A dense payload as it is, if its codes have 2, 4 or 8 bits and count through the levels.
std::optional<PackedCodes> denseCodes(Bytes payload, bool wideHeader);

}  // namespace ocellus::mnn
