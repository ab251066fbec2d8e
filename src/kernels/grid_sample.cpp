// Taps are found for four points at once, one in each lane. Then the lanes are channels.
#include "kernels/grid_sample.h"

#include <algorithm>

#include "kernels/simd.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// Every pixel is inside the image. A tap that stands for nothing has the weight 0.
struct Taps {
  static constexpr size_t kMost = 64;

  size_t count;
  Int4 pixels[kMost];
  Float4 weights[kMost];
};

/// Unlike simd::clamp, this turns NaN into `low`.
OCELLUS_INLINE Float4 confine(Float4 x, float low, float high) { return min(max(splat(low), x), splat(high)); }

OCELLUS_INLINE Float4 fold(Float4 position, const GridAxis& axis, GridBorder border) {
  if (border == GridBorder::Zeros) return position;
  if (border == GridBorder::Reflect) {
    const Float4 distance = abs(position - axis.offset);
    const Float4 periods = floor(distance / (2 * axis.span)) * (2 * axis.span);
    const Float4 rest = distance - periods;
    position = min(rest, 2 * axis.span - rest) + axis.offset;
  }
  return confine(position, 0, axis.last);
}

OCELLUS_INLINE Float4 cubicWeight(Float4 distance) {
  constexpr float kA = GridGeometry::kCubicCoefficient;
  const Float4 near = ((kA + 2) * distance - (kA + 3)) * distance * distance + 1;
  return distance <= 1 ? near : kA * (distance - 1) * (distance - 2) * (distance - 2);
}

/// Replaces each tap by one for each of its neighbours along the axis.
void spreadAlong(const GridGeometry& geometry, const GridAxis& axis, Float4 value, Taps& taps) {
  const bool cubic = geometry.filter == GridFilter::Cubic;
  // Apart from the sum, so that it is not fused and a tie falls alike in every build.
  const Float4 scaled = (value + axis.shift) * axis.scale;
  Float4 position = confine(scaled + axis.offset, -GridGeometry::kFarthest, GridGeometry::kFarthest);
  if (!cubic) position = fold(position, axis, geometry.border);
  if (geometry.filter == GridFilter::RoundHalfEven) position = roundHalfEven(position);
  if (geometry.filter == GridFilter::RoundHalfUp) position = floor(position + 0.5F);

  const size_t neighbours = geometry.tapsPerAxis();
  Float4 at = floor(position) + (cubic ? 2.0F : static_cast<float>(neighbours - 1));
  // Downwards, so that the taps that are read are overwritten last.
  for (size_t neighbour = neighbours; neighbour-- > 0; at -= 1) {
    const Float4 distance = abs(at - position);
    const Float4 folded = cubic ? fold(at, axis, geometry.border) : at;
    const Float4 inside = confine(folded, 0, axis.last);
    const Float4 weight = inside == folded ? (cubic ? cubicWeight(distance) : 1 - distance) : splat(0);
    const Int4 step = __builtin_convertvector(inside, Int4) * axis.stride;
    for (size_t tap = 0; tap < taps.count; ++tap) {
      taps.pixels[neighbour * taps.count + tap] = taps.pixels[tap] + step;
      taps.weights[neighbour * taps.count + tap] = taps.weights[tap] * weight;
    }
  }
  taps.count *= neighbours;
}

/// Moves the first tap to the face that each direction meets, and replaces x and y by the place on it.
void projectOnCube(int32_t facePixels, Float4 (&point)[4], Taps& taps) {
  const Float4 x = point[0];
  const Float4 y = point[1];
  const Float4 z = point[2];
  const Int4 onZ = abs(z) > max(abs(x), abs(y));
  const Int4 onY = ~onZ & (abs(y) > abs(x));
  const Float4 major = onZ ? z : (onY ? y : x);
  const Float4 s = (onY ? x : (onZ ? x : -z)) / (onY ? abs(major) : major);
  const Float4 t = (onY ? z : -y) / (onY ? major : abs(major));
  point[0] = s * 0.5F + 0.5F;
  point[1] = t * 0.5F + 0.5F;
  taps.pixels[0] = ((onZ & 4) | (onY & 2) | ((major < 0) & 1)) * facePixels;
  taps.weights[0] = ((abs(s) <= 1) & (abs(t) <= 1)) ? splat(1) : splat(0);
}

/// For the four points from `first`; the last point stands in for those that are missing.
OCELLUS_KERNEL void findTaps(const GridGeometry& geometry, const GridJob& job, size_t first, Taps& taps) {
  Float4 point[4];
  OCELLUS_UNROLL
  for (size_t lane = 0; lane < kLanes; ++lane) {
    point[lane] = load(job.points + std::min(first + lane, job.pointCount - 1) * job.pointPitch);
  }
  transpose(point);
  taps.count = 1;
  taps.pixels[0] = Int4{};
  taps.weights[0] = splat(1);
  if (geometry.border == GridBorder::Cube) projectOnCube(geometry.facePixels, point, taps);
  for (size_t i = 0; i < geometry.axisCount; ++i) spreadAlong(geometry, geometry.axes[i], point[i], taps);
}

/// One tap of one point.
struct Tap {
  float* pixel;
  Float4 weight;

  /// A tap of no weight gives 0 even for an infinite value.
  OCELLUS_INLINE Float4 weigh(const float* values) const {
    return as<Float4>(as<Int4>(load(values) * weight) & (weight != 0));
  }
};

OCELLUS_INLINE Tap tapOf(const GridJob& job, const Taps& taps, size_t tap, size_t lane) {
  return {job.image + static_cast<size_t>(taps.pixels[tap][lane]) * job.imagePitch, splat(taps.weights[tap][lane])};
}

/// Sums `Group` taps at a time, which stay in registers over the channels.
template <size_t Group>
OCELLUS_KERNEL void gather(const GridJob& shared, const Taps& taps, size_t first) {
  const GridJob job = shared;
  for (size_t lane = 0; lane < std::min(kLanes, job.pointCount - first); ++lane) {
    float* sample = job.samples + (first + lane) * job.samplePitch;
    for (size_t done = 0; done < taps.count; done += Group) {
      Tap group[Group];
      OCELLUS_UNROLL
      for (size_t i = 0; i < Group; ++i) group[i] = tapOf(job, taps, done + i, lane);
      for (size_t channel = 0; channel < job.channels; channel += kLanes) {
        Float4 sum = done == 0 ? splat(0) : load(sample + channel);
        OCELLUS_UNROLL
        for (const Tap& tap : group) sum += tap.weigh(tap.pixel + channel);
        storeUpTo(sample + channel, sum, job.channels - channel);
      }
    }
  }
}

OCELLUS_KERNEL void scatter(const GridJob& shared, const Taps& taps, size_t first) {
  const GridJob job = shared;
  for (size_t lane = 0; lane < std::min(kLanes, job.pointCount - first); ++lane) {
    const float* sample = job.samples + (first + lane) * job.samplePitch;
    for (size_t i = 0; i < taps.count; ++i) {
      const Tap tap = tapOf(job, taps, i, lane);
      for (size_t channel = 0; channel < job.channels; channel += kLanes) {
        storeUpTo(tap.pixel + channel, load(tap.pixel + channel) + tap.weigh(sample + channel), job.channels - channel);
      }
    }
  }
}

void forEachFourPoints(const GridGeometry& geometry, const GridJob& job,
                       void (*use)(const GridJob&, const Taps&, size_t)) {
  Taps taps;
  for (size_t first = 0; first < job.pointCount; first += kLanes) {
    findTaps(geometry, job, first, taps);
    use(job, taps, first);
  }
}

}  // namespace

void sampleGrid(const GridGeometry& geometry, const GridJob& job) {
  forEachFourPoints(geometry, job, geometry.tapsPerAxis() == 1 ? gather<1> : gather<4>);
}

void scatterGrid(const GridGeometry& geometry, const GridJob& job) { forEachFourPoints(geometry, job, scatter); }

}  // namespace ocellus::kernels
