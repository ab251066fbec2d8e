#include "image/taps.h"

#include <cmath>
#include <cstring>

namespace ocellus::image {
namespace {

constexpr int32_t kFineMask = (1 << Taps::kFineBits) - 1;

/// The triangle, or Keys' cubic, whose parameter the two libraries choose differently.
double weightAt(double distance, Sampling sampling) {
  const double x = std::abs(distance);
  if (sampling.filter == Filter::Bilinear) return std::max(1 - x, 0.0);
  const double a = sampling.antialias ? -0.5 : -0.75;
  if (x < 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

int32_t floorOf(double x) { return static_cast<int32_t>(std::floor(x)); }

}  // namespace

Taps::Taps(const AxisPlacement& axis, Sampling sampling)
    : size_(axis.end() - axis.begin()), windows_(size_ * sizeof(Window)), reads_(axis.source) {
  std::memset(reads_.data(), 0, reads_.size());
  if (sampling.filter == Filter::Nearest) {
    pickNearest(axis, sampling.antialias);
  } else {
    weighNeighbours(axis, sampling);
  }
}

// A position on the border of two pixels falls to one side by its rounding error. So positions are
// reached by the libraries' own steps: Pillow adds up centres, and OpenCV divides by the zoom.
void Taps::pickNearest(const AxisPlacement& axis, bool antialias) {
  allocateWeights(1);
  const int32_t cropped = axis.begin() - axis.offset;
  const double source = axis.source;
  const double step = antialias ? source / axis.resized : 1 / (axis.resized / source);
  const double whole = 1;
  double centre = step / 2;
  for (int32_t pixel = antialias ? -cropped : 0; pixel < size_; ++pixel, centre += step) {
    if (pixel < 0) continue;
    const int32_t nearest = floorOf(antialias ? centre : (pixel + cropped) * step);
    setTaps(pixel, {std::min(nearest, axis.source - 1), 1}, &whole, whole);
  }
}

void Taps::weighNeighbours(const AxisPlacement& axis, Sampling sampling) {
  const double step = static_cast<double>(axis.source) / axis.resized;
  const double stretch = sampling.antialias ? std::max(step, 1.0) : 1;
  const double radius = (sampling.filter == Filter::Bicubic ? 2 : 1) * stretch;
  allocateWeights(std::min(floorOf(2 * radius) + 2, axis.source));
  const Buffer scratch(capacity_ * sizeof(double));
  double* weights = scratch.as<double>();

  for (int32_t pixel = 0; pixel < size_; ++pixel) {
    const double centre = (pixel + axis.begin() - axis.offset + 0.5) * step;
    const int32_t begin = floorOf(centre - radius + 0.5);
    const int32_t end = floorOf(centre + radius + 0.5);
    const int32_t first = std::max(begin, 0);
    const int32_t count = std::min(end, axis.source) - first;
    for (int32_t tap = 0; tap < count; ++tap) weights[tap] = 0;
    double total = 0;
    for (int32_t position = begin; position < end; ++position) {
      // Beyond an edge, OpenCV repeats the last pixel and Pillow takes none.
      const int32_t inside = std::clamp(position, 0, axis.source - 1);
      if (sampling.antialias && inside != position) continue;
      const double weight = weightAt((position - centre + 0.5) / stretch, sampling);
      weights[inside - first] += weight;
      total += weight;
    }
    setTaps(pixel, {first, count}, weights, total);
  }
}

void Taps::allocateWeights(int32_t capacity) {
  capacity_ = capacity;
  weights_.reserve(int64_t{size_} * capacity * sizeof(int32_t));
}

void Taps::setTaps(int32_t pixel, Window window, const double* weights, double total) {
  for (; weights[0] == 0; ++weights) window = {window.first + 1, window.count - 1};
  while (weights[window.count - 1] == 0) --window.count;
  int32_t* fixed = weightsOf(pixel);
  for (int32_t tap = 0; tap < window.count; ++tap) {
    fixed[tap] = floorOf(weights[tap] / total * (1 << kBits) + 0.5);
    reads_.data()[window.first + tap] = true;
  }
  windows_.as<Window>()[pixel] = window;
  widest_ = std::max(widest_, window.count);
}

void Taps::shortWeights(int32_t pixel, int16_t* result) const {
  int32_t carry = 1 << (kFineBits - 1);
  for (int32_t tap = 0; tap < window(pixel).count; ++tap) {
    carry += weightsOf(pixel)[tap];
    result[tap] = static_cast<int16_t>(carry >> kFineBits);
    carry &= kFineMask;
  }
}

void Taps::splitWeights(int32_t pixel, int32_t firstTap, int16_t* result) const {
  for (int32_t tap = 0; tap < window(pixel).count; ++tap) {
    int16_t* slot = result + (firstTap + tap) / 2 * 4 + (firstTap + tap) % 2;
    slot[0] = static_cast<int16_t>(weightsOf(pixel)[tap] >> kFineBits);
    slot[2] = static_cast<int16_t>(weightsOf(pixel)[tap] & kFineMask);
  }
}

}  // namespace ocellus::image
