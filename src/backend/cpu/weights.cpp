#include "backend/cpu/weights.h"

#include "base/arithmetic.h"
#include "kernels/gemm.h"

namespace ocellus::cpu {
namespace {

const Packing* packingFor(const Call& call) {
  for (const Packing* packing :
       {&kDepthwisePacking, &kConvPacking, &kConvTransposePacking, &kMatMulPacking, &kRecurrentPacking}) {
    if (packing->applies(call)) return packing;
  }
  return nullptr;
}

}  // namespace

std::shared_ptr<const Buffer> PackedWeight::winogradForm(const kernels::Winograd& winograd, size_t channels,
                                                         size_t outputs) {
  std::weak_ptr<const Buffer>& cached = winograd_[&winograd == &kernels::kWinograd4 ? 1 : 0];
  if (auto form = cached.lock()) return form;
  auto form = std::make_shared<const Buffer>(static_cast<int64_t>(kernels::packedSize(channels, outputs)) * 4 *
                                             static_cast<int64_t>(winograd.points()));
  winograd.transformWeights(data(), channels, outputs, form->as<float>());
  cached = form;
  return form;
}

void packWeights(Graph& graph) {
  std::vector<uint32_t> uses = graph.countUses();
  // By weight, the last node that had it packed: nodes that are alike share the result.
  std::vector<const Node*> packedFor(graph.values.size());
  for (Node& node : graph.nodes) {
    const Call call = graph.call(node);
    const Packing* packing = packingFor(call);
    if (packing == nullptr || !call.input(1).hasData()) continue;
    const ValueId weight = node.inputs[1];
    if (const Node* earlier = packedFor[weight];
        earlier && earlier->op == node.op && earlier->attributes == node.attributes) {
      node.inputs[1] = earlier->inputs[1];
    } else {
      auto packed = std::make_shared<PackedWeight>(packing->floats(call));
      packing->pack(call, call.input(1).floats(), packed->data());
      node.inputs[1] = graph.add({Tensor(DType::Float32, call.shape(1)), std::move(packed)});
      packedFor[weight] = &node;
    }
    if (--uses[weight] == 0) graph.values[weight].tensor = Tensor();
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
