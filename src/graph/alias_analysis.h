#pragma once

#include "graph/graph.h"

namespace ocellus {

/// Groups values that may share storage, by the signatures alone, and notes which groups are
/// written. Values added to the graph afterwards count as alone and unwritten.
class AliasAnalysis {
 public:
  explicit AliasAnalysis(const Graph& graph);

  /// The first value of the class.
  ValueId classOf(ValueId value) const;
  /// Whether some node writes to storage that this value may share.
  bool isWritten(ValueId value) const;
  /// A pinned node is random or touches written storage. Its place in the order matters, so no
  /// pass may move, merge, fold or rewrite it.
  bool isPinned(const Node& node) const;

 private:
  std::vector<ValueId> parent_;
  std::vector<bool> written_;
};

bool writesInput(const Node& node, size_t input);
bool outputMayAlias(const Node& node, size_t output, size_t input);

}  // namespace ocellus
