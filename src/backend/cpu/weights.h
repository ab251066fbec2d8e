// Each weight is packed once, losslessly, in the order that its kernel reads.
#pragma once

#include <unordered_map>

#include "backend/cpu/lowering.h"
#include "kernels/winograd.h"

namespace ocellus::cpu {

/// How one kind of node wants its weight, which is input 1. Sizes other than the weight's may be unknown.
/// Integers are passed, and counted, as the floats whose room they take.
struct Packing {
  bool (*applies)(const Call& call);
  size_t (*floats)(const Call& call);
  void (*pack)(const Call& call, const float* weight, float* packed);
  /// Other constant inputs that go into the packed form, one bit each, and whether it takes their place too.
  uint32_t alsoReads = 0;
  bool replacesThem = false;
};

extern const Packing kConvPacking;
extern const Packing kDepthwisePacking;
extern const Packing kConvTransposePacking;
extern const Packing kMatMulPacking;
extern const Packing kIntegerPacking;
extern const Packing kIntegerDepthwisePacking;
extern const Packing kCodePacking;
extern const Packing kRecurrentPacking;

class PackedWeight final : public PreparedWeight {
 public:
  explicit PackedWeight(size_t floats) : packed_(static_cast<int64_t>(floats) * 4) {}

  float* data() const { return packed_.as<float>(); }
  Bytes bytes() const { return packed_.bytes(); }
  /// For floats. It looks once.
  bool isFinite();
  /// The Winograd form of a 3×3 convolution's panels. Plans share it, and the last of them frees it.
  std::shared_ptr<const Buffer> winogradForm(const kernels::Winograd& winograd, size_t channels, size_t outputs);

 private:
  Buffer packed_;
  std::optional<bool> isFinite_;
  std::array<std::weak_ptr<const Buffer>, 3> winograd_;
};

/// Lets the graphs of a session share equal weights, as the two branches of a merged decoder have.
class WeightPool {
 public:
  /// An equal weight that is still in use, or else this one.
  std::shared_ptr<PackedWeight> intern(std::shared_ptr<PackedWeight> packed, const Shape& shape);

 private:
  /// The last weight with each hash of a sample of its bytes.
  std::unordered_map<size_t, std::pair<Shape, std::weak_ptr<PackedWeight>>> weights_;
};

/// Packs the constant weights one by one, and lets each original go as soon as nothing needs it.
void packWeights(Graph& graph, WeightPool& pool);

/// Whether the node has a weight that `packWeights` could not pack.
bool packsAtRunTime(const Graph& graph, const Node& node);

/// The node's packed weight. If that is only known at run time, this adds a step that packs it.
std::shared_ptr<PackedWeight> packedWeightOf(Lowering& lowering);

}  // namespace ocellus::cpu
