#include "ops/indexing.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/addressing.h"
#include "ops/elementwise.h"

namespace ocellus::ops {
namespace {

void evaluateShape(const Call& call) {
  for (size_t axis = 0; axis < call.input(0).rank(); ++axis) {
    call.output().store(axis, {.integer = call.shape(0)[axis]});
  }
}

/// Visits each slice with its offsets in the packed tensor and in x.
void forEachSlice(const SliceWalk& walk, const Tensor& indices, FunctionRef<void(size_t packed, size_t offset)> visit) {
  if (walk.sliceLength == 0) return;
  for (size_t i = 0, count = static_cast<size_t>(elementCount(walk.extent)); i < count; ++i) {
    visit(i * walk.sliceLength, static_cast<size_t>(offsetOfSlice(walk, indices, i)));
  }
}

void evaluateGather(const Call& call) {
  const size_t size = elementSize(call.output().dtype());
  const SliceWalk walk = walkOf(call);
  forEachSlice(walk, call.input(1), [&](size_t packed, size_t offset) {
    std::memcpy(call.output().data() + packed * size, call.input(0).data() + offset * size, walk.sliceLength * size);
  });
}

void inferScatter(Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& updates = call.input(2);
  const Shape needed = packedShape(call);
  require(updates.dtype() == x.dtype() && updates.rank() == needed.size(), "the updates must be ",
          Tensor(x.dtype(), needed), ", but are ", updates);
  for (size_t axis = 0; axis < needed.size(); ++axis) {
    agreedSize(needed[axis], updates.shape()[axis], "the sizes of the updates and of what the indices address");
  }
  call.outputs.emplace_back(x.dtype(), x.shape());
}

void evaluateScatter(const Call& call) {
  const Tensor& output = call.output();
  const Tensor& updates = call.input(2);
  const size_t size = elementSize(output.dtype());
  const std::optional<Function> function = functionOf(call.choice<Update>("update"));
  const SliceWalk walk = walkOf(call);
  std::memcpy(output.data(), call.input(0).data(), output.byteSize());
  forEachSlice(walk, call.input(1), [&](size_t packed, size_t offset) {
    if (!function) std::memcpy(output.data() + offset * size, updates.data() + packed * size, walk.sliceLength * size);
    for (size_t i = 0; function && i < walk.sliceLength; ++i) {
      output.store(offset + i, evaluate(*function, output.dtype(), output.load(offset + i), updates.load(packed + i)));
    }
  });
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
    double span = rounded(call.input(1).real(0) - call.input(0).real(0));
    int64_t exact = 0;
    if (call.input(0).dtype() == DType::Int64 &&
        !__builtin_sub_overflow(call.input(1).integer(0), call.input(0).integer(0), &exact)) {
      span = static_cast<double>(exact);
    }
    const double steps = rounded(span / step);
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
    .signature = "gather(Tensor x, Tensor indices, *, Indexing indexing, int axis, int batch) -> Tensor",
    .infer = [](Call& call) { call.outputs.emplace_back(call.input(0).dtype(), packedShape(call)); },
    .evaluate = evaluateGather,
};

const Operator kScatter{
    .signature =
        "scatter(Tensor x, Tensor indices, Tensor updates, *, Indexing indexing, int axis, int batch, Update update) "
        "-> Tensor",
    .infer = inferScatter,
    .evaluate = evaluateScatter,
};

const Operator kRange{
    .signature = "range(Tensor start, Tensor limit, Tensor step) -> Tensor",
    .infer = inferRange,
    .evaluate = evaluateRange,
    .sizing = {"start", "limit", "step"},
};

ValueId shapeOf(Builder& b, ValueId x) { return b.emit(kShape, {x}); }

ValueId gather(Builder& b, ValueId x, ValueId indices, int64_t axis, int64_t batchAxes) {
  return b.emit(kGather, {x, indices}, {attribute(Indexing::Slices), axis, batchAxes});
}

ValueId gatherElements(Builder& b, ValueId x, ValueId indices, int64_t axis) {
  return b.emit(kGather, {x, indices}, {attribute(Indexing::Elements), axis, attribute(0)});
}

ValueId gatherNd(Builder& b, ValueId x, ValueId indices, int64_t batchAxes) {
  return b.emit(kGather, {x, indices}, {attribute(Indexing::Points), attribute(0), batchAxes});
}

ValueId scatter(Builder& b, ValueId x, ValueId indices, ValueId updates, int64_t axis, Update update,
                int64_t batchAxes) {
  return b.emit(kScatter, {x, indices, updates}, {attribute(Indexing::Slices), axis, batchAxes, attribute(update)});
}

ValueId scatterElements(Builder& b, ValueId x, ValueId indices, ValueId updates, int64_t axis, Update update) {
  return b.emit(kScatter, {x, indices, updates},
                {attribute(Indexing::Elements), axis, attribute(0), attribute(update)});
}

ValueId scatterNd(Builder& b, ValueId x, ValueId indices, ValueId updates, Update update) {
  return b.emit(kScatter, {x, indices, updates},
                {attribute(Indexing::Points), attribute(0), attribute(0), attribute(update)});
}

ValueId updateSlice(Builder& b, ValueId x, ValueId updates, ValueId starts) {
  const ValueId room = apply(b, Function::Subtract, {shapeOf(b, x), shapeOf(b, updates)});
  starts = apply(b, Function::Clamp, {cast(b, starts, DType::Int64), b.scalar(0, DType::Int64), room});
  return b.emit(kScatter, {x, starts, updates},
                {attribute(Indexing::Window), attribute(0), attribute(0), attribute(Update::Replace)});
}

ValueId range(Builder& b, ValueId start, ValueId limit, ValueId step) { return b.emit(kRange, {start, limit, step}); }

std::optional<Function> functionOf(Update update) {
  static constexpr std::optional<Function> kFunctions[] = {
      {}, Function::Add, Function::Multiply, Function::Maximum, Function::Minimum};
  return kFunctions[static_cast<size_t>(update)];
}

bool isPlainGather(const Call& call) {
  return call.op == &kGather && call.choice<Indexing>("indexing") == Indexing::Slices && call.integer("batch") == 0;
}

}  // namespace ocellus::ops
