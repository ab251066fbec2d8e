#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ocellus::postprocess {

/// The positions of the `k` largest values that are above `floor`, largest first; of equal ones the
/// earlier comes first. NaN is never above anything. Reads up to Buffer::kSlack bytes past the values.
std::vector<uint32_t> largestAbove(std::span<const float> values, size_t k, float floor);

/// The order of `largestAbove`, for a caller that cannot tell how many it will need.
class Ranking {
 public:
  Ranking(std::span<const float> values, float floor);

  bool empty() const { return heap_.empty(); }
  uint32_t take();

 private:
  /// A value's rank, above the complement of its position.
  std::vector<uint64_t> heap_;
};

/// Exactly `k` positions, for `k` up to the count. NaN and -infinity rank last.
std::vector<uint32_t> topK(std::span<const float> values, size_t k);

}  // namespace ocellus::postprocess
