// Convolutions, pools, resizes, products and normalisations.
#include "import/onnx/operator.h"
#include "ops/checks.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/grid_sample.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/pool.h"
#include "ops/resize.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;

/// An operator on one or two spatial axes. One axis is the width of an image of height 1.
class Spatial {
 public:
  explicit Spatial(Op& op) : op_(op), rank_(op.b.rank(op.input(0))) {
    if (rank_ > 4) unsupported("three spatial axes");
    require(rank_ >= 3, "the input is ", op.b.tensor(op.input(0)), ", which has no spatial axis");
  }

  ValueId toImage(ValueId x) const { return toChannelsLast(op_.b, rank_ == 3 ? unsqueeze(op_.b, x, {2}) : x); }

  ValueId fromImage(ValueId image) const {
    const ValueId x = toChannelsFirst(op_.b, image);
    return rank_ == 3 ? squeeze(op_.b, x, {2}) : x;
  }

  /// An attribute with one number for each spatial axis, as (height, width).
  Dims pair(std::string_view name, int64_t neutral) const {
    return widened(op_.dims(name, Dims::filled(rank_ - 2, neutral)), neutral);
  }

  Window window() const {
    static constexpr Padding kRules[] = {Padding::Explicit, Padding::Explicit, Padding::SameUpper, Padding::SameLower};
    const size_t rule = op_.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
    const Dims stated = op_.dims("pads");
    const Dims pads = rule == 0 && !stated.empty() ? stated : Dims::filled(2 * (rank_ - 2), 0);
    return {pair("strides", 1), pair("dilations", 1), kRules[rule], widened(pads.slice(0, pads.size() / 2), 0),
            widened(pads.slice(pads.size() / 2, pads.size()), 0)};
  }

 private:
  Dims widened(const Dims& values, int64_t neutral) const {
    require(values.size() == rank_ - 2, "an attribute has ", values.size(), " numbers for ", rank_ - 2, " axes");
    return rank_ == 3 ? Dims{neutral, values[0]} : values;
  }

  Op& op_;
  size_t rank_;
};

ValueId convolution(Op& op) {
  const Spatial spatial(op);
  op.find("kernel_shape");  // The weight says the same.
  return spatial.fromImage(conv(op.b, spatial.toImage(op.input(0)), spatial.toImage(op.input(1)), op.optionalInput(2),
                                spatial.window(), op.integer("group", 1)));
}

ValueId transposedConvolution(Op& op) {
  Builder& b = op.b;
  const Spatial spatial(op);
  op.find("kernel_shape");
  const int64_t groups = op.integer("group", 1);
  // From [channels, height, width, outputs / groups].
  const ValueId stored = spatial.toImage(op.input(1));
  const Shape shape = b.shape(stored);
  if (!isStatic(shape)) unsupported("a weight whose shape is not known when the model loads");
  require(shape.size() == 4 && groups > 0, "the weight or the group count is not valid");
  const ValueId grouped = reshapeTo(b, stored, {groups, -1, shape[1], shape[2], shape[3]});
  const ValueId weight =
      reshapeTo(b, transpose(b, grouped, {0, 4, 2, 3, 1}), {-1, shape[1], shape[2], shape[0] / groups});

  Window window = spatial.window();
  ValueId size = kNone;
  if (op.find("output_shape") != nullptr) {
    size = b.list(spatial.pair("output_shape", 1));
    if (window.padding == Padding::Explicit) window.padding = Padding::SameLower;
  }
  return spatial.fromImage(convTranspose(b, spatial.toImage(op.input(0)), weight, op.optionalInput(2), window, groups,
                                         size, spatial.pair("output_padding", 0)));
}

ValueId pooling(Op& op, PoolKind kind) {
  const Spatial spatial(op);
  require(op.find("kernel_shape") != nullptr, "the attribute 'kernel_shape' is missing");
  op.find("storage_order");  // It concerns only the indices, which we do not give.
  const PoolOptions options{kind, spatial.pair("kernel_shape", 1), spatial.window(),
                            op.flag("ceil_mode") ? Rounding::CeilInside : Rounding::Floor};
  return spatial.fromImage(pool(op.b, spatial.toImage(op.input(0)), options));
}

template <Reduction Kind>
ValueId globalPool(Op& op) {
  return reduce(op.b, op.input(0), Kind, Dims::range(2, op.b.rank(op.input(0))), true);
}

ValueId batchNormalization(Op& op) {
  op.find("momentum");  // It concerns only training.
  op.requireDefault("spatial", 1);
  op.requireDefault("training_mode", 0);
  // Before opset 14, training is asked for by naming the further outputs.
  if (op.outputCount() > 1) unsupported("training_mode=1");
  return batchNorm(op.b, op.input(0), 1, op.input(1), op.input(2), op.input(3), op.input(4), op.real("epsilon", 1e-5));
}

ValueId instanceNormalization(Op& op) {
  Builder& b = op.b;
  const size_t rank = b.rank(op.input(0));
  const double epsilon = op.real("epsilon", 1e-5);
  // An image stays channels-last, as the convolutions around it are.
  const ValueId normal = rank == 4 ? toChannelsFirst(b, standardize(b, toChannelsLast(b, op.input(0)), {1, 2}, epsilon))
                                   : standardize(b, op.input(0), Dims::range(2, rank), epsilon);
  return scaleChannels(b, normal, 1, op.input(1), op.input(2));
}

ValueId layerNormalization(Op& op) {
  op.find("stash_type");  // Sums are never narrower than float32.
  const size_t rank = op.b.rank(op.input(0));
  const ValueId normal = standardize(op.b, op.input(0), Dims::range(normalizeAxis(op.integer("axis", -1), rank), rank),
                                     op.real("epsilon", 1e-5));
  const ValueId scaled = apply(op.b, Function::Multiply, {normal, op.input(1)});
  return op.optionalInput(2) == kNone ? scaled : apply(op.b, Function::Add, {scaled, op.input(2)});
}

/// Whether a resize is seen to leave alone the last axis of four and not the second, as in a model from TensorFlow.
bool resizesChannelsLast(const Builder& b, ValueId x, const Dims& axes, ValueId target) {
  if (axes != Dims::range(0, 4)) return !axes.contains(3);
  const Tensor* numbers = b.graph().constant(target);
  if (numbers == nullptr || numbers->count() != 4) return false;
  const auto keeps = [&](size_t axis) {
    return numbers->real(axis) == (isFloat(numbers->dtype()) ? 1 : static_cast<double>(b.shape(x)[axis]));
  };
  return keeps(3) && !keeps(1);
}

ValueId resizeTensor(Builder& b, ValueId x, const Dims& stated, ValueId target, const ResizeOptions& options) {
  const size_t rank = b.rank(x);
  const Dims axes = stated.empty() ? Dims::range(0, rank) : normalizeAxes(stated, rank);
  if (rank != 4 || resizesChannelsLast(b, x, axes, target)) return resize(b, x, axes, target, options);
  return toChannelsFirst(
      b, resize(b, toChannelsLast(b, x), inverse(channelsLastOrder(4)).permuted(axes), target, options));
}

/// Upsample, and Resize before opset 11.
ValueId upsample(Op& op) {
  const AttributeProto* scales = op.find("scales");
  const Sampling sampling =
      op.choice("mode", {"nearest", "linear", "bilinear"}) == 0 ? Sampling::CeilIfShrinking : Sampling::Linear;
  return resizeTensor(op.b, op.input(0), {}, scales ? op.b.constant(floatList(scales->floats)) : op.input(1),
                      {sampling, Coordinates::Asymmetric});
}

ValueId resizeOperator(Op& op) {
  if (op.opset < 11) return upsample(op);
  using enum Sampling;
  using enum Coordinates;
  static constexpr Sampling kRoundings[] = {RoundHalfDown, RoundHalfUp, Floor, Ceil};
  static constexpr Coordinates kRules[] = {HalfPixel, HalfPixelOrZero, AlignCorners, Asymmetric, PixelCentre};
  const Sampling samplings[] = {
      kRoundings[op.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})], Linear,
      Cubic};
  const ResizeOptions options{
      samplings[op.choice("mode", {"nearest", "linear", "cubic"})],
      kRules[op.choice("coordinate_transformation_mode",
                       {"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn"})],
      op.real("cubic_coeff_a", -0.75)};
  op.find("extrapolation_value");  // It concerns only tf_crop_and_resize.
  op.requireDefault("antialias", 0);
  op.requireDefault("exclude_outside", 0);
  op.choice("keep_aspect_ratio_policy", {"stretch"});
  const ValueId sizes = op.optionalInput(3);
  const bool sized = sizes != kNone && elementCount(op.b.shape(sizes)) != 0;
  return resizeTensor(op.b, op.input(0), op.dims("axes"), sized ? sizes : op.input(2), options);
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

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"AveragePool",
     [](Op& op) {
       return pooling(op, op.flag("count_include_pad") ? PoolKind::AverageWithPadding : PoolKind::Average);
     }},
    {"BatchNormalization", batchNormalization},
    {"Conv", convolution},
    {"ConvTranspose", transposedConvolution},
    {"GlobalAveragePool", globalPool<Reduction::Mean>},
    {"GlobalMaxPool", globalPool<Reduction::Max>},
    {"GridSample", sampleAtGrid},
    {"InstanceNormalization", instanceNormalization},
    {"LRN",
     [](Op& op) {
       return normalizeLocally(
           op.b, op.input(0), 1,
           {op.requiredInteger("size"), op.real("alpha", 1e-4), op.real("beta", 0.75), op.real("bias", 1)});
     }},
    {"LayerNormalization", layerNormalization},
    {"MaxPool", [](Op& op) { return pooling(op, PoolKind::Max); }},
    {"Resize", resizeOperator},
    {"Upsample", upsample},
};

}  // namespace

Table neuralOperators() { return kOperators; }

}  // namespace ocellus::onnx
