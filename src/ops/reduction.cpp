#include "ops/reduction.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "ops/checks.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Shape reducedShape(Shape shape, const Dims& axes) {
  for (const int64_t axis : axes) shape[axis] = 1;
  return shape;
}

/// The result for no elements.
Scalar identity(Reduction kind, DType dtype) {
  if (kind == Reduction::Product) return {1, 1};
  if (kind != Reduction::Max && kind != Reduction::Min) return {0, 0};
  const bool isSigned = dtype == DType::Int8 || dtype == DType::Int16 || dtype == DType::Int32 || dtype == DType::Int64;
  const int64_t largest = std::numeric_limits<int64_t>::max() >> (64 - 8 * elementSize(dtype));
  if (kind == Reduction::Max) return {-kInfinity, isSigned ? -largest - 1 : 0};
  return {kInfinity, isSigned || isFloat(dtype) ? largest : 2 * largest + 1};
}

Scalar combine(Reduction kind, Scalar a, Scalar b) {
  const auto x = static_cast<uint64_t>(a.integer);
  const auto y = static_cast<uint64_t>(b.integer);
  switch (kind) {
    case Reduction::Product: return {a.real * b.real, static_cast<int64_t>(x * y)};
    case Reduction::Max: return {std::max(a.real, b.real), std::max(a.integer, b.integer)};
    case Reduction::Min: return {std::min(a.real, b.real), std::min(a.integer, b.integer)};
    default: return {a.real + b.real, static_cast<int64_t>(x + y)};
  }
}

void requireOrdered(const Tensor& x) {
  if (x.dtype() == DType::Uint64) unsupported("uint64 tensors");
}

void inferReduce(Call& call) {
  requireOrdered(call.input(0));
  call.outputs.emplace_back(call.input(0).dtype(), reducedShape(call.shape(0), axesOf(call)));
}

void evaluateReduce(const Call& call) {
  const Tensor& x = call.input(0);
  const auto kind = call.choice<Reduction>("kind");
  const Dims axes = axesOf(call);
  const Dims strides = denseStrides(x.shape());
  const Shape extent = x.shape().permuted(axes);
  const Dims innerStrides = strides.permuted(axes);
  const int64_t count = elementCount(extent);
  forEachIndex(call.output().shape(), [&](const Index& at, size_t ordinal) {
    const int64_t base = at.offset(strides);
    Scalar result = identity(kind, x.dtype());
    forEachIndex(extent, [&](const Index& inner, size_t /*ordinal*/) {
      result = combine(kind, result, x.load(base + inner.offset(innerStrides)));
    });
    if (kind == Reduction::Mean) {
      result = {result.real / static_cast<double>(count), result.integer / std::max<int64_t>(count, 1)};
    }
    call.output().store(ordinal, result);
  });
}

/// Calls `visit` with the offset of the first element of each line along the axis, and its ordinal.
void forEachLine(const AxisSplit& split, FunctionRef<void(size_t first, size_t ordinal)> visit) {
  for (size_t outer = 0; outer < split.outer; ++outer) {
    for (size_t inner = 0; inner < split.inner; ++inner) {
      visit(outer * split.size * split.inner + inner, outer * split.inner + inner);
    }
  }
}

void inferArgReduce(Call& call) {
  requireOrdered(call.input(0));
  const size_t axis = axisOf(call);
  require(call.shape(0)[axis] != 0, "an empty axis has no largest or smallest element");
  call.outputs.emplace_back(DType::Int64, reducedShape(call.shape(0), Dims::range(axis, axis + 1)));
}

void evaluateArgReduce(const Call& call) {
  const size_t axis = axisOf(call);
  const AxisSplit split(call.shape(0), axis, axis + 1);
  const bool largest = call.choice<Reduction>("kind") == Reduction::Max;
  const bool last = call.integer("last") != 0;
  const auto less = [](Scalar a, Scalar b) { return a.real < b.real || a.integer < b.integer; };
  forEachLine(split, [&](size_t first, size_t ordinal) {
    size_t winner = 0;
    Scalar best = call.input(0).load(first);
    for (size_t i = 1; i < split.size; ++i) {
      const Scalar value = call.input(0).load(first + i * split.inner);
      const bool ties = value.real == best.real && value.integer == best.integer;
      if ((largest ? less(best, value) : less(value, best)) || (last && ties)) {
        best = value;
        winner = i;
      }
    }
    call.output().store(ordinal, {.integer = static_cast<int64_t>(winner)});
  });
}

void inferSoftmax(Call& call) {
  requireFloat32(call);
  axisOf(call);
  call.outputs.emplace_back(DType::Float32, call.shape(0));
}

void evaluateSoftmax(const Call& call) {
  const size_t axis = axisOf(call);
  const AxisSplit split(call.shape(0), axis, axis + 1);
  const float* x = call.input(0).floats();
  forEachLine(split, [&](size_t first, size_t /*ordinal*/) {
    const size_t end = first + split.size * split.inner;
    double largest = -kInfinity;
    double sum = 0;
    for (size_t i = first; i < end; i += split.inner) largest = std::max<double>(largest, x[i]);
    for (size_t i = first; i < end; i += split.inner) sum += std::exp(x[i] - largest);
    for (size_t i = first; i < end; i += split.inner) {
      call.output().floats()[i] = static_cast<float>(std::exp(x[i] - largest) / sum);
    }
  });
}

}  // namespace

const Operator kReduce{
    .signature = "reduce(Tensor x, *, Reduction kind, int[] axes) -> Tensor",
    .infer = inferReduce,
    .evaluate = evaluateReduce,
    .permutable = true,
};

const Operator kArgReduce{
    .signature = "arg_reduce(Tensor x, *, Reduction kind, int axis, bool last) -> Tensor",
    .infer = inferArgReduce,
    .evaluate = evaluateArgReduce,
    .permutable = true,
};

const Operator kSoftmax{
    .signature = "softmax(Tensor x, *, int axis) -> Tensor",
    .infer = inferSoftmax,
    .evaluate = evaluateSoftmax,
    .permutable = true,
};

ValueId reduce(Builder& b, ValueId x, Reduction kind, const Dims& axes, bool keepAxes) {
  const ValueId result = b.emit(kReduce, {x}, {attribute(kind), axes});
  return keepAxes ? result : squeeze(b, result, axes);
}

ValueId argReduce(Builder& b, ValueId x, Reduction kind, int64_t axis, bool keepAxis, bool last) {
  const ValueId result = b.emit(kArgReduce, {x}, {attribute(kind), axis, attribute(last)});
  return keepAxis ? result : squeeze(b, result, {axis});
}

ValueId softmax(Builder& b, ValueId x, int64_t axis) { return b.emit(kSoftmax, {x}, {axis}); }

}  // namespace ocellus::ops
