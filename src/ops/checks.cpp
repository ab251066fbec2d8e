#include "ops/checks.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/builder.h"

namespace ocellus::ops {

void requireFloat32(const Call& call, size_t count) {
  for (const Tensor* input : std::span(call.inputs).first(count)) {
    if (input != nullptr && input->dtype() != DType::Float32) unsupported(input->dtype(), " tensors");
  }
}

void requireRank(const Tensor& tensor, size_t rank, const char* what) {
  require(tensor.rank() == rank, what, " must have ", rank, " dimensions, but is ", tensor);
}

void requireShape(const Tensor& tensor, const Shape& shape, const char* what) {
  bool agrees = tensor.rank() == shape.size();
  for (size_t axis = 0; agrees && axis < shape.size(); ++axis) {
    agrees = tensor.shape()[axis] == shape[axis] || tensor.shape()[axis] == kUnknown || shape[axis] == kUnknown;
  }
  require(agrees, what, " must have the shape ", shape, ", but is ", tensor);
}

std::optional<Dims> integerList(const Tensor& tensor, size_t length, const char* what) {
  const int64_t count = elementCount(tensor.shape());
  require(isInteger(tensor.dtype()) && (count == kUnknown || count == static_cast<int64_t>(length)), what, " must be ",
          length, " integers, but is ", tensor);
  if (!tensor.hasData()) return std::nullopt;
  return tensor.toDims();
}

size_t listLength(const Tensor& tensor, const char* what) {
  if (!isStatic(tensor.shape())) throw NotYetKnown(what);
  return toSize(elementCount(tensor.shape()));
}

size_t axisOf(const Call& call) { return normalizeAxis(call.integer("axis"), call.input(0).rank()); }

Dims axesOf(const Call& call) { return normalizeAxes(call.dims("axes"), call.input(0).rank()); }

}  // namespace ocellus::ops
