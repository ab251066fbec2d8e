#pragma once

#include <optional>

#include "ops/builder.h"

namespace ocellus {

/// A graph cut where planning must wait for a run. All parts number their values as it did.
struct Split {
  /// All its shapes are static. Its outputs are the values that the other parts read.
  Graph head;
  /// A loop that can run right after the head.
  std::optional<Node> loop;
  /// It has no inputs yet.
  Graph rest;
  /// The values whose data must be known before more of `rest` can be planned.
  Values awaited;
};

/// Whether the whole graph can be one plan.
bool isStatic(const Graph& graph);

/// For a graph that is not static, though its inputs are. Throws UNSUPPORTED if no run would help.
Split splitGraph(const Graph& graph);

}  // namespace ocellus
