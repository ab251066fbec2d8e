#include "ops/pad.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"

namespace ocellus::ops {
namespace {

constexpr size_t kValueInput = 3;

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
    if (mode == PadMode::Constant || (least == 0 && most == 0)) continue;
    if (least < 0) unsupported("negative padding that is not constant");
    if (size == 0 || (mode != PadMode::Edge && most > (mode == PadMode::Reflect ? size - 1 : size))) {
      unsupported("mirrored padding that is wider than the tensor");
    }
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

/// Each axis splits every region so far into the part before, the middle and the part after.
std::vector<Region> mirroredRegions(const Call& call, const CallStrides& strides, const PadAmounts& amounts) {
  const auto mode = call.choice<PadMode>("mode");
  const int64_t skip = mode == PadMode::Reflect ? 1 : 0;
  const int64_t step = mode == PadMode::Edge ? 0 : -1;
  std::vector<Region> regions{{0, call.shape(0), {0, strides.inputs[0]}, {0, strides.output}}};
  for (size_t axis = 0; axis < call.input(0).rank(); ++axis) {
    const int64_t size = call.shape(0)[axis];
    const int64_t before = amounts.before[axis];
    for (size_t i = 0, count = regions.size(); i < count; ++i) {
      const auto addBorder = [&](int64_t width, int64_t sourceStart, int64_t targetStart) {
        if (width == 0) return;
        Region border = regions[i];
        border.extent[axis] = width;
        border.source.offset += sourceStart * border.source.strides[axis];
        border.source.strides[axis] *= step;
        border.target.offset += targetStart * strides.output[axis];
        regions.push_back(border);
      };
      addBorder(before, mode == PadMode::Edge ? 0 : before - 1 + skip, 0);
      addBorder(amounts.after[axis], size - 1 - skip, before + size);
      regions[i].target.offset += before * strides.output[axis];
    }
  }
  return regions;
}

std::vector<Region> regions(const Call& call, const CallStrides& strides) {
  const PadAmounts amounts = padAmounts(call).value_or(PadAmounts());
  return call.choice<PadMode>("mode") == PadMode::Constant ? constantRegions(call, strides, amounts)
                                                           : mirroredRegions(call, strides, amounts);
}

}  // namespace

const Operator kPad{
    .signature = "pad(Tensor x, Tensor before, Tensor after, Tensor value, *, int[] axes, PadMode mode) -> Tensor",
    .infer = infer,
    .regions = regions,
    .permutable = true,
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
