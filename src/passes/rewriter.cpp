#include "passes/rewriter.h"

#include "base/error.h"
#include "passes/local_rules.h"
#include "passes/passes.h"

namespace ocellus {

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

ValueId Rewriter::emit(const Operator& op, Values inputs, Attributes attributes) {
  if (!target_->simplify || inputs.empty()) return builder().emit(op, std::move(inputs), std::move(attributes));
  if (const Node* twin = twins().find(op, inputs, attributes)) return twin->output();
  const ValueId result = builder().emit(op, std::move(inputs), std::move(attributes));
  if (target_->graph.producer(result) == nullptr) return result;
  if (const ValueId simpler = applyLocalRules(builder(), result); simpler != result) return simpler;
  target_->twins.add(target_->graph.values[result].producer);
  return result;
}

}  // namespace ocellus
