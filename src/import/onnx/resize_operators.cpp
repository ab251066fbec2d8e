// Resizing, and sampling at a grid.
#include "import/onnx/operator.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/grid_sample.h"
#include "ops/indexing.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/resize.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;

/// Whether a resize is seen to leave alone the last axis and not the second, as in a model from TensorFlow.
bool resizesChannelsLast(const Builder& b, ValueId x, const Dims& axes, ValueId target) {
  const size_t rank = b.rank(x);
  if (axes != Dims::range(0, rank)) return !axes.contains(static_cast<int64_t>(rank) - 1);
  const Tensor* numbers = b.graph().constant(target);
  if (numbers == nullptr || numbers->count() != rank) return false;
  const auto keeps = [&](size_t axis) {
    return numbers->real(axis) == (isFloat(numbers->dtype()) ? 1 : static_cast<double>(b.shape(x)[axis]));
  };
  return keeps(rank - 1) && !keeps(1);
}

Dims resizedAxes(const Builder& b, ValueId x, const Dims& stated) {
  return stated.empty() ? Dims::range(0, b.rank(x)) : normalizeAxes(stated, b.rank(x));
}

ValueId resizeTensor(Builder& b, ValueId x, const Dims& stated, ValueId target, const ResizeOptions& options) {
  const size_t rank = b.rank(x);
  const DType dtype = b.dtype(x);
  if (isInteger(dtype) && elementSize(dtype) <= 2) {
    // Floats hold these exactly, and have the fast kernel.
    ValueId y = resizeTensor(b, cast(b, x, DType::Float32), stated, target, options);
    const auto [lowest, highest] = limitsOf(dtype);
    if (options.sampling >= Sampling::Linear) y = clamp(b, apply(b, Function::RoundHalfEven, {y}), lowest, highest);
    return cast(b, y, dtype);
  }
  const Dims axes = resizedAxes(b, x, stated);
  if (rank < 3 || resizesChannelsLast(b, x, axes, target)) return resize(b, x, axes, target, options);
  return toChannelsFirst(
      b, resize(b, toChannelsLast(b, x), inverse(channelsLastOrder(rank)).permuted(axes), target, options));
}

/// Upsample, and Resize before opset 11.
ValueId upsample(Op& op) {
  const AttributeProto* scales = op.find("scales");
  const Sampling sampling =
      op.choice("mode", {"nearest", "linear", "bilinear"}) == 0 ? Sampling::CeilIfShrinking : Sampling::Linear;
  return resizeTensor(op.b, op.input(0), {}, scales ? op.b.constant(floatList(scales->floats)) : op.input(1),
                      {sampling, Coordinates::Asymmetric});
}

ResizeOptions resizeOptions(Op& op) {
  using enum Sampling;
  using enum Coordinates;
  static constexpr Sampling kRoundings[] = {RoundHalfDown, RoundHalfUp, Floor, Ceil};
  static constexpr Coordinates kRules[] = {HalfPixel,   HalfPixelOrZero,  AlignScaledCorners, Asymmetric,
                                           PixelCentre, HalfPixelCentred, Coordinates::Region};
  const Sampling samplings[] = {
      kRoundings[op.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})], Linear,
      Cubic};
  return {samplings[op.choice("mode", {"nearest", "linear", "cubic"})],
          kRules[op.choice("coordinate_transformation_mode",
                           {"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn",
                            "half_pixel_symmetric", "tf_crop_and_resize"})],
          op.real("cubic_coeff_a", -0.75), op.flag("antialias"), op.flag("exclude_outside")};
}

ValueId resizeOperator(Op& op) {
  if (op.opset < 11) return upsample(op);
  Builder& b = op.b;
  const ValueId x = op.input(0);
  const Dims axes = resizedAxes(b, x, op.dims("axes"));
  ResizeOptions options = resizeOptions(op);
  const ValueId sizes = op.optionalInput(3);
  const bool sized = sizes != kNone && elementCount(b.shape(sizes)) != 0;
  ValueId target = sized ? sizes : op.input(2);
  if (const size_t policy = op.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
      policy != 0 && sized) {
    const ValueId present = gather(b, shapeOf(b, x), b.list(axes), 0);
    const ValueId factors =
        apply(b, Function::Divide, {cast(b, sizes, DType::Float64), cast(b, present, DType::Float64)});
    target = expand(b, reduce(b, factors, policy == 1 ? Reduction::Min : Reduction::Max, {0}, true),
                    b.list({std::ssize(axes)}));
    options.roundSize = true;
    if (options.coordinates == Coordinates::AlignScaledCorners) options.coordinates = Coordinates::AlignCorners;
  }
  const double fill = op.real("extrapolation_value", 0);
  if (options.coordinates != Coordinates::Region) return resizeTensor(b, x, axes, target, options);

  options.region = b.constant(b.known(op.input(1), "the region"));
  const ValueId y = resizeTensor(b, x, axes, target, options);
  // Where a resize of ones gives zeros, the position is outside.
  const ValueId ones = resizeTensor(b, expand(b, b.scalar(1), shapeOf(b, x)), axes, target, options);
  return apply(b, Function::Select, {applyScalar(b, Function::Equal, ones, 0), b.scalar(fill, b.dtype(x)), y});
}

ValueId sampleAtGrid(Op& op) {
  using enum GridFilter;
  static constexpr GridFilter kFilters[] = {Linear, Linear, RoundHalfEven, Cubic, Cubic};
  static constexpr GridBorder kBorders[] = {GridBorder::Zeros, GridBorder::Clamp, GridBorder::Reflect};
  const GridOptions options{kFilters[op.choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"})],
                            kBorders[op.choice("padding_mode", {"zeros", "border", "reflection"})],
                            op.flag("align_corners") ? GridRange::Centres : GridRange::Edges};
  const size_t rank = op.b.rank(op.input(0));
  if (rank == 3 || rank > 5) unsupported("other than two or three spatial axes");
  return toChannelsFirst(op.b, gridSample(op.b, toChannelsLast(op.b, op.input(0)), op.input(1), options));
}

ValueId affineGrid(Op& op) {
  Builder& b = op.b;
  const Dims size = op.constantList(1, "the size");
  require((size.size() == 4 || size.size() == 5) && std::ranges::min(size) >= 0, "the size ", size, " is not valid");
  const Shape pixels = size.slice(2, size.size());
  const int64_t axes = std::ssize(pixels);
  requireShape(b.tensor(op.input(0)), {size[0], axes, axes + 1}, "the matrices");
  const bool corners = op.flag("align_corners");
  // (x, y, z, 1) for each pixel.
  const Tensor points = Tensor::allocate(DType::Float32, {elementCount(pixels), axes + 1});
  size_t next = 0;
  forEachIndex(pixels, [&](const Index& at, size_t /*ordinal*/) {
    for (size_t axis = pixels.size(); axis-- > 0;) {
      const auto twice = static_cast<double>(2 * at.at(axis));
      const auto count = static_cast<double>(pixels[axis]);
      points.setReal(next++, (corners ? twice / std::max(count - 1, 1.0) : (twice + 1) / count) - 1);
    }
    points.setReal(next++, 1);
  });
  Shape shape{size[0]};
  shape.append(pixels);
  shape.append(axes);
  return reshapeTo(b, matMul(b, b.constant(points), op.input(0), kNone, true), shape);
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"AffineGrid", affineGrid},
    {"GridSample", sampleAtGrid},
    {"Resize", resizeOperator},
    {"Upsample", upsample},
};

}  // namespace

Table resizeOperators() { return kOperators; }

}  // namespace ocellus::onnx
