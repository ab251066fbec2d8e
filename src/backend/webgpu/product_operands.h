// The inputs, weights and results of convolutions and matrix products, in floats or in integers.
// Each of these gives the name of a WGSL function. Zero points are subtracted as operands are read.
#pragma once

#include "backend/webgpu/tiled_product.h"

namespace ocellus::webgpu {

/// For Kernel::packs.
inline constexpr unsigned kPacksWeight = 1 << 1;

/// `fn (row, group, channel)`: four of a group's `channels`, with zeros past the last. With a
/// `multiplier`, each channel of the input counts that many times.
std::string defineInput(Shader& shader, const Node& node, int64_t channels, int64_t multiplier = 1);

struct WeightLayout {
  /// The weight is [matrices, channels, columns], and not [matrices, columns, taps, channels].
  bool columnsLast = false;
  /// The batches are groups, whose columns follow one another in the output.
  bool isGrouped = false;
  /// An expression in `batch`.
  std::string matrix = "batch";
  /// A constant is read as it lies, so that a small one needs no binding.
  bool staysPlain = false;
  /// Brings a constant into the layout. `form` must tell the result from others.
  std::function<Tensor(const Tensor&)> rearrange = nullptr;
  std::string form = {};
};

/// As Sides::right.
std::string defineWeights(Shader& shader, const Node& node, const Product& product, const WeightLayout& layout);
/// The elements of one matrix of constant weights, with their padding.
int64_t packedCount(const Product& product);

/// `fn (sums, row, column)`: four of the output.
std::string defineResult(Shader& shader, const Node& node);
/// For Kernel::readsOf, for any input but the first.
double resultReadsOf(const Call& call, size_t input);
/// As Sides::store, for an output whose rows hold groups of `columns`. The statements `place` may
/// return, and declare the output's `outRow`, the `group` and the `channel` within it.
std::string defineStore(Shader& shader, const Node& node, int64_t columns, std::string_view place);

bool hasWgslEpilogue(const Call& call);

}  // namespace ocellus::webgpu
