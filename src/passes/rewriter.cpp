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

Rewriter::Rewriter(const Graph& source, std::span<const Tensor> inputs, bool simplify)
    : source_(source), aliases_(source), target_(std::make_shared<Target>()), mapped_(source.values.size(), kNone) {
  target_->simplify = simplify;
  target_->graph.sources = source.sources;
  for (size_t i = 0; i < source.inputs.size(); ++i) {
    const Tensor& given = inputs.empty() ? source.tensor(source.inputs[i]) : inputs[i];
    const ValueId input = builder().input(given);
    map(source.inputs[i], given.hasData() ? builder().constant(given) : input);
  }
}

Rewriter::Rewriter(const Graph& source, const Rewriter& outer, const Values& arguments)
    : source_(source), aliases_(source), target_(outer.target_), mapped_(source.values.size(), kNone) {
  for (size_t i = 0; i < source.inputs.size(); ++i) map(source.inputs[i], arguments[i]);
}

Values Rewriter::runNested(FunctionRef<void(const Node&)> rewrite) {
  for (const Node& node : source_.nodes) {
    builder().setOrigins(node.origins);
    try {
      rewrite(node);
    } catch (const Error& error) {
      fail(error.code(), source_.describe(node.origins), ": ", error.what());
    }
  }
  Values outputs;
  for (const ValueId output : source_.outputs) {
    const Node* producer = source_.producer(output);
    builder().setOrigins(producer ? producer->origins : Origins());
    outputs.push_back(mapped(output));
  }
  return outputs;
}

Graph Rewriter::run(FunctionRef<void(const Node&)> rewrite) {
  target_->graph.outputs = runNested(rewrite);
  removeDeadCode(target_->graph);
  return std::move(target_->graph);
}

ValueId Rewriter::mapped(ValueId old) {
  if (old == kNone) return kNone;
  if (mapped_[old] == kNone)
    mapped_[old] = source_.producer(old) ? (*fallback_)(old) : target_->graph.add(source_.values[old]);
  return mapped_[old];
}

void Rewriter::copy(const Node& node) {
  Values inputs;
  inputs.reserve(node.inputs.size());
  for (const ValueId input : node.inputs) inputs.push_back(mapped(input));
  const bool pinned = isPinned(node);
  if (!pinned && node.outputs.size() == 1 && !node.op->isControl)
    return map(node.output(), emit(*node.op, std::move(inputs), node.attributes));
  const Values outputs = builder().emitAll(*node.op, std::move(inputs), node.attributes, !pinned);
  for (size_t i = 0; i < outputs.size(); ++i) map(node.outputs[i], outputs[i]);
}

const Node* Rewriter::findTwin(const Operator& op, const Values& inputs, const Attributes& attributes) const {
  if (inputs[0] >= target_->readers.size()) return nullptr;
  for (const uint32_t index : target_->readers[inputs[0]]) {
    const Node& node = target_->graph.nodes[index];
    if (node.op == &op && node.attributes == attributes &&
        std::ranges::equal(node.inputs, inputs,
                           [&](ValueId a, ValueId b) { return sameValue(target_->graph, a, b); })) {
      return &node;
    }
  }
  return nullptr;
}

ValueId Rewriter::emit(const Operator& op, Values inputs, Attributes attributes) {
  if (!target_->simplify || inputs.empty()) return builder().emit(op, std::move(inputs), std::move(attributes));
  if (const Node* twin = findTwin(op, inputs, attributes)) return twin->output();
  const ValueId first = inputs[0];
  const ValueId result = builder().emit(op, std::move(inputs), std::move(attributes));
  if (target_->graph.producer(result) == nullptr) return result;
  if (const ValueId simpler = applyLocalRules(builder(), result); simpler != result) return simpler;
  if (first >= target_->readers.size()) target_->readers.resize(target_->graph.values.size());
  if (target_->readers[first].size() < kMaxCandidates)
    target_->readers[first].push_back(target_->graph.values[result].producer);
  return result;
}

}  // namespace ocellus
