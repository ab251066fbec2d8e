// Convolutions, pools, resizes and products.
#include "base/arithmetic.h"
#include "import/mnn/operator.h"
#include "import/mnn/weights.h"
#include "ops/checks.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/grid_sample.h"
#include "ops/indexing.h"
#include "ops/math_composites.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/pool.h"
#include "ops/resize.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using Type = wire::OpType;

/// `pads` is (top, left, bottom, right) and overrides the symmetric amounts.
template <class Geometry>
Window windowOf(const Geometry& geometry, wire::PadRule rule) {
  Window window{.strides = {geometry.stride_y(), geometry.stride_x()}};
  if (rule == wire::PadRule::Same) window.padding = Padding::SameUpper;
  if (rule != wire::PadRule::Explicit) return window;
  const Dims pads = dimsOf(geometry.pads());
  window.before = pads.size() >= 4 ? pads.slice(0, 2) : Dims{geometry.pad_y(), geometry.pad_x()};
  window.after = pads.size() >= 4 ? pads.slice(2, 4) : window.before;
  return window;
}

class Convolution {
 public:
  explicit Convolution(Op& op)
      : op_(op),
        stored_(orDefaults(op.wire.parameters_as_Conv())),
        geometry_(orDefaults(stored_.geometry())),
        // Unlike a pool, a convolution keeps its amounts of padding under the rule Valid.
        window_(windowOf(geometry_, isValidRule() ? wire::PadRule::Explicit : geometry_.padding())) {
    window_.dilations = {geometry_.dilation_y(), geometry_.dilation_x()};
    const size_t tensors = op.inputCount() - (geometry_.has_output_shape() ? 1 : 0);
    weight_ = tensors > 1 ? op.input(1) : op.b.constant(decodeWeights(stored_));
    bias_ = tensors > 2 ? reshapeTo(op.b, op.input(2), {-1}) : (tensors > 1 ? kNone : op.floats(stored_.bias()));
    require(elementCount(op.b.shape(weight_)) != 0, "its weights are missing: the file holds only the graph");
    const bool depthwise =
        op.wire.type() == Type::ConvolutionDepthwise || op.wire.type() == Type::DeconvolutionDepthwise;
    groups_ = depthwise ? geometry_.outputs() : geometry_.groups();
    require(geometry_.outputs() > 0 && groups_ > 0, "it has no outputs");
  }

  ValueId forward() const {
    Builder& b = op_.b;
    // MNN would shift the windows and yet count them as if there were no padding.
    if (isValidRule() && window_.before != Dims{0, 0}) unsupported("both the rule VALID and padding");
    Window window = window_;
    if (isValidRule()) window.after = {0, 0};
    return activate(op_.onImage([&](ValueId image) {
      const ValueId weight = toChannelsLast(
          b, op_.inputCount() > 1 && b.rank(weight_) == 4
                 ? weight_
                 : reshapeTo(b, weight_, {geometry_.outputs(), -1, geometry_.kernel_y(), geometry_.kernel_x()}));
      // Some files give the channels of one group and leave the number of groups at 1.
      const int64_t channels = b.shape(image)[3];
      const int64_t depth = b.shape(weight)[3];
      return conv(b, image, weight, bias_, window,
                  channels > 0 && depth > 0 ? std::max<int64_t>(channels / depth, 1) : groups_);
    }));
  }

  ValueId transposed() const {
    Builder& b = op_.b;
    const ValueId grouped =
        reshapeTo(b, weight_, {groups_, -1, geometry_.outputs() / groups_, geometry_.kernel_y(), geometry_.kernel_x()});
    const ValueId weight = reshapeTo(b, transpose(b, grouped, {0, 2, 3, 4, 1}),
                                     {geometry_.outputs(), geometry_.kernel_y(), geometry_.kernel_x(), -1});
    const ValueId size = geometry_.has_output_shape() ? sliceAxis(b, op_.input(op_.inputCount() - 1), 0, 1, 3) : kNone;
    const bool extended = countOf(geometry_.extra_output()) != 0 && window_.padding == Padding::Explicit;
    return activate(op_.onImage([&](ValueId image) {
      return convTranspose(b, image, weight, bias_, window_, groups_, size,
                           extended ? dimsOf(geometry_.extra_output()) : Dims{0, 0});
    }));
  }

 private:
  bool isValidRule() const { return geometry_.padding() == wire::PadRule::Valid; }

  ValueId activate(ValueId x) const {
    if (geometry_.relu6()) return clamp(op_.b, x, 0, 6);
    return geometry_.relu() ? relu(op_.b, x) : x;
  }

  Op& op_;
  const wire::Conv& stored_;
  const wire::ConvGeometry& geometry_;
  Window window_;
  ValueId weight_;
  ValueId bias_;
  int64_t groups_;
};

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
                      windowOf(stored, stored.padding()),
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
  if (!stored.global()) unsupported("a window");
  return globalPool(op, stored.kind());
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

/// Factors that are attributes give sizes, and the ratio then follows from the sizes.
ValueId scaledSize(Builder& b, ValueId image, float scaleY, float scaleX) {
  const ValueId factors = stack(b, {b.scalar(scaleY), b.scalar(scaleX)}, 0);
  const ValueId size = cast(b, sliceAxis(b, shapeOf(b, image), 0, 1, 3), DType::Float32);
  return cast(b, apply(b, Function::Multiply, {size, factors}), DType::Int64);
}

ValueId interpolate(Op& op) {
  static constexpr Sampling kSamplings[] = {Sampling::Floor, Sampling::Linear, Sampling::Cubic,
                                            Sampling::RoundHalfDown};
  Builder& b = op.b;
  const wire::Interp& interp = orDefaults(op.wire.parameters_as_Interp());
  if (interp.sampling() < 1 || interp.sampling() > 4) unsupported("resizeType ", interp.sampling());
  const ResizeOptions options{kSamplings[interp.sampling() - 1], coordinatesOf(interp), interp.cubic()};
  const size_t rank = b.rank(op.input(0));
  return op.onImage([&](ValueId image) {
    ValueId target = op.optionalInput(1);
    if (target == kNone) {
      const bool sized = interp.width() != 0 && interp.height() != 0;
      target = sized ? b.list({interp.height(), interp.width()})
                     : scaledSize(b, image, interp.scale_y(), rank == 4 ? interp.scale_x() : 1);
    } else if (listLength(b.tensor(target), "a size") == rank) {
      // One size or factor for each axis, of which the spatial ones count.
      const int64_t first = op.layoutOf(0) == Layout::NHWC ? 1 : 2;
      const auto spatial = static_cast<int64_t>(rank) - 2;
      return resize(b, image, Dims::range(1, rank - 1), sliceAxis(b, target, 0, first, first + spatial), options);
    } else {
      target = cast(b, target, DType::Int64);
    }
    return resize(b, image, {1, 2}, target, options);
  });
}

ValueId oldResize(Op& op) {
  const wire::Resize& stored = orDefaults(op.wire.parameters_as_Resize());
  return op.onImage([&](ValueId image) {
    return resize(op.b, image, {1, 2}, scaledSize(op.b, image, stored.scale_y(), stored.scale_x()),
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

template <class Options>
ValueId multiply(Op& op, const Options& options) {
  const ValueId left = options.transpose_left() ? swapLastAxes(op.b, op.input(0)) : op.input(0);
  const ValueId product = matMul(op.b, left, op.input(1), kNone, options.transpose_right());
  return op.inputCount() > 2 ? apply(op.b, Function::Add, {product, op.input(2)}) : product;
}

ValueId scale(Op& op) {
  const wire::Scale& stored = orDefaults(op.wire.parameters_as_Scale());
  rejectExternalWeights(stored.external());
  require(countOf(stored.factors()) != 0, "its weights are missing: the file holds only the graph");
  return scaleChannels(op.b, op.input(0), op.channelAxis(), op.floats(stored.factors()), op.floats(stored.offsets()));
}

ValueId layerNorm(Op& op) {
  Builder& b = op.b;
  const wire::LayerNorm& stored = orDefaults(op.wire.parameters_as_LayerNorm());
  rejectExternalWeights(stored.external());
  if (stored.groups() > 1 || op.inputCount() != 1 || op.layoutOf(0) == Layout::NC4HW4)
    unsupported("groups, a residual or an NC4HW4 input");
  const ValueId x = op.input(0);
  const size_t rank = b.rank(x);
  const Dims axes = normalizeAxes(dimsOf(stored.axes()), rank);
  const Dims trailing = Dims::range(rank - axes.size(), rank);
  for (const int64_t axis : axes) {
    if (!trailing.contains(axis)) unsupported("axes that are not the last ones");
  }
  const ValueId normal = standardize(b, x, axes, stored.epsilon(), !stored.rms());
  if (countOf(stored.scale()) == 0 || countOf(stored.shift()) == 0) return normal;
  const ValueId shape =
      sliceAxis(b, shapeOf(b, x), 0, static_cast<int64_t>(rank - axes.size()), static_cast<int64_t>(rank));
  const auto shaped = [&](const auto* values) {
    return axes.size() == 1 ? op.floats(values) : reshape(b, op.floats(values), shape);
  };
  return apply(b, Function::Add,
               {apply(b, Function::Multiply, {normal, shaped(stored.scale())}), shaped(stored.shift())});
}

ValueId localResponse(Op& op) {
  const wire::LocalResponse& stored = orDefaults(op.wire.parameters_as_LocalResponse());
  if (stored.region() != 0 || stored.size() % 2 == 0) unsupported("a region within a channel or of even size");
  return normalizeLocally(op.b, op.input(0), op.channelAxis(),
                          {stored.size(), stored.alpha(), stored.beta(), stored.bias()});
}

constexpr Translation<Type, Op> kOperators[] = {
    {Type::BatchMatMul, [](Op& op) { return multiply(op, orDefaults(op.wire.parameters_as_BatchMatMul())); }},
    {Type::Convolution, [](Op& op) { return Convolution(op).forward(); }},
    {Type::ConvolutionDepthwise, [](Op& op) { return Convolution(op).forward(); }},
    {Type::Deconvolution, [](Op& op) { return Convolution(op).transposed(); }},
    {Type::DeconvolutionDepthwise, [](Op& op) { return Convolution(op).transposed(); }},
    {Type::GridSample, sampleAtGrid},
    {Type::Interp, interpolate},
    {Type::LRN, localResponse},
    {Type::LayerNorm, layerNorm},
    {Type::MatMul, [](Op& op) { return multiply(op, orDefaults(op.wire.parameters_as_MatMul())); }},
    {Type::Pooling, pooling},
    {Type::Pooling3D, pooling3D},
    {Type::Resize, oldResize},
    {Type::Scale, scale},
    {Type::Texture, sampleAtGrid},
};

}  // namespace

Table neuralOperators() { return kOperators; }

}  // namespace ocellus::mnn
