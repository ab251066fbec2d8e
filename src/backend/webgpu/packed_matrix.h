// Weights of 2 to 8 bits, which stay packed on the device.
#pragma once

#include "backend/webgpu/tiled_product.h"

namespace ocellus::webgpu {

/// For Kernel::packs.
inline constexpr unsigned kPacksCodesAndScales = 1 << 1 | 1 << 3 | 1 << 4;

/// Whether it is a `packed_matmul` of constants, whose blocks each start a word.
bool isPackedProduct(const Call& call);
/// The product's span: one step takes a word of codes from each column.
int64_t foursPerWord(const Call& call);
/// As Sides::right.
std::string definePackedWeights(Shader& shader, const Node& node, const Product& product);

}  // namespace ocellus::webgpu
