#include "ops/twins.h"

#include <algorithm>
#include <cstring>

namespace ocellus {
namespace {

/// Constants up to this size are compared by content.
constexpr size_t kSmallConstant = 64;
/// Bounds the search for a twin, which would be quadratic where one value has many readers.
constexpr size_t kMaxCandidates = 32;

bool sameValue(const Graph& graph, ValueId a, ValueId b) {
  if (a == b) return true;
  const Tensor* first = graph.constant(a);
  const Tensor* second = graph.constant(b);
  return first && second && first->dtype() == second->dtype() && first->shape() == second->shape() &&
         first->byteSize() <= kSmallConstant && std::memcmp(first->data(), second->data(), first->byteSize()) == 0;
}

}  // namespace

void Twins::add(uint32_t index) {
  const ValueId first = nodes_[index].inputs[0];
  if (first >= readers_.size()) readers_.resize(graph_.values.size());
  if (readers_[first].size() < kMaxCandidates) readers_[first].push_back(index);
}

const Node* Twins::find(const Operator& op, const std::vector<ValueId>& inputs, const Attributes& attributes) const {
  if (inputs[0] >= readers_.size()) return nullptr;
  for (const uint32_t index : readers_[inputs[0]]) {
    const Node& node = nodes_[index];
    if (node.op == &op && node.attributes == attributes &&
        std::ranges::equal(node.inputs, inputs, [&](ValueId a, ValueId b) { return sameValue(graph_, a, b); })) {
      return &node;
    }
  }
  return nullptr;
}

}  // namespace ocellus
