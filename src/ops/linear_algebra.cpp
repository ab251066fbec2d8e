#include "ops/linear_algebra.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"

namespace ocellus::ops {
namespace {

void inferProduct(Call& call) {
  const Shape& left = call.shape(0);
  const Shape& right = call.shape(1);
  require(call.input(0).dtype() == call.input(1).dtype() && left.size() >= 2 && right.size() >= 2, "cannot multiply ",
          call.input(0), " by ", call.input(1));
  agreedSize(left.back(), right[right.size() - 2], "the inner sizes of the matrices");
  Shape shape = broadcastShapes(left.slice(0, left.size() - 2), right.slice(0, right.size() - 2));
  shape.append({left[left.size() - 2], right.back()});
  call.outputs.emplace_back(call.input(0).dtype(), shape);
}

void evaluateProduct(const Call& call) {
  const size_t rank = call.output().rank();
  Dims leftStrides = broadcastStrides(call.shape(0), denseStrides(call.shape(0)), rank);
  Dims rightStrides = broadcastStrides(call.shape(1), denseStrides(call.shape(1)), rank);
  leftStrides[rank - 1] = 0;
  const int64_t rightStep = std::exchange(rightStrides[rank - 2], 0);
  forEachIndex(call.output().shape(), [&](const Index& at, size_t ordinal) {
    const int64_t row = at.offset(leftStrides);
    const int64_t column = at.offset(rightStrides);
    double real = 0;
    uint64_t integer = 0;
    for (int64_t k = 0; k < call.shape(0).back(); ++k) {
      const Scalar a = call.input(0).load(row + k);
      const Scalar b = call.input(1).load(column + k * rightStep);
      real += a.real * b.real;
      integer += static_cast<uint64_t>(a.integer) * static_cast<uint64_t>(b.integer);
    }
    call.output().store(ordinal, {real, static_cast<int64_t>(integer)});
  });
}

void inferDeterminant(Call& call) {
  const Shape& shape = call.shape(0);
  require(isFloat(call.input(0).dtype()) && shape.size() >= 2, call.input(0), " has no determinant");
  agreedSize(shape[shape.size() - 2], shape.back(), "the height and width of the matrix");
  call.outputs.emplace_back(call.input(0).dtype(), shape.slice(0, shape.size() - 2));
}

/// Gaussian elimination with partial pivoting, which uses up the matrix.
double eliminate(double* matrix, size_t n) {
  double product = 1;
  for (size_t i = 0; i < n; ++i) {
    double* top = matrix + i * n;
    double* pivot = top;
    for (double* row = top + n; row < matrix + n * n; row += n) {
      if (std::abs(row[i]) > std::abs(pivot[i])) pivot = row;
    }
    if (pivot != top) std::swap_ranges(top, top + n, pivot);
    product *= pivot != top ? -top[i] : top[i];
    for (double* row = top + n; row < matrix + n * n; row += n) {
      const double factor = row[i] == 0 ? 0 : row[i] / top[i];
      for (size_t j = i + 1; j < n; ++j) row[j] -= factor * top[j];
    }
  }
  return product;
}

void evaluateDeterminant(const Call& call) {
  const auto n = static_cast<size_t>(call.shape(0).back());
  for (size_t i = 0, count = call.output().count(); i < count; ++i) {
    std::vector<double> matrix(n * n);
    for (size_t j = 0; j < matrix.size(); ++j) matrix[j] = call.input(0).real(i * matrix.size() + j);
    call.output().setReal(i, eliminate(matrix.data(), n));
  }
}

}  // namespace

const Operator kTypedMatMul{
    .signature = "matmul.typed(Tensor left, Tensor right) -> Tensor",
    .infer = inferProduct,
    .evaluate = evaluateProduct,
};

const Operator kDeterminant{
    .signature = "determinant(Tensor x) -> Tensor",
    .infer = inferDeterminant,
    .evaluate = evaluateDeterminant,
};

ValueId determinant(Builder& b, ValueId x) { return b.emit(kDeterminant, {x}); }

}  // namespace ocellus::ops
