#include "ops/patches.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

using enum Function;

int64_t spanOf(int64_t kernel, int64_t stride, int64_t dilation) {
  require(std::min({kernel, stride, dilation}) >= 1, "a window has the size ", kernel, ", the stride ", stride,
          " and the dilation ", dilation);
  toSize(std::max(stride, dilation));
  return checkedAdd(checkedMultiply(kernel - 1, dilation), 1);
}

/// `dims`, with `count` axes from `axis` on replaced.
Dims spliced(const Dims& dims, size_t axis, size_t count, const Dims& replacement) {
  Dims result = dims.slice(0, axis);
  result.append(replacement);
  result.append(dims.slice(axis + count, dims.size()));
  return result;
}

void inferUnfold(Call& call) {
  const size_t axis = axisOf(call);
  const int64_t size = call.shape(0)[axis];
  const int64_t span = spanOf(call.integer("kernel"), call.integer("stride"), call.integer("dilation"));
  require(size == kUnknown || span <= size, "a window of ", span, " does not fit in a size of ", size);
  const int64_t windows = size == kUnknown ? kUnknown : (size - span) / call.integer("stride") + 1;
  call.outputs.emplace_back(call.input(0).dtype(), spliced(call.shape(0), axis, 1, {windows, call.integer("kernel")}));
}

/// The strides that visit the windows and their elements in a tensor that has these strides.
Dims windowStrides(const Call& call, const Dims& strides) {
  const size_t axis = axisOf(call);
  return spliced(strides, axis, 1, {strides[axis] * call.integer("stride"), strides[axis] * call.integer("dilation")});
}

std::vector<Region> unfoldRegions(const Call& call, const CallStrides& strides) {
  return {{0, call.output().shape(), {0, windowStrides(call, strides.inputs[0])}, {0, strides.output}}};
}

void inferFold(Call& call) {
  requireFloat32(call);
  const size_t axis = axisOf(call);
  const Shape& shape = call.shape(0);
  require(axis + 1 < shape.size() && shape[axis] != 0, "there are no windows to add up in ", call.input(0));
  int64_t size = kUnknown;
  if (isStatic(shape.slice(axis, axis + 2))) {
    const int64_t span = spanOf(shape[axis + 1], call.integer("stride"), call.integer("dilation"));
    size = checkedAdd(checkedMultiply(shape[axis] - 1, call.integer("stride")), span);
  }
  call.outputs.emplace_back(DType::Float32, spliced(shape, axis, 2, {size}));
}

void evaluateFold(const Call& call) {
  float* output = call.output().floats();
  std::fill_n(output, call.output().count(), 0.0F);
  const Dims strides = windowStrides(call, denseStrides(call.output().shape()));
  forEachIndex(call.shape(0),
               [&](const Index& at, size_t ordinal) { output[at.offset(strides)] += call.input(0).floats()[ordinal]; });
}

/// The part of a total amount of padding that a Same rule puts first.
ValueId partBefore(Builder& b, ValueId total, Padding padding) {
  const ValueId amount = applyScalar(b, Maximum, total, 0);
  return applyScalar(b, Divide, applyScalar(b, Add, amount, padding == Padding::SameUpper ? 0 : 1), 2);
}

/// From [batch, (window, element)..., channels] to [batch, windows..., elements..., channels].
Dims windowsFirst(size_t axes) {
  Dims order{0};
  for (const int64_t first : {1, 2}) {
    for (const int64_t i : Dims::range(0, axes)) order.append(first + 2 * i);
  }
  order.append(static_cast<int64_t>(order.size()));
  return order;
}

}  // namespace

const Operator kUnfold{
    .signature = "unfold(Tensor x, *, int axis, int kernel, int stride, int dilation) -> Tensor",
    .infer = inferUnfold,
    .regions = unfoldRegions,
};

const Operator kFold{
    .signature = "fold(Tensor x, *, int axis, int stride, int dilation) -> Tensor",
    .infer = inferFold,
    .evaluate = evaluateFold,
};

ValueId unfold(Builder& b, ValueId x, int64_t axis, int64_t kernel, int64_t stride, int64_t dilation) {
  return b.emit(kUnfold, {x}, {axis, kernel, stride, dilation});
}

ValueId fold(Builder& b, ValueId x, int64_t axis, int64_t stride, int64_t dilation) {
  return b.emit(kFold, {x}, {axis, stride, dilation});
}

ValueId padForWindow(Builder& b, ValueId x, size_t i, int64_t kernel, const Window& window) {
  ValueId before = b.list({window.before[i]});
  ValueId after = b.list({window.after[i]});
  if (window.padding != Padding::Explicit) {
    const ValueId last = applyScalar(b, Subtract, sizeOfAxes(b, x, i + 1, i + 2), 1);
    const ValueId total = apply(b, Subtract,
                                {b.list({spanOf(kernel, window.strides[i], window.dilations[i]) - 1}),
                                 apply(b, FloorModulo, {last, b.list({window.strides[i]})})});
    before = partBefore(b, total, window.padding);
    after = apply(b, Subtract, {applyScalar(b, Maximum, total, 0), before});
  }
  return pad(b, x, {static_cast<int64_t>(i) + 1}, before, after, PadMode::Constant, kNone);
}

ValueId foldWindow(Builder& b, ValueId x, size_t i, const Window& window, ValueId size, int64_t extra) {
  require(extra >= 0, "the output padding is negative");
  const auto axis = static_cast<int64_t>(i) + 1;
  const ValueId folded = fold(b, x, axis, window.strides[i], window.dilations[i]);
  ValueId before = b.list({window.before[i]});
  ValueId after = b.list({extra - window.after[i]});
  if (size == kNone && window.padding != Padding::Explicit) {
    size = apply(b, Multiply, {sizeOfAxes(b, x, i + 1, i + 2), b.list({window.strides[i]})});
  }
  if (size != kNone) {
    const ValueId excess = apply(b, Subtract, {sizeOfAxes(b, folded, i + 1, i + 2), cast(b, size, DType::Int64)});
    if (window.padding != Padding::Explicit) {
      before = partBefore(b, apply(b, Add, {excess, b.list({extra})}), window.padding);
    }
    after = apply(b, Subtract, {before, excess});
  }
  return pad(b, folded, {axis}, apply(b, Negate, {before}), after, PadMode::Constant, kNone);
}

ValueId imageToColumns(Builder& b, ValueId x, const Dims& kernel, const Window& window) {
  window.check(kernel.size());
  requireRank(b.tensor(x), kernel.size() + 2, "the image");
  for (size_t i = kernel.size(); i-- > 0;) {
    x = unfold(b, padForWindow(b, x, i, kernel[i], window), static_cast<int64_t>(i) + 1, kernel[i], window.strides[i],
               window.dilations[i]);
  }
  return transpose(b, x, windowsFirst(kernel.size()));
}

ValueId columnsToImage(Builder& b, ValueId columns, ValueId sizes, const Window& window) {
  const size_t axes = window.strides.size();
  window.check(axes);
  requireRank(b.tensor(columns), 2 * axes + 2, "the columns");
  ValueId x = transpose(b, columns, inverse(windowsFirst(axes)));
  for (size_t i = 0; i < axes; ++i) x = foldWindow(b, x, i, window, element(b, sizes, static_cast<int64_t>(i)), 0);
  return x;
}

ValueId foldPlanarColumns(Builder& b, ValueId x, ValueId sizes, const Dims& kernel, const Window& window) {
  requireRank(b.tensor(x), 3, "the input");
  integerList(b.tensor(sizes), kernel.size(), "the image shape");
  window.check(kernel.size());
  Dims beyond;
  for (size_t i = 0; i < kernel.size(); ++i) {
    require(kernel[i] >= 1, "the block shape ", kernel, " is not valid");
    beyond.append(window.before[i] + window.after[i] - checkedMultiply(kernel[i] - 1, window.dilations[i]) - 1);
  }
  const ValueId steps =
      apply(b, Function::FloorDivide, {apply(b, Function::Add, {sizes, b.list(beyond)}), b.list(window.strides)});
  const ValueId windows = applyScalar(b, Function::Maximum, applyScalar(b, Function::Add, steps, 1), 0);
  const ValueId apart = reshape(b, x, concat(b, {b.list({0, -1, elementCount(kernel)}), sizeOfAxes(b, x, 2, 3)}, 0),
                                ZeroSize::CopiesInput);
  const ValueId columns =
      reshape(b, transpose(b, apart, {0, 3, 2, 1}),
              concat(b, {sizeOfAxes(b, x, 0, 1), windows, b.list(kernel), sizeOfAxes(b, apart, 1, 2)}, 0));
  return toChannelsFirst(b, columnsToImage(b, columns, sizes, window));
}

}  // namespace ocellus::ops
