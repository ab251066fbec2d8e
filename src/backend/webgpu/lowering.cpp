#include "backend/webgpu/lowering.h"

#include "backend/webgpu/words.h"

namespace ocellus::webgpu {

Lowering::Lowering(const Graph& graph, const MemoryPlan& memory, const Options& options, Ledger& ledger)
    : graph(graph),
      memory(memory),
      options(options),
      ledger(ledger),
      inlined(graph.values.size()),
      costs(graph.values.size()) {
  for (ValueId id = 0; id < graph.values.size(); ++id) {
    const auto& [root, offset, pitch] = memory.placements[id];
    const Tensor& tensor = graph.tensor(id);
    places.push_back({tensor, root, offset / static_cast<int64_t>(elementSize(tensor.dtype())), pitch});
  }
  status = temporary(DType::Int32, {1});
}

ValueId Lowering::temporary(DType dtype, const Shape& shape) {
  const auto id = static_cast<ValueId>(places.size());
  places.push_back({Tensor(dtype, shape), id, 0, densePitch(shape)});
  inlined.push_back(false);
  return id;
}

bool Lowering::isFloat16(ValueId root) const {
  // Few numbers cost nothing in full, and are often statistics or scales.
  constexpr size_t kFewElements = 256;
  if (!options.float16 || root >= graph.values.size()) return false;
  const Value& value = graph.values[root];
  return value.tensor.dtype() == DType::Float32 && value.producer != kNone && !value.storage &&
         memory.arenaOffsets[root] < 0 && value.tensor.count() > kFewElements;
}

int64_t Lowering::bytesOf(ValueId root) const { return deviceBytes(places[root].type) / (isFloat16(root) ? 2 : 1); }

}  // namespace ocellus::webgpu
