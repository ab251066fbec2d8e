#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ocellus::postprocess {

/// The positions of the `k` largest values that are above `floor`, largest first; of equal ones the
/// earlier comes first. NaN is never above anything. Reads up to Buffer::kSlack bytes past the values.
std::vector<uint32_t> largestAbove(std::span<const float> values, size_t k, float floor);

/// Exactly `k` positions, for `k` up to the count. NaN and -infinity rank last.
std::vector<uint32_t> topK(std::span<const float> values, size_t k);

}  // namespace ocellus::postprocess
