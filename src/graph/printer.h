#pragma once

#include "graph/graph.h"

namespace ocellus {

/// One line for each node, such as `%3: float32[1, 4] = softmax(%2, axis=1)`.
std::string printGraph(const Graph& graph);

}  // namespace ocellus
