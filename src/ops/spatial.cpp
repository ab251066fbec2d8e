#include "ops/spatial.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/patches.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

size_t checkedAxes(const Builder& b, ValueId x, const Window& window) {
  require(b.rank(x) >= 3, "the input is ", b.tensor(x), ", which has no spatial axis");
  if (b.rank(x) > 5) unsupported("more than three spatial axes");
  window.check(b.rank(x) - 2);
  return b.rank(x) - 2;
}

/// The numbers for the last two axes. One axis is the width of an image of height 1.
Dims ofPlane(const Dims& numbers, int64_t neutral) {
  return numbers.size() == 1 ? Dims{neutral, numbers[0]} : numbers.slice(numbers.size() - 2, numbers.size());
}

/// The window along the first `axes` axes only, or along the last two of those.
Window ofPlane(const Window& window, size_t axes) {
  const auto of = [&](const Dims& numbers, int64_t neutral) { return ofPlane(numbers.slice(0, axes), neutral); };
  return {of(window.strides, 1), of(window.dilations, 1), window.padding, of(window.before, 0), of(window.after, 0)};
}

PoolOptions ofPlane(const PoolOptions& options, size_t axes) {
  return {options.kind, ofPlane(options.kernel.slice(0, axes), 1), ofPlane(options.window, axes), options.rounding,
          options.shrink};
}

ValueId sizesOf(Builder& b, ValueId x, size_t first, size_t last) {
  if (isStatic(b.shape(x).slice(first, last))) return b.list(b.shape(x).slice(first, last));
  return sliceAxis(b, shapeOf(b, x), 0, static_cast<int64_t>(first), static_cast<int64_t>(last));
}

/// A volume as a batch of planes.
ValueId toImage(Builder& b, ValueId x) {
  if (b.rank(x) == 3) return unsqueeze(b, x, {1});
  return b.rank(x) == 4 ? x : reshape(b, x, concat(b, {sizeOfAxes(b, x, 0, 2), sizesOf(b, x, 2, 5)}, 0));
}

/// `image` was computed from `toImage(source)`.
ValueId fromImage(Builder& b, ValueId image, ValueId source) {
  if (b.rank(source) == 3) return squeeze(b, image, {1});
  if (b.rank(source) == 4) return image;
  return reshape(b, image, concat(b, {sizesOf(b, source, 0, 2), sizesOf(b, image, 1, 4)}, 0));
}

/// A volume as an image of height 1, in which each plane is one pixel.
ValueId toLine(Builder& b, ValueId volume) {
  return unsqueeze(b, reshape(b, volume, concat(b, {sizesOf(b, volume, 0, 2), sizeOfAxes(b, volume, 2, 5)}, 0)), {1});
}

ValueId fromLine(Builder& b, ValueId line, ValueId volume) {
  return reshape(b, line, concat(b, {sizesOf(b, line, 0, 1), sizesOf(b, line, 2, 3), sizesOf(b, volume, 2, 5)}, 0));
}

/// The weights of the planes of a 3-D kernel.
Values planesOf(Builder& b, ValueId weight) {
  const int64_t depth = b.known(sizeOfAxes(b, weight, 1, 2), "the size of a kernel").integer(0);
  require(depth >= 1, "the weight ", b.tensor(weight), " is empty");
  // Each plane is a node, and a weight that is an input puts no bound on their number.
  if (depth > 1024) fail(ErrorCode::LimitExceeded, "a kernel depth of ", depth, " is over the limit of 1024");
  return unstack(b, weight, 1, static_cast<size_t>(depth));
}

ValueId asExactFloats(Builder& b, ValueId x, PoolKind kind) {
  const bool narrow = isInteger(b.dtype(x)) && elementSize(b.dtype(x)) <= 2;
  return kind == PoolKind::Max && narrow ? cast(b, x, DType::Float32) : x;
}

size_t checkedAxes(const Builder& b, ValueId x, const PoolOptions& options) {
  const size_t axes = checkedAxes(b, x, options.window);
  require(options.kernel.size() == axes, "the kernel size ", options.kernel, " does not suit ", b.tensor(x));
  return axes;
}

}  // namespace

ValueId spatialConv(Builder& b, ValueId x, ValueId weight, ValueId bias, const Window& window, int64_t groups) {
  const size_t axes = checkedAxes(b, x, window);
  requireRank(b.tensor(weight), axes + 2, "the weight");
  const Window plane = ofPlane(window, axes);
  if (axes < 3) return fromImage(b, conv(b, toImage(b, x), toImage(b, weight), bias, plane, groups), x);

  // One convolution for each plane of the kernel. Each addition becomes the next one's epilogue.
  const Values weights = planesOf(b, weight);
  const ValueId padded = padForWindow(b, x, 0, std::ssize(weights), window);
  const int64_t reach = (std::ssize(weights) - 1) * window.dilations[0];
  require(b.shape(padded)[1] == kUnknown || reach < b.shape(padded)[1], "a window of ", reach + 1,
          " does not fit in a size of ", b.shape(x)[1]);
  ValueId sum = kNone;
  ValueId planes = kNone;
  int64_t start = 0;
  for (const ValueId tap : weights) {
    planes = slice(b, padded, {1}, b.list({start}), b.list({start == reach ? INT64_MAX : start - reach}),
                   b.list({window.strides[0]}));
    const ValueId term = conv(b, toImage(b, planes), tap, sum == kNone ? bias : kNone, plane, groups);
    sum = sum == kNone ? term : apply(b, Function::Add, {sum, term});
    start += window.dilations[0];
  }
  return fromImage(b, sum, planes);
}

ValueId spatialConvTranspose(Builder& b, ValueId x, ValueId weight, ValueId bias, const Window& window, int64_t groups,
                             ValueId size, Dims extra) {
  const size_t axes = checkedAxes(b, x, window);
  requireRank(b.tensor(weight), axes + 2, "the weight");
  if (extra.empty()) extra = Dims::filled(axes, 0);
  require(extra.size() == axes, "the output padding ", extra, " does not suit ", b.tensor(x));
  ValueId planeSize = size;
  if (size != kNone) {
    integerList(b.tensor(size), axes, "the output size");
    if (axes == 1) planeSize = concat(b, {b.list({1}), cast(b, size, DType::Int64)}, 0);
    if (axes == 3) planeSize = sliceAxis(b, size, 0, 1, 3);
  }
  const ValueId image = toImage(b, x);
  const auto spread = [&](ValueId planeWeight, ValueId added) {
    return fromImage(
        b, convTranspose(b, image, planeWeight, added, ofPlane(window, axes), groups, planeSize, ofPlane(extra, 0)), x);
  };
  if (axes < 3) return spread(toImage(b, weight), bias);

  Values terms = planesOf(b, weight);
  for (ValueId& term : terms) term = spread(term, kNone);
  const ValueId y = foldWindow(b, stack(b, terms, 2), 0, window, size == kNone ? kNone : element(b, size, 0), extra[0]);
  return bias == kNone ? y : apply(b, Function::Add, {y, bias});
}

// Pools are separable: a volume is pooled plane by plane, and then along its depth.
ValueId spatialPool(Builder& b, ValueId x, const PoolOptions& options) {
  const size_t axes = checkedAxes(b, x, options);
  ValueId y = fromImage(b, pool(b, toImage(b, asExactFloats(b, x, options.kind)), ofPlane(options, axes)), x);
  if (axes == 3) y = fromLine(b, pool(b, toLine(b, y), ofPlane(options, 1)), y);
  return cast(b, y, b.dtype(x));
}

ValueId spatialLabelOfMax(Builder& b, ValueId x, ValueId labels, const PoolOptions& options) {
  const size_t axes = checkedAxes(b, x, options);
  const ValueId image = toImage(b, asExactFloats(b, x, PoolKind::Max));
  labels = expand(b, unsqueeze(b, labels, {0, -1}), concat(b, {sizesOf(b, x, 0, axes + 1), b.list({1})}, 0));
  labels = fromImage(b, labelOfMax(b, image, toImage(b, labels), ofPlane(options, axes)), x);
  if (axes < 3) return labels;
  const ValueId maxima = fromImage(b, pool(b, image, ofPlane(options, axes)), x);
  return fromLine(b, labelOfMax(b, toLine(b, maxima), toLine(b, labels), ofPlane(options, 1)), labels);
}

ValueId pixelPositions(Builder& b, ValueId x, bool columnMajor) {
  const size_t axes = b.rank(x) - 2;
  Dims order;
  for (size_t i = 0; i < axes; ++i) order.append(static_cast<int64_t>(columnMajor ? axes - 1 - i : i));
  const ValueId positions =
      range(b, b.scalar(0, DType::Int64), sizeOfAxes(b, x, 1, axes + 1), b.scalar(1, DType::Int64));
  return transpose(b, reshape(b, positions, gather(b, sizesOf(b, x, 1, axes + 1), b.list(order), 0)), order);
}

ValueId unpool(Builder& b, ValueId x, ValueId positions, ValueId shape) {
  requireShape(b.tensor(positions), b.shape(x), "the indices");
  const ValueId zeros = reshapeTo(b, expand(b, b.scalar(0, b.dtype(x)), shape), {-1});
  return reshape(b, scatter(b, zeros, reshapeTo(b, positions, {-1}), reshapeTo(b, x, {-1}), 0), shape);
}

ValueId lpPool(Builder& b, ValueId x, double p, const std::optional<PoolOptions>& options) {
  require(p > 0, "the exponent of a norm is not positive");
  require(b.rank(x) >= 3, "the input is ", b.tensor(x), ", which has no spatial axis");
  ValueId y = p == 2 ? square(b, x) : apply(b, Function::Abs, {x});
  if (p != 1 && p != 2) y = applyScalar(b, Function::Power, y, p);
  y = options ? spatialPool(b, y, *options) : reduce(b, y, Reduction::Sum, Dims::range(1, b.rank(x) - 1), true);
  if (p == 1) return y;
  return p == 2 ? apply(b, Function::Sqrt, {y}) : applyScalar(b, Function::Power, y, 1 / p);
}

}  // namespace ocellus::ops
