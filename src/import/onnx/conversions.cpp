#include "import/onnx/conversions.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "import/onnx/proto.h"
#include "kernels/map.h"
#include "ops/bit_cast.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"

namespace ocellus::onnx {

using namespace ops;

ValueId castTo(Builder& b, ValueId x, int64_t elementType) {
  const DType dtype = dtypeOf(elementType);
  if ((elementType != kFloat16 && elementType != kBfloat16) || elementSize(b.dtype(x)) == 1) return cast(b, x, dtype);
  if (const Tensor* weights = b.graph().constant(x); weights && weights->dtype() == dtype && weights->count() != 0) {
    // Models of mixed precision cast all their weights, for which folding by reference code takes seconds.
    const Tensor rounded = Tensor::allocate(dtype, weights->shape());
    const auto kernel = elementType == kFloat16 ? kernels::mapRoundToFloat16 : kernels::mapRoundToBfloat16;
    kernel({{{weights->data(), 0, 4}}, rounded.data(), 0, 1, rounded.count()});
    return b.constant(rounded);
  }
  const Function rounding = elementType == kFloat16 ? Function::RoundToFloat16 : Function::RoundToBfloat16;
  return cast(b, apply(b, rounding, {isFloat(b.dtype(x)) ? x : cast(b, x, dtype)}), dtype);
}

ValueId reinterpretAs(Builder& b, ValueId x, int64_t elementType) {
  const bool toHalf = elementType == kFloat16 || elementType == kBfloat16;
  const DType dtype = toHalf ? DType::Uint16 : dtypeOf(elementType);
  if (b.dtype(x) == DType::Float32 && elementSize(dtype) == 2) unsupported("a 16-bit float as its input");
  require(elementSize(dtype) == elementSize(b.dtype(x)), "cannot read ", b.dtype(x), " as a type of another width");
  x = bitCast(b, x, dtype);
  if (!toHalf) return x;
  const Tensor patterns = Tensor::allocate(DType::Uint16, {UINT16_MAX + 1});
  for (size_t bits = 0; bits <= UINT16_MAX; ++bits) patterns.store(bits, {.integer = static_cast<int64_t>(bits)});
  const Tensor table = Tensor::widened(patterns.shape(), {patterns.data(), patterns.byteSize()},
                                       elementType == kFloat16 ? Half::Float16 : Half::Bfloat16);
  return gather(b, b.constant(table), x, 0);
}

ValueId inReals(Builder& b, ValueId x, FunctionRef<ValueId(ValueId)> formula) {
  return isFloat(b.dtype(x)) ? formula(x) : cast(b, formula(cast(b, x, DType::Float64)), b.dtype(x));
}

ValueId integerConstants(Builder& b, std::span<const int64_t> values) {
  return b.constant(Tensor::copyOf(DType::Int64, {std::ssize(values)},
                                   {reinterpret_cast<const uint8_t*>(values.data()), values.size_bytes()}));
}

}  // namespace ocellus::onnx
