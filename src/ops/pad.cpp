#include "ops/pad.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"

namespace ocellus::ops {
namespace {

constexpr size_t kValueInput = 3;
/// Padding that is many times as wide as the tensor needs a region for each repeat.
constexpr size_t kMaxRegions = 1 << 16;

void infer(Call& call) {
  const Tensor& value = call.input(kValueInput);
  require(value.dtype() == call.input(0).dtype() && elementCount(value.shape()) == 1, "cannot pad ", call.input(0),
          " with ", value);
  const auto mode = call.choice<PadMode>("mode");
  const std::optional<PadAmounts> amounts = padAmounts(call);
  Shape shape = call.shape(0);
  for (const int64_t axis : axesOf(call)) {
    const int64_t size = shape[axis];
    if (!amounts || size == kUnknown) {
      shape[axis] = kUnknown;
      continue;
    }
    const auto [least, most] = std::minmax({amounts->before[axis], amounts->after[axis]});
    shape[axis] = checkedAdd(checkedAdd(size, least), most);
    require(shape[axis] >= 0 && least >= -size, "the padding removes more than the whole axis");
    require(mode == PadMode::Constant || most <= 0 || size + std::min<int64_t>(least, 0) > 0,
            "an empty axis has nothing to pad with");
  }
  call.outputs.emplace_back(call.input(0).dtype(), shape);
}

/// The elements that are kept, then two slabs of the value for each axis.
std::vector<Region> constantRegions(const Call& call, const CallStrides& strides, const PadAmounts& amounts) {
  const Shape& shape = call.output().shape();
  Region rest{kValueInput, shape, {0, Dims::filled(shape.size(), 0)}, {0, strides.output}};
  StridedView kept{0, strides.inputs[0]};
  std::vector<Region> regions(1);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t before = std::clamp<int64_t>(amounts.before[axis], 0, shape[axis]);
    const int64_t after = std::clamp<int64_t>(amounts.after[axis], 0, shape[axis] - before);
    for (const auto& [start, size] : {std::pair{int64_t{0}, before}, std::pair{shape[axis] - after, after}}) {
      if (size == 0) continue;
      Region& slab = regions.emplace_back(rest);
      slab.extent[axis] = size;
      slab.target.offset += start * strides.output[axis];
    }
    rest.extent[axis] -= before + after;
    rest.target.offset += before * strides.output[axis];
    kept.offset += std::max<int64_t>(-amounts.before[axis], 0) * kept.strides[axis];
  }
  regions[0] = {0, rest.extent, kept, rest.target};
  return regions;
}

/// Elements that follow each other in the output, and lie a step apart in the input.
struct Run {
  int64_t start;
  int64_t step;
  int64_t length;
};

/// The longest run that begins at `position` of an axis of `size`, continued both ways without end.
Run runAt(int64_t position, int64_t size, PadMode mode) {
  if (position >= 0 && position < size) return {position, 1, size - position};
  if (mode == PadMode::Edge || size == 1) return position < 0 ? Run{0, 0, -position} : Run{size - 1, 0, INT64_MAX};
  const int64_t skip = mode == PadMode::Reflect ? 1 : 0;
  const int64_t period = mode == PadMode::Wrap ? size : 2 * (size - skip);
  const int64_t phase = (position % period + period) % period;
  if (phase < size) return {phase, 1, std::min(size - phase, position < 0 ? -position : size)};
  return {period - phase - 1 + skip, -1, period - phase};
}

/// Each axis splits every region so far into its runs.
std::vector<Region> repeatedRegions(const Call& call, const CallStrides& strides, const PadAmounts& amounts) {
  const auto mode = call.choice<PadMode>("mode");
  const Shape& shape = call.output().shape();
  if (shape.contains(0)) return {};
  std::vector<Region> regions{{0, shape, {0, strides.inputs[0]}, {0, strides.output}}};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t cut = std::max<int64_t>(-amounts.before[axis], 0);
    const int64_t kept = call.shape(0)[axis] - cut + std::min<int64_t>(amounts.after[axis], 0);
    std::vector<Region> parts;
    for (int64_t position = 0; position < shape[axis];) {
      const Run run = runAt(position - std::max<int64_t>(amounts.before[axis], 0), kept, mode);
      const int64_t length = std::min(run.length, shape[axis] - position);
      for (Region part : regions) {
        part.extent[axis] = length;
        part.source.offset += (cut + run.start) * part.source.strides[axis];
        part.source.strides[axis] *= run.step;
        part.target.offset += position * strides.output[axis];
        parts.push_back(part);
      }
      if (parts.size() > kMaxRegions) fail(ErrorCode::LimitExceeded, "the padding repeats the tensor too often");
      position += length;
    }
    regions = std::move(parts);
  }
  return regions;
}

std::vector<Region> regions(const Call& call, const CallStrides& strides) {
  const PadAmounts amounts = padAmounts(call).value_or(PadAmounts());
  return call.choice<PadMode>("mode") == PadMode::Constant ? constantRegions(call, strides, amounts)
                                                           : repeatedRegions(call, strides, amounts);
}

}  // namespace

const Operator kPad{
    .signature = "pad(Tensor x, Tensor before, Tensor after, Tensor value, *, int[] axes, PadMode mode) -> Tensor",
    .infer = infer,
    .regions = regions,
    .permutable = true,
    .sizing = {"before", "after"},
};

ValueId pad(Builder& b, ValueId x, const Dims& axes, ValueId before, ValueId after, PadMode mode, ValueId value) {
  return b.emit(kPad, {x, before, after, value == kNone ? b.scalar(0, b.dtype(x)) : value}, {axes, attribute(mode)});
}

std::optional<PadAmounts> padAmounts(const Call& call) {
  const Dims axes = axesOf(call);
  const auto before = integerList(call.input(1), axes.size(), "the padding");
  const auto after = integerList(call.input(2), axes.size(), "the padding");
  if (!before || !after) return std::nullopt;
  const Dims zeros = Dims::filled(call.input(0).rank(), 0);
  PadAmounts amounts{zeros, zeros};
  for (size_t i = 0; i < axes.size(); ++i) {
    amounts.before[axes[i]] = (*before)[i];
    amounts.after[axes[i]] = (*after)[i];
  }
  return amounts;
}

}  // namespace ocellus::ops
