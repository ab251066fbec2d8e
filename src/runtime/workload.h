#pragma once

#include "graph/graph.h"

namespace ocellus {

/// Whether a graph has enough arithmetic to pay for the trip to a GPU and back. Open sizes of the
/// inputs are guessed.
bool isWorthGpu(const Graph& graph, std::vector<Tensor> inputs);

}  // namespace ocellus
