// The int8 scheme in which a graph looks like a float one, and notes give its tensors ranges. MNN
// runs an operator in integers if it has a kernel for that and all its tensors have ranges.
#pragma once

#include "import/mnn/graph_scope.h"

namespace ocellus::mnn {

/// A tensor without a range takes that of a neighbour across an operator that keeps magnitudes.
void spreadRanges(const GraphView& graph, std::span<TensorFacts> facts);
bool runsInIntegers(const wire::Op& op, std::span<const TensorFacts> facts);
/// The nearest floats that the range can stand for. Other types stay as they are.
ValueId roundToRange(Builder& b, ValueId x, const wire::ActivationRange& range);

}  // namespace ocellus::mnn
