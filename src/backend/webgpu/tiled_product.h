// The one shader of all large products. What its operands are is left to three functions.
#pragma once

#include "backend/webgpu/shader.h"
#include "backend/webgpu/tiling.h"

namespace ocellus::webgpu {

/// Names of WGSL functions. They deal in fours of the type `sumsOf` the node, and are never called out of range.
struct Sides {
  /// `fn (batch, row, four)`: four along the depth.
  std::string left;
  /// `fn (batch, step, lane, column)`: four columns, at the depth step * span * 4 + lane.
  std::string right;
  /// `fn (batch, row, column, sums)`.
  std::string store;
};

/// "vec4f", or "vec4i" for a product of integers.
std::string_view sumsOf(const Call& call);

/// Finishes the shader. The left side is the node's first input.
void multiplyInTiles(Shader& shader, const Node& node, std::string_view kernel, const Product& product,
                     const Sides& sides);
/// For Kernel::readsOf, for the left side.
double readsInTiles(const Call& call, const Product& product);

/// Statements that declare a quotient and a remainder, for a dividend from 0 to below `limit`.
std::string divide(Shader& shader, std::string_view quotient, std::string_view remainder, std::string_view dividend,
                   int64_t divisor, int64_t limit);

}  // namespace ocellus::webgpu
