#include "kernels/label_of_max.h"

#include <algorithm>
#include <cmath>

#include "kernels/simd.h"

namespace ocellus::kernels {

using namespace simd;

void labelMaxima(const LabelledWindow& window) {
  const LabelledWindow job = window;
  for (size_t group = 0; group < job.channels; group += kLanes) {
    Float4 largest = constant(-INFINITY);
    Int4 winners = Int4{} - 1;
    // Backwards, so that an equal value can take over.
    for (size_t row = job.rows; row-- > 0;) {
      for (size_t column = job.columns; column-- > 0;) {
        const size_t pixel = job.first + row * job.rowStep + column * job.columnStep;
        const Float4 values = load(job.image + pixel * job.channels + group);
        winners = values >= largest ? Int4{} + static_cast<int32_t>(pixel) : winners;
        largest = max(largest, values);
      }
    }
    OCELLUS_UNROLL
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const size_t channel = group + lane;
      if (channel >= job.channels) return;
      const auto pixel = static_cast<size_t>(std::max(winners[lane], 0));
      const uint32_t* label = job.labels + (job.perChannel ? pixel * job.channels + channel : pixel) * job.words;
      const uint32_t mask = winners[lane] < 0 ? 0 : UINT32_MAX;
      job.output[channel * job.words] = label[0] & mask;
      if (job.words == 2) job.output[channel * 2 + 1] = label[1] & mask;
    }
  }
}

}  // namespace ocellus::kernels
