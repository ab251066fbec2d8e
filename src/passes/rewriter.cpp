#include "passes/rewriter.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "passes/local_rules.h"
#include "passes/passes.h"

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

Rewriter::Rewriter(const Graph& source, std::span<const Shape> inputShapes, bool simplify)
    : source_(source), aliases_(source), simplify_(simplify), mapped_(source.values.size(), kNone) {
  target_.sources = source.sources;
  for (size_t i = 0; i < source.inputs.size(); ++i) {
    const Tensor& input = source.tensor(source.inputs[i]);
    map(source.inputs[i], builder_.input(Tensor(input.dtype(), inputShapes.empty() ? input.shape() : inputShapes[i])));
  }
}

Graph Rewriter::run(FunctionRef<void(const Node&)> rewrite) {
  for (const Node& node : source_.nodes) {
    builder_.setOrigins(node.origins);
    try {
      rewrite(node);
    } catch (const Error& error) {
      fail(error.code(), source_.describe(node.origins), ": ", error.what());
    }
  }
  for (const ValueId output : source_.outputs) {
    const Node* producer = source_.producer(output);
    builder_.setOrigins(producer ? producer->origins : Origins());
    target_.outputs.push_back(mapped(output));
  }
  removeDeadCode(target_);
  return std::move(target_);
}

ValueId Rewriter::mapped(ValueId old) {
  if (old == kNone) return kNone;
  if (mapped_[old] == kNone)
    mapped_[old] = source_.producer(old) ? (*fallback_)(old) : target_.add(source_.values[old]);
  return mapped_[old];
}

void Rewriter::copy(const Node& node) {
  Values inputs;
  inputs.reserve(node.inputs.size());
  for (const ValueId input : node.inputs) inputs.push_back(mapped(input));
  const bool pinned = isPinned(node);
  if (!pinned && node.outputs.size() == 1)
    return map(node.output(), emit(*node.op, std::move(inputs), node.attributes));
  const Values outputs = builder_.emitAll(*node.op, std::move(inputs), node.attributes, !pinned);
  for (size_t i = 0; i < outputs.size(); ++i) map(node.outputs[i], outputs[i]);
}

const Node* Rewriter::findTwin(const Operator& op, const Values& inputs, const Attributes& attributes) const {
  if (inputs[0] >= readers_.size()) return nullptr;
  for (const uint32_t index : readers_[inputs[0]]) {
    const Node& node = target_.nodes[index];
    if (node.op == &op && node.attributes == attributes &&
        std::ranges::equal(node.inputs, inputs, [&](ValueId a, ValueId b) { return sameValue(target_, a, b); })) {
      return &node;
    }
  }
  return nullptr;
}

ValueId Rewriter::emit(const Operator& op, Values inputs, Attributes attributes) {
  if (!simplify_ || inputs.empty()) return builder_.emit(op, std::move(inputs), std::move(attributes));
  if (const Node* twin = findTwin(op, inputs, attributes)) return twin->output();
  const ValueId first = inputs[0];
  const ValueId result = builder_.emit(op, std::move(inputs), std::move(attributes));
  if (target_.producer(result) == nullptr) return result;
  if (const ValueId simpler = applyLocalRules(builder_, result); simpler != result) return simpler;
  if (first >= readers_.size()) readers_.resize(target_.values.size());
  if (readers_[first].size() < kMaxCandidates) readers_[first].push_back(target_.values[result].producer);
  return result;
}

}  // namespace ocellus
