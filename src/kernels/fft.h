// Fast Fourier transforms of any length, on four signals at a time.
#pragma once

#include <cstddef>
#include <vector>

namespace ocellus::kernels {

class Fft {
 public:
  static constexpr size_t kSignals = 4;

  explicit Fft(size_t length);

  size_t scratchFloats() const;
  /// Transforms up to kSignals signals that follow each other. An input number has one or two `parts`,
  /// and an output number two. The inverse divides by the length.
  void run(const float* input, size_t parts, size_t signals, bool inverse, float* output, float* scratch) const;

 private:
  /// Transforms `size_` numbers. Gives the one of the two buffers that has the result.
  float* transform(float* data, float* spare) const;

  size_t length_;
  /// A length with a large prime factor becomes a convolution of this size, by Bluestein's method.
  size_t size_;
  /// Lists of (real, imaginary). The last two are empty without that convolution.
  std::vector<float> roots_;
  std::vector<float> chirp_;
  std::vector<float> filter_;
};

}  // namespace ocellus::kernels
