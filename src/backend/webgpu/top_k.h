#pragma once

#include "backend/webgpu/lowering.h"

namespace ocellus::webgpu {

/// The working memory has room for up to twice the elements, and must fit a buffer.
inline constexpr size_t kMaxRanked = 1 << 24;

/// Adds the dispatches of a stable sort, of which `target` gets the first positions of each line of
/// `source`: as many as it has room for. It is Int32 or Int64.
void rankLines(Lowering& lowering, const Node& node, ValueId source, size_t axis, bool largestFirst, ValueId target);

}  // namespace ocellus::webgpu
