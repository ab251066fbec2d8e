#include "kernels/fft.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/arithmetic.h"
#include "kernels/simd.h"
#include "kernels/strided_copy.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// A pass costs its radix for each number. Beyond this, two transforms of twice the size cost less.
constexpr size_t kMaxRadix = 127;
/// One number of each signal: four real parts, then four imaginary ones.
constexpr size_t kNumber = 2 * kLanes;

/// 0 if the size has no small factor.
size_t radixOf(size_t size) {
  if (size % 4 == 0) return 4;
  for (size_t radix = 2; radix <= kMaxRadix; ++radix) {
    if (size % radix == 0) return radix;
  }
  return 0;
}

bool hasOnlySmallFactors(size_t size) {
  while (size > 1 && radixOf(size) != 0) size /= radixOf(size);
  return size == 1;
}

/// exp(-2 pi i k / period) for each k, or for its square.
OCELLUS_KERNEL std::vector<float> unitCircle(size_t count, uint64_t period, bool squared) {
  std::vector<float> points(2 * count);
  for (uint64_t k = 0; k < count; ++k) {
    const double angle =
        -2 * std::numbers::pi * static_cast<double>(squared ? k * k % period : k) / static_cast<double>(period);
    points[2 * k] = static_cast<float>(std::cos(angle));
    points[2 * k + 1] = static_cast<float>(std::sin(angle));
  }
  return points;
}

/// One pass of Stockham's algorithm, after passes whose radices multiply to `done`.
OCELLUS_KERNEL void pass(const float* source, float* target, const float* roots, size_t size, size_t done,
                         size_t radix) {
  const size_t gap = size / radix;
  for (size_t first = 0; first < gap; first += done) {
    for (size_t k = 0; k < radix; ++k) {
      for (size_t i = first; i < first + done; ++i, target += kNumber) {
        Float4 sums[4] = {};
        size_t root = k * first;
        for (size_t term = i; term < size; term += gap) {
          const Float4 real = load(source + term * kNumber);
          const Float4 imaginary = load(source + term * kNumber + kLanes);
          const Float4 cosine = loadSplat(roots + 2 * root);
          const Float4 sine = loadSplat(roots + 2 * root + 1);
          sums[0] = multiplyAdd(real, cosine, sums[0]);
          sums[1] = multiplyAdd(imaginary, sine, sums[1]);
          sums[2] = multiplyAdd(real, sine, sums[2]);
          sums[3] = multiplyAdd(imaginary, cosine, sums[3]);
          root += k * gap;
          if (root >= size) root -= size;
        }
        store(target, sums[0] - sums[1]);
        store(target + kLanes, sums[2] + sums[3]);
      }
    }
  }
}

/// Multiplies each number by its factor, and the imaginary part of that by `sign`.
OCELLUS_KERNEL void modulate(float* data, const std::vector<float>& factors, float sign) {
  for (size_t i = 0; i < factors.size(); i += 2, data += kNumber) {
    const Float4 real = load(data);
    const Float4 imaginary = load(data + kLanes);
    store(data, real * factors[i] - imaginary * factors[i + 1]);
    store(data + kLanes, (real * factors[i + 1] + imaginary * factors[i]) * sign);
  }
}

OCELLUS_KERNEL void scale(float* data, size_t count, float ofReal, float ofImaginary) {
  for (size_t i = 0; i < count; ++i, data += kNumber) {
    store(data, load(data) * ofReal);
    store(data + kLanes, load(data + kLanes) * ofImaginary);
  }
}

}  // namespace

Fft::Fft(size_t length) : length_(length), size_(hasOnlySmallFactors(length) ? length : std::bit_ceil(2 * length - 1)) {
  toSize(static_cast<int64_t>(size_) * 2 * static_cast<int64_t>(kNumber * sizeof(float)));
  roots_ = unitCircle(size_, size_, false);
  if (size_ == length) return;
  chirp_ = unitCircle(length, 2 * uint64_t{length}, true);
  std::vector<float> scratch(scratchFloats());
  for (size_t i = 0; i < length; ++i) {
    for (const size_t at : {i, (size_ - i) % size_}) {
      scratch[at * kNumber] = chirp_[2 * i] / static_cast<float>(size_);
      scratch[at * kNumber + kLanes] = -chirp_[2 * i + 1] / static_cast<float>(size_);
    }
  }
  filter_ = std::vector<float>(2 * size_);
  copyFloatRows(transform(scratch.data(), scratch.data() + size_ * kNumber), kLanes, filter_.data(), 1, 2 * size_, 1);
}

size_t Fft::scratchFloats() const { return 2 * size_ * kNumber; }

float* Fft::transform(float* data, float* spare) const {
  for (size_t done = 1; done < size_; std::swap(data, spare)) {
    const size_t radix = radixOf(size_ / done);
    pass(data, spare, roots_.data(), size_, done, radix);
    done *= radix;
  }
  return data;
}

// An inverse transform is the conjugate of the transform of the conjugate.
void Fft::run(const float* input, size_t parts, size_t signals, bool inverse, float* output, float* scratch) const {
  float* const second = scratch + size_ * kNumber;
  zeroFloatRows(scratch, 0, 1, size_ * kNumber);
  copyMatrix({input, 1, static_cast<ptrdiff_t>(length_ * parts), scratch, static_cast<ptrdiff_t>(kNumber / parts),
              length_ * parts, signals, sizeof(float)});
  if (inverse) scale(scratch, length_, 1, -1);
  modulate(scratch, chirp_, 1);
  float* data = transform(scratch, second);
  if (size_ != length_) {
    modulate(data, filter_, -1);
    data = transform(data, data == scratch ? second : scratch);
    scale(data, length_, 1, -1);
    modulate(data, chirp_, 1);
  }
  if (inverse) scale(data, length_, 1 / static_cast<float>(length_), -1 / static_cast<float>(length_));
  copyMatrix({data, 1, kLanes, output, static_cast<ptrdiff_t>(2 * length_), signals, 2 * length_, sizeof(float)});
}

}  // namespace ocellus::kernels
