#include "postprocess/suppression.h"

#include <algorithm>
#include <array>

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

OCELLUS_KERNEL bool overlapsAny(const Box& box, std::span<const FourBoxes> kept, float threshold) {
  for (const FourBoxes& others : kept) {
    const auto other = [&](size_t field) { return load(others[field].data()); };
    const auto shared = [&](size_t axis) {
      return max(
          min(other(kRight + axis), splat(box[kRight + axis])) - max(other(kLeft + axis), splat(box[kLeft + axis])),
          Float4{});
    };
    const Float4 intersection = shared(0) * shared(1);
    const Int4 overlaps = intersection > (other(kArea) + box[kArea] - intersection) * threshold;
    if (wasm_v128_any_true(as<v128_t>(overlaps & (other(kClass) == box[kClass])))) return true;
  }
  return false;
}

}  // namespace

std::vector<uint32_t> suppress(const Suppression& job) {
  std::vector<uint32_t> positions;
  std::vector<FourBoxes> kept;
  for (const uint32_t candidate : largestAbove(job.scores, job.scores.size(), job.scoreThreshold)) {
    if (positions.size() == job.maxBoxes) break;
    const Box box = boxAt(job, candidate);
    if (overlapsAny(box, kept, job.iouThreshold)) continue;
    const size_t lane = positions.size() % kLanes;
    if (lane == 0) kept.emplace_back();
    for (size_t field = 0; field < kFieldCount; ++field) kept.back()[field][lane] = box[field];
    positions.push_back(candidate);
  }
  return positions;
}

}  // namespace ocellus::postprocess
