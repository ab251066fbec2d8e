#include "tensor/tensor.h"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.h"
#include "base/error.h"
#include "tensor/strides.h"

namespace ocellus {
namespace {

void requireSizes(const Shape& shape) {
  for (const int64_t size : shape) require(size >= 0, "the shape ", shape, " has a negative size");
}

void requireLength(const Shape& shape, size_t elementBytes, Bytes bytes) {
  requireSizes(shape);
  const int64_t needed = checkedMultiply(elementCount(shape), static_cast<int64_t>(elementBytes));
  require(needed == static_cast<int64_t>(bytes.size()), "a tensor of shape ", shape, " needs ", needed,
          " bytes of data, but has ", bytes.size());
}

}  // namespace

Tensor Tensor::opaque() {
  Tensor tensor(DType::Float32, {kUnknown});
  tensor.opaque_ = true;
  return tensor;
}

Tensor Tensor::allocate(DType dtype, const Shape& shape) {
  requireSizes(shape);
  Tensor tensor(dtype, shape);
  tensor.owner_ = std::make_shared<const Buffer>(tensor.byteSize());
  tensor.data_ = tensor.owner_->data();
  return tensor;
}

Tensor Tensor::zeros(DType dtype, const Shape& shape) {
  Tensor tensor = allocate(dtype, shape);
  std::memset(tensor.data(), 0, tensor.byteSize());
  return tensor;
}

Tensor Tensor::copyOf(DType dtype, const Shape& shape, Bytes bytes) {
  requireLength(shape, elementSize(dtype), bytes);
  Tensor tensor = allocate(dtype, shape);
  std::ranges::copy(bytes, tensor.data());
  return tensor;
}

Tensor Tensor::widened(const Shape& shape, Bytes bytes, Half kind) {
  requireLength(shape, 2, bytes);
  Tensor tensor = allocate(DType::Float32, shape);
  widen(kind, bytes, tensor.floats());
  return tensor;
}

Tensor Tensor::scalar(DType dtype, double value) {
  Tensor tensor = allocate(dtype, {});
  tensor.setReal(0, value);
  return tensor;
}

Tensor Tensor::list(const Dims& values) {
  Tensor tensor = allocate(DType::Int64, {static_cast<int64_t>(values.size())});
  for (size_t i = 0; i < values.size(); ++i) tensor.store(i, {.integer = values[i]});
  return tensor;
}

Tensor Tensor::borrowing(void* data) const {
  Tensor view(dtype_, shape_);
  view.opaque_ = opaque_;
  view.data_ = static_cast<uint8_t*>(data);
  return view;
}

Tensor Tensor::reshaped(const Shape& shape) const {
  require(elementCount(shape) == elementCount(shape_), "cannot reshape ", shape_, " to ", shape);
  Tensor view = *this;
  view.shape_ = shape;
  return view;
}

Tensor Tensor::clone() const { return copyOf(dtype_, shape_, {data_, byteSize()}); }

size_t Tensor::count() const { return byteSize() / elementSize(dtype_); }

size_t Tensor::byteSize() const {
  return toSize(checkedMultiply(elementCount(shape_), static_cast<int64_t>(elementSize(dtype_))));
}

double Tensor::real(size_t i) const {
  if (dtype_ == DType::Float32) return reinterpret_cast<const float*>(data_)[i];
  const Scalar value = load(i);
  if (dtype_ == DType::Uint64) return static_cast<double>(static_cast<uint64_t>(value.integer));
  return isFloat(dtype_) ? value.real : static_cast<double>(value.integer);
}

int64_t Tensor::integer(size_t i) const {
  const Scalar value = load(i);
  return isFloat(dtype_) ? saturateToInteger(value.real) : value.integer;
}

void Tensor::setReal(size_t i, double value) const {
  store(i, {value, isFloat(dtype_) ? 0 : saturateToInteger(value)});
}

double Tensor::at(const Index& index) const {
  requireInput(index.rank() == rank(), "an index of rank ", index.rank(), " does not fit the shape ", shape_);
  for (size_t axis = 0; axis < rank(); ++axis) {
    requireInput(index.at(axis) >= 0 && index.at(axis) < shape_[axis], "the index ", index.at(axis),
                 " is outside axis ", axis, " of the shape ", shape_);
  }
  return real(static_cast<size_t>(index.offset(denseStrides(shape_))));
}

Dims Tensor::toDims() const {
  Dims dims;
  for (size_t i = 0, n = count(); i < n; ++i) dims.append(integer(i));
  return dims;
}

void appendText(std::string& out, const Tensor& tensor) {
  out += tensor.isOpaque() ? "?" : text(tensor.dtype(), tensor.shape());
}

}  // namespace ocellus
