#pragma once

#include "ops/builder.h"

namespace ocellus {

/// Returns a cheaper value that equals `value`, or `value` itself. Its node must not be pinned.
ValueId applyLocalRules(Builder& b, ValueId value);

/// Of the first input and the first output.
bool hasStaticShapes(const Graph& graph, const Node& node);

}  // namespace ocellus
