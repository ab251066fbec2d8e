#include "support/tensors.h"

#include <cmath>
#include <cstring>

namespace ocellus::test {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

Tensor Random::tensor(const Shape& shape, double scale) {
  Tensor result = Tensor::allocate(DType::Float32, shape);
  for (float& value : std::span(result.floats(), result.count())) {
    value = static_cast<float>((static_cast<double>(engine_()) / 0x1p31 - 1) * scale);
  }
  return result;
}

Tensor tensorOf(const Shape& shape, const std::vector<double>& values, DType dtype) {
  Tensor result = Tensor::allocate(dtype, shape);
  require(result.count() == values.size(), "the test has ", values.size(), " values for ", shape);
  for (size_t i = 0; i < values.size(); ++i) result.setReal(i, values[i]);
  return result;
}

Tensor counting(const Shape& shape) {
  Tensor result = Tensor::allocate(DType::Float32, shape);
  for (size_t i = 0, count = result.count(); i < count; ++i) result.floats()[i] = static_cast<float>(i);
  return result;
}

std::vector<double> valuesOf(const Tensor& tensor) {
  std::vector<double> values(tensor.count());
  for (size_t i = 0; i < values.size(); ++i) values[i] = tensor.real(i);
  return values;
}

AssertionResult isClose(const Tensor& actual, const Tensor& expected, double tolerance) {
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape()) {
    return AssertionFailure() << text(actual, " should be ", expected);
  }
  for (size_t i = 0, count = actual.count(); i < count; ++i) {
    const double got = actual.real(i);
    const double wanted = expected.real(i);
    const bool close = std::isfinite(wanted) ? std::abs(got - wanted) <= tolerance * std::max(1.0, std::abs(wanted))
                                             : got == wanted || (std::isnan(got) && std::isnan(wanted));
    if (!close) return AssertionFailure() << text("element ", i, " of ", actual, " is ") << got << ", not " << wanted;
  }
  return AssertionSuccess();
}

AssertionResult hasSameBits(const Tensor& actual, const Tensor& expected) {
  if (AssertionResult close = isClose(actual, expected, 0); !close) return close;
  if (std::memcmp(actual.data(), expected.data(), actual.byteSize()) != 0)
    return AssertionFailure() << "the bits differ";
  return AssertionSuccess();
}

AssertionResult failsWith(ErrorCode code, std::string_view words, FunctionRef<void()> body) {
  try {
    body();
  } catch (const Error& error) {
    if (error.code() == code && std::string_view(error.what()).find(words) != std::string_view::npos)
      return AssertionSuccess();
    return AssertionFailure() << errorCodeName(error.code()) << ": " << error.what();
  }
  return AssertionFailure() << "nothing was thrown";
}

}  // namespace ocellus::test
