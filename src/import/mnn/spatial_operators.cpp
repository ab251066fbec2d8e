// Pools, resizes and samplers.
#include <cmath>

#include "import/mnn/operator.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/grid_sample.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/resize.h"
#include "ops/shape_composites.h"
#include "ops/spatial.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using Type = wire::OpType;

ValueId globalPool(Op& op, wire::PoolKind kind) {
  const size_t rank = op.b.rank(op.input(0));
  const Dims axes = op.layoutOf(0) == Layout::NHWC && rank > 0 ? Dims::range(1, rank - 1) : Dims::range(2, rank);
  return reduce(op.b, op.input(0), kind == wire::PoolKind::Max ? Reduction::Max : Reduction::Mean, axes, true);
}

/// MNN's max pool repeats the edge. That differs from ignoring the padding only for a window that
/// lies wholly outside the input, so only a pool that can have one pays for the copy.
ValueId maxPool(Builder& b, ValueId image, PoolOptions options) {
  Window& window = options.window;
  Dims reach = window.after;
  bool mayLeaveInput = false;
  for (size_t i = 0; i < 2; ++i) {
    if (options.rounding == Rounding::Ceil) reach[i] += window.strides[i] - 1;
    mayLeaveInput = mayLeaveInput || std::max(window.before[i], reach[i]) >= options.kernel[i];
  }
  if (!mayLeaveInput) return pool(b, image, options);
  const ValueId padded = pad(b, image, {1, 2}, b.list(window.before), b.list(reach), PadMode::Edge, kNone);
  window.before = window.after = {0, 0};
  options.rounding = Rounding::Floor;
  return pool(b, padded, options);
}

ValueId pooling(Op& op) {
  const wire::Pool& stored = orDefaults(op.wire.parameters_as_Pool());
  if (stored.global()) return globalPool(op, stored.kind());
  const bool isExplicit = stored.padding() == wire::PadRule::Explicit;
  const bool countsPadding = stored.average_over() == wire::AverageOver::Default
                                 ? isExplicit && stored.pads() == nullptr
                                 : stored.average_over() == wire::AverageOver::WithPadding;
  const PoolKind average = countsPadding ? PoolKind::AverageWithPadding : PoolKind::Average;
  PoolOptions options{stored.kind() == wire::PoolKind::Max ? PoolKind::Max : average,
                      {stored.kernel_y(), stored.kernel_x()},
                      planeWindow(stored, stored.padding(), dimsOf(stored.pads())),
                      isExplicit && stored.round_up() ? Rounding::Ceil : Rounding::Floor,
                      true};
  if (const Dims pads = dimsOf(stored.pads()); isExplicit && pads.size() == 2) {
    options.window.before = {pads[0], 0};
    options.window.after = {pads[1], 0};
  }
  return op.onImage([&](ValueId image) {
    return options.kind == PoolKind::Max ? maxPool(op.b, image, options) : pool(op.b, image, options);
  });
}

ValueId pooling3D(Op& op) {
  const wire::Pool3D& stored = orDefaults(op.wire.parameters_as_Pool3D());
  if (stored.global()) return globalPool(op, stored.kind());
  PoolOptions options{stored.kind() == wire::PoolKind::Max ? PoolKind::Max : PoolKind::Average, dimsOf(stored.kernel()),
                      volumeWindow(dimsOf(stored.strides()), stored.padding(), dimsOf(stored.pads()))};
  return op.onChannelsLast([&](ValueId x) {
    Window& window = options.window;
    if (options.kind == PoolKind::Average && window.strides.size() == 3) {
      // MNN's average counts the padding of each plane, and not that of the depth.
      x = pad(op.b, x, {2, 3}, op.b.list(window.before.slice(1, 3)), op.b.list(window.after.slice(1, 3)),
              PadMode::Constant, kNone);
      window.before = {window.before[0], 0, 0};
      window.after = {window.after[0], 0, 0};
    }
    return spatialPool(op.b, x, options);
  });
}

Coordinates coordinatesOf(const wire::Interp& interp) {
  using enum wire::CoordinateRule;
  switch (interp.coordinates()) {
    case NotSet:
      if (interp.half_pixel() && interp.sampling() != 1) return Coordinates::HalfPixel;
      return interp.align_corners() ? Coordinates::AlignCorners : Coordinates::Asymmetric;
    case AlignCorners: return Coordinates::AlignCorners;
    case HalfPixel: return Coordinates::HalfPixel;
    case PytorchHalfPixel: return Coordinates::HalfPixelOrZero;
    case Asymmetric: return Coordinates::Asymmetric;
    case TensorflowHalfPixel:
      // MNN would blend even along an axis that keeps its size.
      if (interp.sampling() == 2 || interp.sampling() == 3) unsupported("TensorflowHalfPixels and interpolation");
      return Coordinates::PixelCentre;
    default: unsupported("the coordinate rule ", static_cast<int>(interp.coordinates()));
  }
}

/// A static model keeps no rule but only its outcome: output i falls at i * scale + offset.
Coordinates coordinatesAlong(float scale, float offset, int64_t inputs, int64_t outputs) {
  const auto isNear = [](double a, double b) { return std::abs(a - b) <= 1e-5 * (1 + std::abs(b)); };
  const double ratio = static_cast<double>(inputs) / static_cast<double>(outputs);
  if (isNear(scale, ratio) && isNear(offset, 0)) return Coordinates::Asymmetric;
  if (isNear(scale, ratio) && isNear(offset, ratio / 2 - 0.5)) return Coordinates::HalfPixel;
  if (isNear(scale, ratio) && isNear(offset, ratio / 2)) return Coordinates::PixelCentre;
  if (offset == 0 &&
      isNear(scale * static_cast<double>(outputs - 1), outputs > 1 ? static_cast<double>(inputs - 1) : 0))
    return Coordinates::AlignCorners;
  unsupported("a scale that does not follow from the sizes");
}

ValueId interpolateStatically(Op& op, const wire::Interp& interp, Sampling sampling) {
  const Shape shape = dimsOf(op.noteOfResult(0)->blob()->shape());
  if (shape.size() != 4 || op.layoutOf(0) == Layout::NHWC) unsupported("the static shape ", shape);
  return op.onImage([&](ValueId image) {
    for (const int64_t axis : {1, 2}) {
      const Coordinates rule =
          coordinatesAlong(axis == 1 ? interp.scale_y() : interp.scale_x(),
                           axis == 1 ? interp.offset_y() : interp.offset_x(), op.b.shape(image)[axis], shape[axis + 1]);
      image = resize(op.b, image, {axis}, op.b.list({shape[axis + 1]}), {sampling, rule, interp.cubic()});
    }
    return image;
  });
}

/// Factors that are attributes give sizes, and the ratio then follows from the sizes.
ValueId scaledSizes(Builder& b, ValueId x, std::span<const float> factors) {
  Values scalars;
  for (const float factor : factors) scalars.push_back(b.scalar(factor));
  const ValueId sizes = cast(b, sliceAxis(b, shapeOf(b, x), 0, 1, -1), DType::Float32);
  return cast(b, apply(b, Function::Multiply, {sizes, stack(b, scalars, 0)}), DType::Int64);
}

/// The sizes or factors for the spatial axes of x, which has its channels last.
ValueId resizeTarget(const Op& op, const wire::Interp& interp, ValueId x) {
  Builder& b = op.b;
  const size_t spatial = b.rank(x) - 2;
  require(spatial >= 1 && spatial <= 3, "cannot resize ", b.tensor(op.input(0)));
  if (const ValueId given = op.optionalInput(1); given != kNone) {
    const auto count = static_cast<int64_t>(spatial);
    if (listLength(b.tensor(given), "a size") != spatial + 2)
      return cast(b, sliceAxis(b, given, 0, 0, count), DType::Int64);
    const int64_t first = op.layoutOf(0) == Layout::NHWC ? 1 : 2;
    return sliceAxis(b, given, 0, first, first + count);
  }
  const size_t first = spatial == 3 ? 0 : 1;
  const Dims sizes = Dims{interp.depth(), interp.height(), interp.width()}.slice(first, 3);
  if (!sizes.contains(0)) return b.list(sizes.slice(0, spatial));
  const std::array factors{interp.scale_z(), interp.scale_y(), interp.scale_x()};
  return scaledSizes(b, x, std::span(factors).subspan(first, spatial));
}

ValueId interpolate(Op& op) {
  static constexpr Sampling kSamplings[] = {Sampling::Floor, Sampling::Linear, Sampling::Cubic,
                                            Sampling::RoundHalfDown};
  Builder& b = op.b;
  const wire::Interp& interp = orDefaults(op.wire.parameters_as_Interp());
  if (interp.sampling() < 1 || interp.sampling() > 4) unsupported("resizeType ", interp.sampling());
  const Sampling sampling = kSamplings[interp.sampling() - 1];
  if (op.noteOfResult(0)) return interpolateStatically(op, interp, sampling);
  const ResizeOptions options{sampling, coordinatesOf(interp), interp.cubic()};
  return op.onChannelsLast(
      [&](ValueId x) { return resize(b, x, Dims::range(1, b.rank(x) - 1), resizeTarget(op, interp, x), options); });
}

ValueId oldResize(Op& op) {
  const wire::Resize& stored = orDefaults(op.wire.parameters_as_Resize());
  return op.onImage([&](ValueId image) {
    return resize(op.b, image, {1, 2}, scaledSizes(op.b, image, std::array{stored.scale_y(), stored.scale_x()}),
                  {Sampling::Linear, Coordinates::Asymmetric});
  });
}

/// GridSample and Texture. A texture, and so any cube, is channels-last whatever its tag.
ValueId sampleAtGrid(Op& op) {
  static constexpr GridFilter kFilters[] = {GridFilter::Linear, GridFilter::RoundHalfUp};
  static constexpr GridBorder kBorders[] = {GridBorder::Zeros, GridBorder::Clamp, GridBorder::Reflect,
                                            GridBorder::Cube};
  Builder& b = op.b;
  const wire::GridSample& stored = orDefaults(op.wire.parameters_as_GridSample());
  const auto filter = static_cast<uint8_t>(stored.filter());
  const auto border = static_cast<uint8_t>(stored.border());
  if (filter >= std::size(kFilters)) unsupported("the mode ", int{filter});
  if (border >= std::size(kBorders)) unsupported("the paddingMode ", int{border});
  if (op.inputCount() > (stored.backward() ? 3 : 2)) unsupported("mipmaps or other further inputs");
  const bool texture = op.wire.type() == Type::Texture || kBorders[border] == GridBorder::Cube;
  const GridRange range = stored.align_corners() ? GridRange::Centres : GridRange::Edges;
  const GridOptions options{kFilters[filter], kBorders[border], texture ? GridRange::UnitEdges : range};
  const Layout layout = texture ? Layout::NHWC : op.layoutOf(0);
  const ValueId x = convertLayout(b, op.input(0), layout, Layout::NHWC);
  if (!stored.backward()) return convertLayout(b, gridSample(b, x, op.input(1), options), Layout::NHWC, layout);
  ValueId shape = op.input(2);
  if (layout != Layout::NHWC)
    shape = gather(b, shape, b.list(channelsLastOrder(listLength(b.tensor(shape), "the image's shape"))), 0);
  return convertLayout(b, gridScatter(b, x, op.input(1), shape, options), Layout::NHWC, layout);
}

constexpr Translation<Type, Op> kOperators[] = {
    {Type::GridSample, sampleAtGrid}, {Type::Interp, interpolate},  {Type::Interp3D, interpolate},
    {Type::Pooling, pooling},         {Type::Pooling3D, pooling3D}, {Type::Resize, oldResize},
    {Type::Texture, sampleAtGrid},
};

}  // namespace

Table spatialOperators() { return kOperators; }

}  // namespace ocellus::mnn
