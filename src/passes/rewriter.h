#pragma once

#include "base/function_ref.h"
#include "graph/alias_analysis.h"
#include "ops/builder.h"

namespace ocellus {

/// Builds a new graph from an old one, node by node. Shapes are inferred and constants folded on
/// the way, by the Builder. Constants are shared, not copied.
class Rewriter {
 public:
  /// With no `inputShapes` the inputs keep theirs.
  Rewriter(const Graph& source, std::span<const Shape> inputShapes, bool simplify);

  /// Calls `rewrite` for each old node in order; it must give each of the node's outputs a new
  /// value. An error is given the name of the node.
  Graph run(FunctionRef<void(const Node&)> rewrite);

  /// How an old value that has no new one yet is made, when first needed.
  void setFallback(const FunctionRef<ValueId(ValueId)>* fallback) { fallback_ = fallback; }

  ValueId mapped(ValueId old);
  void map(ValueId old, ValueId replacement) { mapped_[old] = replacement; }
  /// Rewrites a node as itself.
  void copy(const Node& node);
  /// Emits a pure node with one output, unless a simpler or an equal one will do.
  ValueId emit(const Operator& op, Values inputs, Attributes attributes);

  /// The new node that `emit` has already made for this call, or null.
  const Node* findTwin(const Operator& op, const Values& inputs, const Attributes& attributes) const;

  Builder& builder() { return builder_; }
  bool isPinned(const Node& old) const { return aliases_.isPinned(old); }

 private:
  const Graph& source_;
  AliasAnalysis aliases_;
  bool simplify_;
  Graph target_;
  Builder builder_{target_};
  Values mapped_;
  const FunctionRef<ValueId(ValueId)>* fallback_ = nullptr;
  /// By new value, the nodes from `emit` that have it as their first input.
  std::vector<std::vector<uint32_t>> readers_;
};

}  // namespace ocellus
