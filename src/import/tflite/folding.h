#pragma once

#include <optional>

#include "graph/graph.h"

namespace ocellus::tflite {

/// The data of a value that follows from constants in a few steps. The builder leaves some such values
/// unfolded, because they are large or may stay quantised.
std::optional<Tensor> computeNow(const Graph& graph, ValueId value);

}  // namespace ocellus::tflite
