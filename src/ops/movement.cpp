#include "ops/movement.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"

namespace ocellus::ops {
namespace {

void inferTranspose(Call& call) {
  const Dims& order = call.dims("order");
  require(order.size() == call.input(0).rank() && normalizeAxes(order, order.size()) == order, order,
          " is not an order of the axes of ", call.shape(0));
  call.outputs.emplace_back(call.input(0).dtype(), call.shape(0).permuted(order));
}

std::vector<Region> transposeRegions(const Call& call, const CallStrides& strides) {
  return {{0, call.output().shape(), {0, strides.inputs[0].permuted(call.dims("order"))}, {0, strides.output}}};
}

struct SliceRange {
  int64_t start;
  int64_t step;
  int64_t count;
};

SliceRange resolveRange(int64_t size, int64_t start, int64_t end, int64_t step) {
  require(step != 0, "a slice has the step 0");
  if (size == kUnknown || size == 0) return {0, 1, size};
  step = std::clamp(step, -size, size);
  if (start < 0) start += size;
  if (end < 0) end += size;
  start = std::clamp<int64_t>(start, step > 0 ? 0 : -1, step > 0 ? size : size - 1);
  end = std::clamp<int64_t>(end, step > 0 ? 0 : -1, step > 0 ? size : size - 1);
  const int64_t span = step > 0 ? end - start : start - end;
  return {start, step, ceilDivide(std::max<int64_t>(span, 0), std::abs(step))};
}

/// Per axis of x.
std::vector<SliceRange> sliceRanges(const Call& call) {
  const Dims axes = axesOf(call);
  const auto starts = integerList(call.input(1), axes.size(), "the starts");
  const auto ends = integerList(call.input(2), axes.size(), "the ends");
  const auto steps =
      call.inputs[3] ? integerList(call.input(3), axes.size(), "the steps") : Dims::filled(axes.size(), 1);
  std::vector<SliceRange> ranges;
  for (const int64_t size : call.shape(0)) ranges.push_back({0, 1, size});
  for (size_t i = 0; i < axes.size(); ++i) {
    SliceRange& range = ranges[axes[i]];
    range = starts && ends && steps ? resolveRange(range.count, (*starts)[i], (*ends)[i], (*steps)[i])
                                    : SliceRange{0, 1, kUnknown};
  }
  return ranges;
}

void inferSlice(Call& call) {
  Shape shape;
  for (const SliceRange& range : sliceRanges(call)) shape.append(range.count);
  call.outputs.emplace_back(call.input(0).dtype(), shape);
}

std::vector<Region> sliceRegions(const Call& call, const CallStrides& strides) {
  StridedView source{0, strides.inputs[0]};
  size_t axis = 0;
  for (const SliceRange& range : sliceRanges(call)) {
    source.offset += range.start * source.strides[axis];
    source.strides[axis++] *= range.step;
  }
  return {{0, call.output().shape(), source, {0, strides.output}}};
}

void inferConcat(Call& call) {
  require(!call.inputs.empty(), "nothing to concatenate");
  const size_t axis = axisOf(call);
  Shape shape = call.shape(0);
  shape[axis] = 0;
  for (const Tensor* part : call.inputs) {
    require(part->dtype() == call.input(0).dtype() && part->rank() == shape.size(), "cannot concatenate ",
            call.input(0), " and ", *part);
    for (size_t i = 0; i < shape.size(); ++i) {
      const int64_t size = part->shape()[i];
      if (i != axis) {
        shape[i] = agreedSize(shape[i], size, "the sizes of the parts to concatenate");
      } else {
        shape[i] = shape[i] == kUnknown || size == kUnknown ? kUnknown : checkedAdd(shape[i], size);
      }
    }
  }
  call.outputs.emplace_back(call.input(0).dtype(), shape);
}

std::vector<Region> concatRegions(const Call& call, const CallStrides& strides) {
  const size_t axis = axisOf(call);
  std::vector<Region> regions;
  int64_t position = 0;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    regions.push_back({i, call.shape(i), {0, strides.inputs[i]}, {position * strides.output[axis], strides.output}});
    position += call.shape(i)[axis];
  }
  return regions;
}

void inferExpand(Call& call) {
  const size_t rank = listLength(call.input(1), "a shape");
  const std::optional<Dims> wanted = integerList(call.input(1), rank, "the shape");
  for (const int64_t size : wanted.value_or(Dims())) require(size >= 0, "cannot expand to a negative size");
  call.outputs.emplace_back(call.input(0).dtype(),
                            broadcastShapes(call.shape(0), wanted.value_or(Shape::filled(rank, kUnknown))));
}

std::vector<Region> expandRegions(const Call& call, const CallStrides& strides) {
  const Shape& shape = call.output().shape();
  return {{0, shape, {0, broadcastStrides(call.shape(0), strides.inputs[0], shape.size())}, {0, strides.output}}};
}

void inferTile(Call& call) {
  Shape shape = call.shape(0);
  const std::optional<Dims> repeats = integerList(call.input(1), shape.size(), "the repeats");
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    require(!repeats || (*repeats)[axis] >= 0, "a repeat count is negative");
    shape[axis] = repeats && shape[axis] != kUnknown ? checkedMultiply(shape[axis], (*repeats)[axis]) : kUnknown;
  }
  call.outputs.emplace_back(call.input(0).dtype(), shape);
}

std::vector<Region> tileRegions(const Call& call, const CallStrides& strides) {
  Region region;
  const auto addAxis = [&](int64_t size, int64_t sourceStride, int64_t targetStride) {
    if (size == 1) return;
    if (region.extent.size() == kMaxRank) unsupported("repeats along this many axes");
    region.extent.append(size);
    region.source.strides.append(sourceStride);
    region.target.strides.append(targetStride);
  };
  for (size_t axis = 0; axis < call.input(0).rank(); ++axis) {
    const int64_t size = call.shape(0)[axis];
    addAxis(call.input(1).integer(axis), 0, size * strides.output[axis]);
    addAxis(size, strides.inputs[0][axis], strides.output[axis]);
  }
  return {region};
}

}  // namespace

const Operator kTranspose{
    .signature = "transpose(Tensor(a) x, *, int[] order) -> Tensor(a)",
    .infer = inferTranspose,
    .regions = transposeRegions,
};

const Operator kSlice{
    .signature = "slice(Tensor(a) x, Tensor starts, Tensor ends, Tensor? steps, *, int[] axes) -> Tensor(a)",
    .infer = inferSlice,
    .regions = sliceRegions,
    .permutable = true,
    .sizing = {"starts", "ends", "steps"},
};

const Operator kConcat{
    .signature = "concat(Tensor[] parts, *, int axis) -> Tensor",
    .infer = inferConcat,
    .regions = concatRegions,
    .permutable = true,
};

const Operator kExpand{
    .signature = "expand(Tensor(a) x, Tensor shape) -> Tensor(a)",
    .infer = inferExpand,
    .regions = expandRegions,
    .sizing = {"shape"},
};

const Operator kTile{
    .signature = "tile(Tensor x, Tensor repeats) -> Tensor",
    .infer = inferTile,
    .regions = tileRegions,
    .sizing = {"repeats"},
};

ValueId transpose(Builder& b, ValueId x, const Dims& order) {
  return order == Dims::range(0, b.rank(x)) ? x : b.emit(kTranspose, {x}, {order});
}

ValueId slice(Builder& b, ValueId x, const Dims& axes, ValueId starts, ValueId ends, ValueId steps) {
  return b.emit(kSlice, {x, starts, ends, steps}, {axes});
}

ValueId sliceAxis(Builder& b, ValueId x, int64_t axis, int64_t start, int64_t end) {
  return slice(b, x, {axis}, b.list({start}), b.list({end}));
}

ValueId concat(Builder& b, Values parts, int64_t axis) { return b.emit(kConcat, std::move(parts), {axis}); }

ValueId concat(Builder& b, std::initializer_list<ValueId> parts, int64_t axis) {
  return b.emit(kConcat, parts, {axis});
}

ValueId expand(Builder& b, ValueId x, ValueId shape) { return b.emit(kExpand, {x, shape}); }

ValueId tile(Builder& b, ValueId x, ValueId repeats) { return b.emit(kTile, {x, repeats}); }

}  // namespace ocellus::ops
