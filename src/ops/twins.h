#pragma once

#include "graph/graph.h"

namespace ocellus {

/// Remembers nodes of one graph by their first input, to find one that computes the same as another.
class Twins {
 public:
  /// The nodes read and write values of the graph.
  Twins(const Graph& graph, const std::vector<Node>& nodes) : graph_(graph), nodes_(nodes) {}
  Twins(const Twins&) = delete;
  Twins& operator=(const Twins&) = delete;

  /// That node must have an input.
  void add(uint32_t index);
  /// Null if there is none.
  const Node* find(const Operator& op, const std::vector<ValueId>& inputs, const Attributes& attributes) const;

 private:
  const Graph& graph_;
  const std::vector<Node>& nodes_;
  std::vector<std::vector<uint32_t>> readers_;
};

}  // namespace ocellus
