#include "ops/reduction.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/math_composites.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Shape reducedShape(Shape shape, const Dims& axes) {
  for (const int64_t axis : axes) shape[axis] = 1;
  return shape;
}

void inferReduce(Call& call) {
  call.outputs.emplace_back(call.input(0).dtype(), reducedShape(call.shape(0), axesOf(call)));
}

void evaluateReduce(const Call& call) {
  const Tensor& x = call.input(0);
  const auto kind = call.choice<Reduction>("kind");
  const Function function = functionOf(kind);
  const bool skipsNan = kind == Reduction::Max || kind == Reduction::Min;
  const Dims axes = axesOf(call);
  const Dims strides = denseStrides(x.shape());
  const Shape extent = x.shape().permuted(axes);
  const Dims innerStrides = strides.permuted(axes);
  const int64_t count = elementCount(extent);
  forEachIndex(call.output().shape(), [&](const Index& at, size_t ordinal) {
    const int64_t base = at.offset(strides);
    Scalar result = identityOf(function, x.dtype());
    forEachIndex(extent, [&](const Index& inner, size_t /*ordinal*/) {
      const Scalar value = x.load(base + inner.offset(innerStrides));
      if (!skipsNan || !std::isnan(value.real)) result = evaluate(function, x.dtype(), result, value);
    });
    if (kind == Reduction::Mean)
      result = evaluate(Function::Divide, x.dtype(), result, {static_cast<double>(count), count});
    call.output().store(ordinal, result);
  });
}

void inferArgReduce(Call& call) {
  const size_t axis = axisOf(call);
  require(call.shape(0)[axis] != 0, "an empty axis has no largest or smallest element");
  call.outputs.emplace_back(DType::Int64, reducedShape(call.shape(0), Dims::range(axis, axis + 1)));
}

void evaluateArgReduce(const Call& call) {
  const size_t axis = axisOf(call);
  const AxisSplit split(call.shape(0), axis, axis + 1);
  const bool largest = call.choice<Reduction>("kind") == Reduction::Max;
  const bool last = call.integer("last") != 0;
  const auto less = [&](Scalar a, Scalar b) { return isLess(call.input(0).dtype(), a, b); };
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

void inferCumulate(Call& call) {
  axisOf(call);
  const DType dtype = call.input(0).dtype();
  if (!infoOf(call.choice<Function>("function")).accepts(dtype)) unsupported(dtype, " tensors");
  call.outputs.emplace_back(dtype, call.shape(0));
}

void evaluateCumulate(const Call& call) {
  const Tensor& x = call.input(0);
  const size_t axis = axisOf(call);
  const AxisSplit split(x.shape(), axis, axis + 1);
  const auto function = call.choice<Function>("function");
  const bool exclusive = call.integer("exclusive") != 0;
  const bool reverse = call.integer("reverse") != 0;
  forEachLine(split, [&](size_t first, size_t /*ordinal*/) {
    Scalar total = identityOf(function, x.dtype());
    for (size_t i = 0; i < split.size; ++i) {
      const size_t at = first + (reverse ? split.size - 1 - i : i) * split.inner;
      const Scalar next = evaluate(function, x.dtype(), total, x.load(at));
      call.output().store(at, exclusive ? total : next);
      total = next;
    }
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

const Operator kCumulate{
    .signature = "cumulate(Tensor x, *, Function function, int axis, bool exclusive, bool reverse) -> Tensor",
    .infer = inferCumulate,
    .evaluate = evaluateCumulate,
    .permutable = true,
};

const Operator kSoftmax{
    .signature = "softmax(Tensor x, *, int axis) -> Tensor",
    .infer = inferSoftmax,
    .evaluate = evaluateSoftmax,
    .permutable = true,
};

ValueId reduce(Builder& b, ValueId x, Reduction kind, const Dims& axes, bool keepAxes) {
  if (axes.empty()) return x;
  const ValueId result = b.emit(kReduce, {x}, {attribute(kind), axes});
  return keepAxes ? result : squeeze(b, result, axes);
}

ValueId argReduce(Builder& b, ValueId x, Reduction kind, int64_t axis, bool keepAxis, bool last) {
  const ValueId result = b.emit(kArgReduce, {x}, {attribute(kind), axis, attribute(last)});
  return keepAxis ? result : squeeze(b, result, {axis});
}

ValueId cumulate(Builder& b, ValueId x, Function function, int64_t axis, bool exclusive, bool reverse) {
  return b.emit(kCumulate, {x}, {attribute(function), axis, attribute(exclusive), attribute(reverse)});
}

ValueId softmax(Builder& b, ValueId x, int64_t axis) {
  if (b.dtype(x) == DType::Float64) return apply(b, Function::Exp, {logSoftmax(b, x, axis)});
  return b.emit(kSoftmax, {x}, {axis});
}

Function functionOf(Reduction kind) {
  switch (kind) {
    case Reduction::Product: return Function::Multiply;
    case Reduction::Max: return Function::Maximum;
    case Reduction::Min: return Function::Minimum;
    default: return Function::Add;
  }
}

Scalar identityOf(Function function, DType dtype) {
  const bool isSigned = dtype == DType::Int8 || dtype == DType::Int16 || dtype == DType::Int32 || dtype == DType::Int64;
  const auto largest = static_cast<int64_t>(UINT64_MAX >> (64 - 8 * elementSize(dtype) + (isSigned ? 1 : 0)));
  switch (function) {
    case Function::Multiply: return {1, 1};
    case Function::Minimum: return {kInfinity, largest};
    case Function::Maximum:
    case Function::LogAddExp: return {-kInfinity, isSigned ? ~largest : 0};
    default: return {0, 0};
  }
}

}  // namespace ocellus::ops
