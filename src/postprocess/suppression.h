#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ocellus::postprocess {

/// Overlap does not depend on which axis comes first, so yxyx is Corners too.
enum class BoxFormat : uint8_t { Corners, CornerAndSize, CentreAndSize };

struct Suppression {
  /// Four numbers for each score.
  const float* boxes;
  BoxFormat format;
  std::span<const float> scores;
  /// One for each score, or null. Boxes of different classes never suppress each other.
  const float* classes;
  /// A box needs a score above the first, and goes if its intersection over union with a better
  /// box that was kept is above the second.
  float scoreThreshold;
  float iouThreshold;
  size_t maxBoxes;
};

/// Greedy non-maximum suppression. Gives the positions of the boxes that are kept, best first.
std::vector<uint32_t> suppress(const Suppression& job);

/// The same, but each box that is kept also multiplies the others' scores by exp(-overlap² / (2 sigma)).
/// `scores` gets what has become of them all.
std::vector<uint32_t> suppressSoftly(const Suppression& job, float sigma, std::vector<float>& scores);

}  // namespace ocellus::postprocess
