// Making and comparing tensors in tests.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/error.h"
#include "tensor/tensor.h"

namespace ocellus::test {

/// Seeded, and the same with every standard library.
class Random {
 public:
  explicit Random(uint32_t seed) : engine_(seed) {}

  /// Both ends are included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % static_cast<uint64_t>(high - low + 1));
  }
  bool coin() { return between(0, 1) == 1; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  /// Uniform in [-scale, scale].
  Tensor tensor(const Shape& shape, double scale = 1);

 private:
  std::mt19937 engine_;
};

Tensor tensorOf(const Shape& shape, const std::vector<double>& values, DType dtype = DType::Float32);
/// 0, 1, 2, ...
Tensor counting(const Shape& shape);
std::vector<double> valuesOf(const Tensor& tensor);

/// Same type and shape, and each element within `tolerance` × max(1, |expected|). NaN and
/// infinities must match.
testing::AssertionResult isClose(const Tensor& actual, const Tensor& expected, double tolerance = 1e-5);
testing::AssertionResult hasSameBits(const Tensor& actual, const Tensor& expected);

/// `body` must throw an Error with this code, whose message contains `words`.
testing::AssertionResult failsWith(ErrorCode code, std::string_view words, FunctionRef<void()> body);

}  // namespace ocellus::test
