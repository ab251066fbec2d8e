#pragma once

#include <memory>
#include <vector>

#include "base/half.h"
#include "tensor/dtype.h"
#include "tensor/index.h"
#include "tensor/shape.h"

namespace ocellus {

/// A type and a shape, with dense row-major data where that is known. Copies share the data.
class Tensor {
 public:
  /// A description with no data.
  explicit Tensor(DType dtype = DType::Float32, const Shape& shape = {}) : dtype_(dtype), shape_(shape) {}

  /// Stands for a value whose type and rank are not known yet, or which is no tensor.
  static Tensor opaque();
  /// The contents are uninitialised.
  static Tensor allocate(DType dtype, const Shape& shape);
  static Tensor zeros(DType dtype, const Shape& shape);
  /// Throws INVALID_MODEL unless `bytes` has exactly the size that the shape needs.
  static Tensor copyOf(DType dtype, const Shape& shape, Bytes bytes);
  /// Widens 16-bit floats to Float32.
  static Tensor widened(const Shape& shape, Bytes bytes, Half kind);
  static Tensor scalar(DType dtype, double value);
  /// A vector of Int64.
  static Tensor list(const Dims& values);

  /// The same type and shape over memory that the caller keeps alive.
  Tensor borrowing(void* data) const;
  /// The same data under another shape with as many elements.
  Tensor reshaped(const Shape& shape) const;
  Tensor clone() const;

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  size_t rank() const { return shape_.size(); }
  /// These two need a static shape, and throw LIMIT_EXCEEDED for a huge one.
  size_t count() const;
  size_t byteSize() const;

  bool isOpaque() const { return opaque_; }
  bool hasData() const { return data_ != nullptr; }
  /// No other tensor shares the data.
  bool isSoleOwner() const { return owner_.use_count() == 1; }
  uint8_t* data() const { return data_; }
  float* floats() const { return reinterpret_cast<float*>(data_); }

  Scalar load(size_t i) const { return loadScalar(dtype_, data_, i); }
  void store(size_t i, Scalar value) const { storeScalar(dtype_, data_, i, value); }
  /// Element i, whatever the type.
  double real(size_t i) const;
  int64_t integer(size_t i) const;
  void setReal(size_t i, double value) const;
  /// Throws INVALID_INPUT for a position outside the tensor.
  double at(const Index& index) const;
  /// All elements, of which there may be kMaxRank.
  Dims toDims() const;

 private:
  DType dtype_;
  bool opaque_ = false;
  Shape shape_;
  uint8_t* data_ = nullptr;
  std::shared_ptr<const Buffer> owner_;
};

/// Such as "float32[1, 3]".
void appendText(std::string& out, const Tensor& tensor);

/// real = (stored - zeroPoint) * scale, with one pair for the tensor or one per position of `axis`.
struct Quantization {
  std::vector<float> scales;
  std::vector<int64_t> zeroPoints;
  int64_t axis = 0;
};

}  // namespace ocellus
