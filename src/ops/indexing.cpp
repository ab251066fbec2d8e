#include "ops/indexing.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"
#include "ops/shape_composites.h"

namespace ocellus::ops {
namespace {

void evaluateShape(const Call& call) {
  for (size_t axis = 0; axis < call.input(0).rank(); ++axis) {
    call.output().store(axis, {.integer = call.shape(0)[axis]});
  }
}

size_t checkedPosition(int64_t index, int64_t size) {
  requireInput(index >= -size && index < size, "the index ", index, " is outside an axis of size ", size);
  return static_cast<size_t>(index < 0 ? index + size : index);
}

void inferGather(Call& call) {
  require(isInteger(call.input(1).dtype()), "the indices are ", call.input(1).dtype());
  const size_t axis = axisOf(call);
  Shape shape = call.shape(0).slice(0, axis);
  shape.append(call.shape(1));
  shape.append(call.shape(0).slice(axis + 1, call.input(0).rank()));
  call.outputs.emplace_back(call.input(0).dtype(), shape);
}

void evaluateGather(const Call& call) {
  const size_t axis = axisOf(call);
  const AxisSplit split(call.shape(0), axis, axis + 1);
  const size_t bytes = split.inner * elementSize(call.output().dtype());
  const size_t count = call.input(1).count();
  for (size_t i = 0; i < count; ++i) {
    const size_t position = checkedPosition(call.input(1).integer(i), call.shape(0)[axis]);
    for (size_t outer = 0; outer < split.outer; ++outer) {
      std::memcpy(call.output().data() + (outer * count + i) * bytes,
                  call.input(0).data() + (outer * split.size + position) * bytes, bytes);
    }
  }
}

void inferGatherNd(Call& call) {
  const Shape& indices = call.shape(1);
  require(isInteger(call.input(1).dtype()) && !indices.empty(), "the indices are ", call.input(1));
  if (indices.back() == kUnknown) throw UnknownRank();
  const size_t rank = call.input(0).rank();
  require(indices.back() <= static_cast<int64_t>(rank), "an index has ", indices.back(), " numbers for ", rank,
          " axes");
  Shape shape = indices.slice(0, indices.size() - 1);
  shape.append(call.shape(0).slice(static_cast<size_t>(indices.back()), rank));
  call.outputs.emplace_back(call.input(0).dtype(), shape);
}

void evaluateGatherNd(const Call& call) {
  const AxisSplit indices(call.shape(1), 0, call.input(1).rank() - 1);
  const size_t bytes = AxisSplit(call.shape(0), 0, indices.inner).inner * elementSize(call.output().dtype());
  for (size_t i = 0; i < indices.size; ++i) {
    size_t position = 0;
    for (size_t axis = 0; axis < indices.inner; ++axis) {
      const int64_t size = call.shape(0)[axis];
      position =
          position * static_cast<size_t>(size) + checkedPosition(call.input(1).integer(i * indices.inner + axis), size);
    }
    std::memcpy(call.output().data() + i * bytes, call.input(0).data() + position * bytes, bytes);
  }
}

void inferRange(Call& call) {
  for (const Tensor* input : call.inputs) {
    require(input->dtype() == call.input(0).dtype() && elementCount(input->shape()) == 1,
            "a range needs three numbers of one type");
  }
  int64_t count = kUnknown;
  if (std::ranges::all_of(call.inputs, &Tensor::hasData)) {
    const double step = call.input(2).real(0);
    require(step != 0, "a range has the step 0");
    // In the range's own precision: in double, the floats 0.3 and 0.1 would give four steps.
    const auto rounded = [&](double x) { return call.input(0).dtype() == DType::Float32 ? static_cast<float>(x) : x; };
    const double steps = rounded(rounded(call.input(1).real(0) - call.input(0).real(0)) / step);
    count = std::max<int64_t>(saturateToInteger(std::ceil(steps)), 0);
  }
  call.outputs.emplace_back(call.input(0).dtype(), Shape{count});
}

void evaluateRange(const Call& call) {
  const Scalar start = call.input(0).load(0);
  const Scalar step = call.input(2).load(0);
  for (size_t i = 0, count = call.output().count(); i < count; ++i) {
    const uint64_t integer = static_cast<uint64_t>(start.integer) + i * static_cast<uint64_t>(step.integer);
    call.output().store(i, {start.real + static_cast<double>(i) * step.real, static_cast<int64_t>(integer)});
  }
}

}  // namespace

const Operator kShape{
    .signature = "shape(Tensor x) -> Tensor",
    .infer =
        [](Call& call) { call.outputs.emplace_back(DType::Int64, Shape{static_cast<int64_t>(call.input(0).rank())}); },
    .evaluate = evaluateShape,
    .readsOnlyShapes = true,
};

const Operator kGather{
    .signature = "gather(Tensor x, Tensor indices, *, int axis) -> Tensor",
    .infer = inferGather,
    .evaluate = evaluateGather,
};

const Operator kGatherNd{
    .signature = "gather_nd(Tensor x, Tensor indices) -> Tensor",
    .infer = inferGatherNd,
    .evaluate = evaluateGatherNd,
};

const Operator kRange{
    .signature = "range(Tensor start, Tensor limit, Tensor step) -> Tensor",
    .infer = inferRange,
    .evaluate = evaluateRange,
};

ValueId shapeOf(Builder& b, ValueId x) { return b.emit(kShape, {x}); }

ValueId gather(Builder& b, ValueId x, ValueId indices, int64_t axis) { return b.emit(kGather, {x, indices}, {axis}); }

ValueId gatherNd(Builder& b, ValueId x, ValueId indices) { return b.emit(kGatherNd, {x, indices}); }

ValueId range(Builder& b, ValueId start, ValueId limit, ValueId step) { return b.emit(kRange, {start, limit, step}); }

}  // namespace ocellus::ops
