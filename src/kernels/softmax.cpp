#include "kernels/softmax.h"

#include <algorithm>

#include "kernels/reduce.h"
#include "kernels/vector_math.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// Value i of line j is at `i * valueStride + j * lineStride`; one of the strides is 1.
struct Softmax {
  const float* input;
  float* output;
  size_t length;
  size_t valueStride;
  size_t lines;
  size_t lineStride;
};

/// A shorter row would spend its time combining lanes.
constexpr size_t kLongRow = 12;

OCELLUS_KERNEL void softmaxRow(const float* input, float* output, size_t length) {
  float largest = 0;
  reduceRows(Combine::Max, input, 1, length, 1, &largest);
  for (size_t i = 0; i < length; i += kLanes)
    storeUpTo(output + i, expOfNonPositive(load(input + i) - largest), length - i);
  float sum = 0;
  reduceRows(Combine::Sum, output, 1, length, 1, &sum);
  const Float4 scale = splat(1 / sum);
  for (size_t i = 0; i < length; i += kLanes) storeUpTo(output + i, load(output + i) * scale, length - i);
}

/// Up to four lines at once, one in each lane.
OCELLUS_KERNEL void softmaxLanes(const Softmax& job, size_t firstLine) {
  const size_t lanes = std::min(kLanes, job.lines - firstLine);
  const size_t stride = job.lineStride;
  const bool adjacent = stride == 1 && lanes == kLanes;
  // Missing lanes repeat the last line, and so store the same values to the same places.
  const size_t at[kLanes] = {0, std::min<size_t>(1, lanes - 1) * stride, std::min<size_t>(2, lanes - 1) * stride,
                             (lanes - 1) * stride};
  const auto read = [&](const float* p) { return adjacent ? load(p) : Float4{p[at[0]], p[at[1]], p[at[2]], p[at[3]]}; };
  const auto write = [&](float* p, Float4 x) {
    if (adjacent) return store(p, x);
    OCELLUS_UNROLL
    for (size_t lane = 0; lane < kLanes; ++lane) p[at[lane]] = x[lane];
  };

  const float* input = job.input + firstLine * stride;
  float* output = job.output + firstLine * stride;
  const size_t end = job.length * job.valueStride;
  Float4 largest = read(input);
  for (size_t i = job.valueStride; i < end; i += job.valueStride) largest = max(largest, read(input + i));
  Float4 sum{};
  for (size_t i = 0; i < end; i += job.valueStride) {
    const Float4 power = expOfNonPositive(read(input + i) - largest);
    write(output + i, power);
    sum += power;
  }
  const Float4 scale = 1 / sum;
  for (size_t i = 0; i < end; i += job.valueStride) write(output + i, read(output + i) * scale);
}

void softmaxLines(const Softmax& job) {
  if (job.valueStride == 1 && job.length >= kLongRow) {
    for (size_t line = 0; line < job.lines; ++line) {
      softmaxRow(job.input + line * job.lineStride, job.output + line * job.lineStride, job.length);
    }
    return;
  }
  for (size_t line = 0; line < job.lines; line += kLanes) softmaxLanes(job, line);
}

}  // namespace

void softmaxAlongAxis(const float* input, float* output, size_t outer, size_t length, size_t inner, size_t columns) {
  if (inner == 1) return softmaxLines({input, output, length, 1, outer, length});
  for (size_t offset = 0; offset < outer * length * inner; offset += length * inner) {
    softmaxLines({input + offset, output + offset, length, inner, columns, 1});
  }
}

}  // namespace ocellus::kernels
