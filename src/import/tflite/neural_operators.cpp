// Convolutions, pools, resizes and products.
#include <cstring>

#include "import/tflite/operator.h"
#include "ops/checks.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/pool.h"
#include "ops/resize.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::tflite {
namespace {

using namespace ops;
using enum wire::Builtin;

template <class Options>
Window windowOf(const Options& options) {
  Window window{.strides = {options.stride_y(), options.stride_x()}};
  if (options.padding() == wire::PadRule::Same) window.padding = Padding::SameUpper;
  if constexpr (requires { options.dilation_x(); }) window.dilations = {options.dilation_y(), options.dilation_x()};
  return window;
}

/// The file has no group count: it follows from the channels.
int64_t groupsOf(const Op& op, ValueId weight) {
  requireRank(op.b.tensor(op.input(0)), 4, "the input");
  requireRank(op.b.tensor(weight), 4, "the weight");
  const Shape declared = op.declaredInput(0).shape();
  const int64_t channels = declared.size() == 4 ? declared[3] : op.b.shape(op.input(0))[3];
  return std::max<int64_t>(channels / std::max<int64_t>(op.b.shape(weight)[3], 1), 1);
}

template <class Options>
ValueId convolve(Op& op, ValueId weight, const Options& options) {
  const ValueId result = conv(op.b, op.input(0), weight, op.optionalInput(2), windowOf(options), groupsOf(op, weight));
  return op.activate(result, options.activation());
}

ValueId transposeConv(Op& op) {
  const wire::TransposeConv& options = orDefaults(op.wire.options_as_TransposeConv());
  const ValueId result = convTranspose(op.b, op.input(2), op.input(1), op.optionalInput(3), windowOf(options), 1,
                                       sliceAxis(op.b, op.input(0), 0, 1, 3));
  return op.activate(result, options.activation());
}

/// MediaPipe's transposed convolution. Its options are three int32: padding, stride x, stride y.
ValueId transposeConvWithBias(Op& op) {
  constexpr int32_t kSame = 1;
  Builder& b = op.b;
  int32_t options[3];
  const Bytes bytes = bytesOf(op.wire.custom_options());
  require(bytes.size() >= sizeof options, "the options are missing");
  std::memcpy(options, bytes.data(), sizeof options);
  Window window{.strides = {options[2], options[1]}};
  ValueId size = kNone;
  if (options[0] == kSame) {
    // It crops max(0, kernel - 1 - (input - 1) % stride), which is not TensorFlow's SAME.
    requireRank(b.tensor(op.input(0)), 4, "the input");
    requireRank(b.tensor(op.input(1)), 4, "the weight");
    const ValueId strides = b.list(window.strides);
    const ValueId kernel = b.list(b.shape(op.input(1)).slice(1, 3));
    const ValueId last = applyScalar(
        b, Function::Subtract, concat(b, {sizeOfAxes(b, op.input(0), 1, 2), sizeOfAxes(b, op.input(0), 2, 3)}, 0), 1);
    const ValueId kept =
        apply(b, Function::Minimum,
              {kernel, applyScalar(b, Function::Add, apply(b, Function::Remainder, {last, strides}), 1)});
    size = apply(b, Function::Add, {apply(b, Function::Multiply, {last, strides}), kept});
    window.padding = Padding::SameUpper;
  }
  return convTranspose(b, op.input(0), op.input(1), op.input(2), window, 1, size);
}

template <PoolKind Kind>
ValueId pooling(Op& op) {
  const wire::Pool& options = orDefaults(op.wire.options_as_Pool());
  return op.activate(pool(op.b, op.input(0), {Kind, {options.kernel_y(), options.kernel_x()}, windowOf(options)}),
                     options.activation());
}

ValueId fullyConnected(Op& op) {
  const wire::FullyConnected& options = orDefaults(op.wire.options_as_FullyConnected());
  if (options.weight_order() != 0) unsupported("shuffled weights");
  const ValueId weight = op.input(1);
  requireRank(op.b.tensor(weight), 2, "the weight");
  const ValueId rows =
      options.keep_rank()
          ? op.input(0)
          : reshape(op.b, op.input(0), concat(op.b, {op.b.list({-1}), sizeOfAxes(op.b, weight, 1, 2)}, 0));
  return op.activate(matMul(op.b, rows, weight, op.optionalInput(2), true), options.activation());
}

ValueId batchMatMul(Op& op) {
  const wire::BatchMatMul& options = orDefaults(op.wire.options_as_BatchMatMul());
  const ValueId left = options.transpose_left() ? swapLastAxes(op.b, op.input(0)) : op.input(0);
  return matMul(op.b, left, op.input(1), kNone, options.transpose_right());
}

ValueId resizeImage(Op& op, const ResizeOptions& options) {
  requireRank(op.b.tensor(op.input(0)), 4, "the input");
  return resize(op.b, op.input(0), {1, 2}, cast(op.b, op.input(1), DType::Int64), options);
}

ValueId resizeBilinear(Op& op) {
  const wire::Bilinear& options = orDefaults(op.wire.options_as_Bilinear());
  require(!options.align_corners() || !options.half_pixel(), "it has both align_corners and half_pixel_centers");
  const Coordinates unaligned = options.half_pixel() ? Coordinates::HalfPixel : Coordinates::Asymmetric;
  return resizeImage(op, {Sampling::Linear, options.align_corners() ? Coordinates::AlignCorners : unaligned});
}

ValueId resizeNearest(Op& op) {
  const wire::Nearest& options = orDefaults(op.wire.options_as_Nearest());
  if (options.align_corners() && options.half_pixel()) unsupported("both align_corners and half_pixel_centers");
  if (options.align_corners()) return resizeImage(op, {Sampling::RoundHalfUp, Coordinates::AlignCorners});
  return resizeImage(op, {Sampling::Floor, options.half_pixel() ? Coordinates::PixelCentre : Coordinates::Asymmetric});
}

constexpr Translation<wire::Builtin, Op> kOperators[] = {
    {AVERAGE_POOL_2D, pooling<PoolKind::Average>},
    {BATCH_MATMUL, batchMatMul},
    {CONV_2D, [](Op& op) { return convolve(op, op.input(1), orDefaults(op.wire.options_as_Conv())); }},
    {DEPTHWISE_CONV_2D,
     [](Op& op) {
       return convolve(op, transpose(op.b, op.input(1), {3, 1, 2, 0}), orDefaults(op.wire.options_as_DepthwiseConv()));
     }},
    {FULLY_CONNECTED, fullyConnected},
    {MAX_POOL_2D, pooling<PoolKind::Max>},
    {RESIZE_BILINEAR, resizeBilinear},
    {RESIZE_NEAREST_NEIGHBOR, resizeNearest},
    {TRANSPOSE_CONV, transposeConv},
};

constexpr Translation<std::string_view, Op> kCustomOperators[] = {
    {"Convolution2DTransposeBias", transposeConvWithBias},
};

}  // namespace

Table neuralOperators() { return kOperators; }

std::span<const Translation<std::string_view, Op>> customOperators() { return kCustomOperators; }

}  // namespace ocellus::tflite
