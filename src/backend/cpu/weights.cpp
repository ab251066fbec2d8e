#include "backend/cpu/weights.h"

#include "backend/cpu/slabs.h"
#include "base/arithmetic.h"
#include "kernels/sparse_gemm.h"

namespace ocellus::cpu {
namespace {

const Packing* packingFor(const Call& call) {
  for (const Packing* packing : {&kDepthwisePacking, &kConvPacking, &kConvTransposePacking, &kMatMulPacking,
                                 &kIntegerDepthwisePacking, &kIntegerPacking, &kCodePacking, &kRecurrentPacking}) {
    if (packing->applies(call)) return packing;
  }
  return nullptr;
}

}  // namespace

bool PackedWeight::isFinite() {
  if (!isFinite_) isFinite_ = kernels::allFinite(data(), bytes().size() / sizeof(float));
  return *isFinite_;
}

std::shared_ptr<const Buffer> PackedWeight::winogradForm(const kernels::Winograd& winograd, size_t channels,
                                                         size_t outputs) {
  std::weak_ptr<const Buffer>& cached = winograd_[winograd.tile == 2 ? 0 : winograd.stride];
  if (auto form = cached.lock()) return form;
  auto form = std::make_shared<const Buffer>(static_cast<int64_t>(kernels::packedSize(channels, outputs)) * 4 *
                                             static_cast<int64_t>(winograd.phases()));
  const Slabs slabs(9 * channels, outputs);
  const Buffer panel(static_cast<int64_t>(kernels::packedSize(9 * channels, 1)) * 4);
  for (size_t column = 0; column < outputs; column += kernels::kPanelWidth) {
    slabs.join(data(), column, panel.as<float>());
    winograd.transformWeights(panel.as<float>(), channels, outputs, column, form->as<float>());
  }
  cached = form;
  return form;
}

std::shared_ptr<PackedWeight> WeightPool::intern(std::shared_ptr<PackedWeight> packed, const Shape& shape) {
  constexpr size_t kSamples = 128;
  const Bytes bytes = packed->bytes();
  size_t hash = bytes.size();
  for (size_t i = 0; i < bytes.size(); i += bytes.size() / kSamples | 1) hash = hash * 31 + bytes[i];
  auto& [otherShape, weight] = weights_[hash];
  std::shared_ptr<PackedWeight> other = weight.lock();
  if (other && otherShape == shape && std::ranges::equal(other->bytes(), bytes)) return other;
  otherShape = shape;
  weight = packed;
  return packed;
}

void packWeights(Graph& graph, WeightPool& pool) {
  std::vector<uint32_t> uses = graph.countUses();
  // By weight, the last node that had it packed, and its inputs before that: nodes that are alike share the result.
  std::vector<std::pair<const Node*, std::vector<ValueId>>> packedFor(graph.values.size());
  for (Node& node : graph.nodes) {
    const Call call = graph.call(node);
    const Packing* packing = packingFor(call);
    if (packing == nullptr || !call.input(1).hasData()) continue;
    const std::vector<ValueId> originals = node.inputs;
    const auto isIn = [](uint32_t inputs, size_t i) { return i < 32 && (inputs >> i & 1) != 0; };
    auto& [earlier, earlierInputs] = packedFor[originals[1]];
    bool shares = earlier && earlier->op == node.op && earlier->attributes == node.attributes;
    for (size_t i = 0; shares && i < originals.size(); ++i)
      shares = !isIn(packing->alsoReads, i) || earlierInputs[i] == originals[i];

    std::shared_ptr<PackedWeight> packed;
    if (!shares) {
      packed = std::make_shared<PackedWeight>(packing->floats(call));
      packing->pack(call, call.input(1).floats(), packed->data());
      packed = pool.intern(std::move(packed), call.shape(1));
    }
    for (size_t i = 1; i < originals.size(); ++i) {
      if (i != 1 && !(packing->replacesThem && isIn(packing->alsoReads, i))) continue;
      node.inputs[i] = shares ? earlier->inputs[i] : graph.add({Tensor(call.input(i).dtype(), call.shape(i)), packed});
      if (--uses[originals[i]] == 0) graph.values[originals[i]].tensor = Tensor();
    }
    earlier = &node;
    earlierInputs = originals;
  }
}

bool packsAtRunTime(const Graph& graph, const Node& node) {
  return packingFor(graph.call(node)) != nullptr && !graph.values[node.inputs[1]].prepared;
}

std::shared_ptr<PackedWeight> packedWeightOf(Lowering& lowering) {
  if (const auto& prepared = lowering.graph.values[lowering.node.inputs[1]].prepared) {
    return std::static_pointer_cast<PackedWeight>(prepared);
  }
  const Packing* packing = packingFor(lowering.call);
  auto packed = std::make_shared<PackedWeight>(packing->floats(lowering.call));
  lowering.addStep("pack", 1, 0, [=, call = lowering.call, weight = lowering.input(1).data](size_t, float*) {
    packing->pack(call, weight, packed->data());
  });
  return packed;
}

}  // namespace ocellus::cpu
