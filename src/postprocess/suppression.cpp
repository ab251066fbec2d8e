#include "postprocess/suppression.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/simd.h"
#include "postprocess/top_k.h"

namespace ocellus::postprocess {
namespace {

using namespace simd;

enum Field : uint8_t { kLeft, kTop, kRight, kBottom, kArea, kClass, kFieldCount };

using Box = std::array<float, kFieldCount>;
/// Four boxes, one in each lane. An unused lane is an empty box, which overlaps nothing.
using FourBoxes = std::array<std::array<float, kLanes>, kFieldCount>;

Box boxAt(const Suppression& job, size_t i) {
  const float* given = job.boxes + 4 * i;
  Box box{};
  for (size_t axis = 0; axis < 2; ++axis) {
    const float start = job.format == BoxFormat::CentreAndSize ? given[axis] - given[axis + 2] / 2 : given[axis];
    const float end = job.format == BoxFormat::Corners ? given[axis + 2] : start + given[axis + 2];
    box[kLeft + axis] = std::min(start, end);
    box[kRight + axis] = std::max(start, end);
  }
  box[kArea] = (box[kRight] - box[kLeft]) * (box[kBottom] - box[kTop]);
  box[kClass] = job.classes ? job.classes[i] : 0;
  return box;
}

void setLane(FourBoxes& boxes, size_t lane, const Box& box) {
  for (size_t field = 0; field < kFieldCount; ++field) boxes[field][lane] = box[field];
}

/// Intersection over union. It is 0 where both are empty, and -infinity for another class.
OCELLUS_INLINE Float4 overlaps(const Box& box, const FourBoxes& others) {
  const auto other = [&](size_t field) { return load(others[field].data()); };
  const auto shared = [&](size_t axis) {
    return max(
        min(other(kRight + axis), splat(box[kRight + axis])) - max(other(kLeft + axis), splat(box[kLeft + axis])),
        Float4{});
  };
  const Float4 intersection = shared(0) * shared(1);
  const Float4 ratio = max(Float4{}, intersection / (other(kArea) + box[kArea] - intersection));
  return other(kClass) == box[kClass] ? ratio : splat(-INFINITY);
}

OCELLUS_KERNEL bool overlapsAny(const Box& box, std::span<const FourBoxes> kept, float threshold) {
  for (const FourBoxes& others : kept) {
    if (wasm_v128_any_true(as<v128_t>(overlaps(box, others) > threshold))) return true;
  }
  return false;
}

}  // namespace

std::vector<uint32_t> suppress(const Suppression& job) {
  std::vector<uint32_t> positions;
  std::vector<FourBoxes> kept;
  for (Ranking ranking(job.scores, job.scoreThreshold); !ranking.empty() && positions.size() < job.maxBoxes;) {
    const uint32_t candidate = ranking.take();
    const Box box = boxAt(job, candidate);
    if (overlapsAny(box, kept, job.iouThreshold)) continue;
    const size_t lane = positions.size() % kLanes;
    if (lane == 0) kept.emplace_back();
    setLane(kept.back(), lane, box);
    positions.push_back(candidate);
  }
  return positions;
}

std::vector<uint32_t> suppressSoftly(const Suppression& job, float sigma, std::vector<float>& scores) {
  scores = std::vector<float>(job.scores.begin(), job.scores.end());
  std::vector<uint32_t> candidates = largestAbove(job.scores, job.scores.size(), job.scoreThreshold);
  std::vector<uint32_t> positions;
  while (positions.size() < job.maxBoxes && !candidates.empty()) {
    const uint32_t best = *std::ranges::max_element(candidates, {}, [&](uint32_t i) { return scores[i]; });
    positions.push_back(best);
    FourBoxes kept{};
    setLane(kept, 0, boxAt(job, best));
    size_t left = 0;
    for (const uint32_t i : candidates) {
      const float overlap = overlaps(boxAt(job, i), kept)[0];
      if (i == best || overlap > job.iouThreshold) continue;
      if (overlap > 0) scores[i] *= std::exp(-0.5F / sigma * overlap * overlap);
      if (scores[i] > job.scoreThreshold) candidates[left++] = i;
    }
    candidates.erase(candidates.begin() + static_cast<ptrdiff_t>(left), candidates.end());
  }
  return positions;
}

}  // namespace ocellus::postprocess
