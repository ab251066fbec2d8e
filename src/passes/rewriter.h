#pragma once

#include "base/function_ref.h"
#include "graph/alias_analysis.h"
#include "ops/builder.h"

namespace ocellus {

/// Builds a new graph from an old one, node by node. Shapes are inferred and constants folded on
/// the way, by the Builder. Constants are shared, not copied.
class Rewriter {
 public:
  /// With no `inputs`, the graph's keep their types. One that has data becomes a constant.
  Rewriter(const Graph& source, std::span<const Tensor> inputs, bool simplify);
  /// For a subgraph that goes into the graph of `outer`, with `arguments` as its inputs.
  Rewriter(const Graph& source, const Rewriter& outer, const Values& arguments);

  /// Calls `rewrite` for each old node in order; it must give each of the node's outputs a new
  /// value. An error is given the name of the node.
  Graph run(FunctionRef<void(const Node&)> rewrite);
  /// The same for a subgraph. Gives the new values of its outputs.
  Values runNested(FunctionRef<void(const Node&)> rewrite);

  /// How an old value that has no new one yet is made, when first needed.
  void setFallback(const FunctionRef<ValueId(ValueId)>* fallback) { fallback_ = fallback; }

  ValueId mapped(ValueId old);
  void map(ValueId old, ValueId replacement) { mapped_[old] = replacement; }
  /// Rewrites a node as itself.
  void copy(const Node& node);
  /// Emits a pure node with one output, unless a simpler or an equal one will do.
  ValueId emit(const Operator& op, Values inputs, Attributes attributes);

  /// The new nodes that `emit` has made.
  const Twins& twins() const { return target_->twins; }

  const Graph& source() const { return source_; }
  Builder& builder() { return target_->builder; }
  bool isPinned(const Node& old) const { return aliases_.isPinned(old); }

 private:
  struct Target {
    bool simplify = false;
    Graph graph;
    Builder builder{graph};
    Twins twins{graph, graph.nodes};
  };

  const Graph& source_;
  AliasAnalysis aliases_;
  std::shared_ptr<Target> target_;
  Values mapped_;
  const FunctionRef<ValueId(ValueId)>* fallback_ = nullptr;
};

}  // namespace ocellus
