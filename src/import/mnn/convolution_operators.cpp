// Convolutions, products, and what else has their windows.
#include "import/mnn/activation_ranges.h"
#include "import/mnn/integers.h"
#include "import/mnn/weights.h"
#include "ops/checks.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/math_composites.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/pad.h"
#include "ops/patches.h"
#include "ops/reduction.h"
#include "ops/shape_composites.h"
#include "ops/spatial.h"
#include "ops/view.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using Type = wire::OpType;

const wire::Conv& convOf(const Op& op) { return orDefaults(op.wire.parameters_as_Conv()); }
const wire::ConvGeometry& geometryOf(const Op& op) { return orDefaults(convOf(op).geometry()); }
Dims kernelOf(const wire::ConvGeometry& geometry) { return {geometry.kernel_y(), geometry.kernel_x()}; }

template <class Geometry>
ValueId activate(Builder& b, const Geometry& geometry, ValueId x) {
  if (geometry.relu6()) return clamp(b, x, 0, 6);
  return geometry.relu() ? relu(b, x) : x;
}

/// Unlike a pool, a convolution keeps its amounts of padding under the rule Valid.
Window paddedWindow(const wire::ConvGeometry& geometry) {
  const wire::PadRule rule = geometry.padding() == wire::PadRule::Valid ? wire::PadRule::Explicit : geometry.padding();
  Window window = planeWindow(geometry, rule, dimsOf(geometry.pads()));
  window.dilations = {geometry.dilation_y(), geometry.dilation_x()};
  return window;
}

int64_t statedGroups(const Op& op, const wire::ConvGeometry& geometry) {
  const bool depthwise = op.wire.type() == Type::ConvolutionDepthwise || op.wire.type() == Type::DepthwiseConvInt8 ||
                         op.wire.type() == Type::DeconvolutionDepthwise;
  const int64_t groups = depthwise ? geometry.outputs() : geometry.groups();
  require(groups > 0, "it has no outputs");
  return groups;
}

/// `weights` are [outputs, channels of a group, height, width], perhaps flattened.
ValueId convolveWith(const Op& op, const wire::ConvGeometry& geometry, ValueId image, ValueId weights, ValueId bias) {
  Builder& b = op.b;
  // Depthwise weights that are an input may have their channels on either axis.
  if (b.rank(weights) != 4 || op.wire.type() == Type::ConvolutionDepthwise)
    weights = reshapeTo(b, weights, {geometry.outputs(), -1, geometry.kernel_y(), geometry.kernel_x()});
  // Some files give the channels of one group and leave the number of groups at 1.
  const int64_t channels = b.shape(image)[3];
  const int64_t depth = b.shape(weights)[1];
  const int64_t stated = geometry.inputs();
  require(stated <= 0 || op.inputCount() > 1 || stated == depth || stated == depth * statedGroups(op, geometry),
          "its weights are for ", depth, " channels, not for ", stated);
  const int64_t groups =
      channels > 0 && depth > 0 ? std::max<int64_t>(channels / depth, 1) : statedGroups(op, geometry);
  return conv(b, image, toChannelsLast(b, weights), bias, convolutionWindow(geometry), groups);
}

ValueId storedWeights(const Op& op, const wire::Conv& stored, WeightUse use) {
  const wire::ConvGeometry& geometry = orDefaults(stored.geometry());
  if (!lacksWeights(op.wire))
    return decodeWeights(op, stored.weights(), stored.encoded(), stored.external(), geometry.outputs(), use);
  const int64_t depth = std::max<int64_t>(geometry.inputs() / statedGroups(op, geometry), 1);
  return op.b.constant(
      Tensor::zeros(DType::Float32, {geometry.outputs(), depth, geometry.kernel_y(), geometry.kernel_x()}));
}

ValueId inputBias(const Op& op, size_t tensors) { return tensors > 2 ? reshapeTo(op.b, op.input(2), {-1}) : kNone; }

ValueId convolution(Op& op) {
  return op.onImage([&](ValueId image) {
    if (op.inputCount() == 1) return convolve(op, convOf(op), image);
    const ValueId sums = convolveWith(op, geometryOf(op), image, op.input(1), inputBias(op, op.inputCount()));
    return activate(op.b, geometryOf(op), sums);
  });
}

/// In the oldest form: round((sum + bias) * scale), where the bias makes up for both zero points.
ValueId convolveLevels(const Op& op, const wire::IntegerForm& form, ValueId image) {
  Builder& b = op.b;
  const wire::Conv& stored = convOf(op);
  const wire::ConvGeometry& geometry = geometryOf(op);
  const wire::EncodedWeights& encoded = orDefaults(stored.encoded());
  const Bytes plain = bytesOf(form.weights());
  const bool isEncoded = countOf(encoded.payload()) != 0 || countOf(stored.external()) > 1;
  const ValueId levels = reshapeTo(b,
                                   b.constant(isEncoded ? decodeLevels(op, encoded, stored.external())
                                                        : Tensor::copyOf(DType::Int8, {std::ssize(plain)}, plain)),
                                   {geometry.outputs(), -1});
  ValueId scales = op.floats(form.scales());
  if (encoded.input_scale() != 0 && encoded.output_scale() != 0)
    scales = affine(b, scales, encoded.input_scale() / encoded.output_scale(), 0);
  ValueId bias =
      cast(b, b.constant(Tensor::copyOf(DType::Int32, {geometry.outputs()}, bytesOf(form.bias()))), DType::Float32);
  if (form.zero() != 0) {
    const ValueId sums = reduce(b, cast(b, levels, DType::Float32), Reduction::Sum, {1}, false);
    bias = apply(b, Function::Add, {bias, affine(b, sums, form.zero(), 0)});
  }
  const ValueId steps = convolveWith(op, geometry, dequantize(b, image, scalingOf(b, 1, form.zero())),
                                     dequantize(b, levels, {scales}), apply(b, Function::Multiply, {bias, scales}));
  const bool rectifies = geometry.relu() || geometry.relu6();
  if (form.output_type() == wire::ElementType::Float) return rectifies ? relu(b, steps) : steps;
  return toLevels(b, steps, scalingOf(b, 1, 0),
                  {DType::Int8, rectifies ? form.output_zero() : form.lowest(), form.highest()});
}

ValueId integerConvolution(Op& op) {
  Builder& b = op.b;
  const wire::IntegerForm& form = orDefaults(convOf(op).integer_form());
  const wire::EncodedWeights& encoded = orDefaults(convOf(op).encoded());
  return op.onImage([&](ValueId image) {
    if (form.bias() && form.scales()) return convolveLevels(op, form, image);
    // The ranges of the tensors then tell how to round.
    if (isFloat(b.dtype(image))) return convolve(op, convOf(op), image);
    const ValueId sums =
        convolve(op, convOf(op), dequantize(b, image, scalingOf(b, encoded.input_scale(), form.zero())));
    if (form.output_type() == wire::ElementType::Float) return sums;
    return toLevels(b, sums, scalingOf(b, encoded.output_scale(), form.output_zero()),
                    {DType::Int8, form.lowest(), form.highest()});
  });
}

/// From [channels, outputs of a group, kernel...] to the order of `spatialConvTranspose`.
ValueId transposedWeights(Builder& b, ValueId weights, int64_t outputs, int64_t groups, const Dims& kernel) {
  require(groups > 0, "it has no groups");
  const ValueId grouped = reshapeTo(b, weights, {groups, -1, outputs / groups, elementCount(kernel)});
  Shape shape{outputs};
  shape.append(kernel);
  shape.append(-1);
  return reshapeTo(b, transpose(b, grouped, {0, 2, 3, 1}), shape);
}

ValueId deconvolution(Op& op) {
  Builder& b = op.b;
  const wire::ConvGeometry& geometry = geometryOf(op);
  const size_t tensors = op.inputCount() - (geometry.has_output_shape() ? 1 : 0);
  const int64_t groups = statedGroups(op, geometry);
  const ValueId weights =
      transposedWeights(b, tensors > 1 ? op.input(1) : storedWeights(op, convOf(op), WeightUse::Floats),
                        geometry.outputs(), groups, kernelOf(geometry));
  const ValueId bias = tensors > 1 ? inputBias(op, tensors) : decodeBias(op, convOf(op));
  const Window window = paddedWindow(geometry);
  const ValueId size = geometry.has_output_shape() ? sliceAxis(b, op.input(op.inputCount() - 1), 0, 1, 3) : kNone;
  const bool extended = countOf(geometry.extra_output()) != 0 && window.padding == Padding::Explicit;
  return op.onImage([&](ValueId image) {
    return activate(b, geometry,
                    convTranspose(b, image, weights, bias, window, groups, size,
                                  extended ? dimsOf(geometry.extra_output()) : Dims{0, 0}));
  });
}

ValueId volumeConvolution(Op& op) {
  Builder& b = op.b;
  const wire::Conv3D& stored = orDefaults(op.wire.parameters_as_Conv3D());
  const wire::VolumeGeometry& geometry = orDefaults(stored.geometry());
  if (op.inputCount() > 1) unsupported("weights or a shape as inputs");
  const Dims kernel = dimsOf(geometry.kernel());
  Window window = volumeWindow(dimsOf(geometry.strides()), geometry.padding(), dimsOf(geometry.pads()));
  if (countOf(geometry.dilations()) != 0) window.dilations = dimsOf(geometry.dilations());
  const ValueId weights = op.floats(stored.weights(), stored.external());
  const ValueId bias = op.floats(stored.bias(), stored.external(), 1);
  return activate(b, geometry, op.onChannelsLast([&](ValueId x) {
    if (op.wire.type() == Type::ConvTranspose3D) {
      return spatialConvTranspose(b, x, transposedWeights(b, weights, geometry.outputs(), geometry.groups(), kernel),
                                  bias, window, geometry.groups(), kNone, dimsOf(geometry.extra_output()));
    }
    Shape shape{geometry.outputs(), -1};
    shape.append(kernel);
    return spatialConv(b, x, toChannelsLast(b, reshapeTo(b, weights, shape)), bias, window, geometry.groups());
  }));
}

/// The largest sum of a pixel and its weight in each window.
ValueId dilation(Op& op) {
  Builder& b = op.b;
  const wire::ConvGeometry& geometry = geometryOf(op);
  const ValueId weights = toChannelsLast(
      b, reshapeTo(b, op.floats(convOf(op).weights()), {1, -1, geometry.kernel_y(), geometry.kernel_x()}));
  const auto columnsOf = [&](ValueId image) {
    return imageToColumns(b, image, kernelOf(geometry), convolutionWindow(geometry));
  };
  return op.onImage([&](ValueId image) {
    // Padding is zeros, so a plane of ones tells where it lies.
    const ValueId inside = columnsOf(expand(b, b.scalar(1), shapeOf(b, sliceAxis(b, image, 3, 0, 1))));
    const ValueId sums = apply(b, Function::Add, {columnsOf(image), weights});
    return reduce(b, apply(b, Function::Select, {inside, sums, b.scalar(-INFINITY)}), Reduction::Max, {3, 4}, false);
  });
}

/// To [channels * kernel, batch * windows].
ValueId unfoldColumns(Op& op) {
  Builder& b = op.b;
  requireRank(b.tensor(op.input(0)), 4, "the input");
  const ValueId columns = imageToColumns(b, convertLayout(b, op.input(0), op.layoutOf(0), Layout::NHWC),
                                         kernelOf(geometryOf(op)), convolutionWindow(geometryOf(op)));
  return flatten(b, transpose(b, columns, {5, 3, 4, 0, 1, 2}), 3);
}

ValueId foldColumns(Op& op) {
  Builder& b = op.b;
  const ValueId x = b.rank(op.input(0)) == 2 ? unsqueeze(b, op.input(0), {0}) : op.input(0);
  return foldPlanarColumns(b, x, asInt64List(b, op.input(1)), kernelOf(geometryOf(op)), paddedWindow(geometryOf(op)));
}

ValueId innerProduct(Op& op) {
  Builder& b = op.b;
  const wire::InnerProduct& stored = orDefaults(op.wire.parameters_as_InnerProduct());
  if (stored.transposed() || stored.axis() > 1 || stored.axis() < 0) unsupported("transposed weights or another axis");
  const ValueId weights =
      decodeWeights(op, stored.weights(), stored.encoded(), nullptr, stored.outputs(), WeightUse::Product);
  require(b.rank(op.input(0)) >= 2, "the input is ", b.tensor(op.input(0)));
  const ValueId sums =
      matMul(b, flatten(b, op.input(0), 1), weights, stored.has_bias() != 0 ? op.floats(stored.bias()) : kNone, true);
  return unsqueeze(b, sums, Dims::range(2, b.rank(op.input(0))));
}

template <class Options>
ValueId multiply(Op& op, const Options& options) {
  Builder& b = op.b;
  const bool turns = options.transpose_left() && b.rank(op.input(0)) > 1;
  const ValueId product = matMul(b, turns ? swapLastAxes(b, op.input(0)) : op.input(0), op.input(1), kNone,
                                 options.transpose_right() && b.rank(op.input(1)) > 1);
  return op.inputCount() > 2 ? apply(b, Function::Add, {product, op.input(2)}) : product;
}

constexpr Translation<Type, Op> kOperators[] = {
    {Type::BatchMatMul, [](Op& op) { return multiply(op, orDefaults(op.wire.parameters_as_BatchMatMul())); }},
    {Type::Col2Im, foldColumns},
    {Type::ConvInt8, integerConvolution},
    {Type::ConvTranspose3D, volumeConvolution},
    {Type::Convolution, convolution},
    {Type::Convolution3D, volumeConvolution},
    {Type::ConvolutionDepthwise, convolution},
    {Type::Deconvolution, deconvolution},
    {Type::DeconvolutionDepthwise, deconvolution},
    {Type::DepthwiseConvInt8, integerConvolution},
    {Type::Dilation2D, dilation},
    {Type::Im2Col, unfoldColumns},
    {Type::InnerProduct, innerProduct},
    {Type::MatMul, [](Op& op) { return multiply(op, orDefaults(op.wire.parameters_as_MatMul())); }},
};

}  // namespace

Window convolutionWindow(const wire::ConvGeometry& geometry) {
  Window window = paddedWindow(geometry);
  if (geometry.padding() != wire::PadRule::Valid) return window;
  // MNN would shift the windows and yet count them as if there were no padding.
  if (window.before != Dims{0, 0}) unsupported("both the rule VALID and padding");
  window.after = {0, 0};
  return window;
}

ValueId convolve(const Op& op, const wire::Conv& stored, ValueId image) {
  Builder& b = op.b;
  const wire::ConvGeometry& geometry = orDefaults(stored.geometry());
  const Window window = convolutionWindow(geometry);
  // The converter writes a matrix product as a convolution of single pixels.
  const bool isProduct = b.shape(image).slice(1, 3) == Dims{1, 1} && kernelOf(geometry) == Dims{1, 1} &&
                         window.before == Dims{0, 0} && window.after == Dims{0, 0} && statedGroups(op, geometry) == 1;
  const bool inIntegers = op.wire.type() == Type::ConvInt8 || op.wire.type() == Type::DepthwiseConvInt8 ||
                          runsInIntegers(op.wire, *op.scope.context().facts);
  const WeightUse otherwise = isProduct ? WeightUse::Product : WeightUse::Floats;
  const ValueId weights = storedWeights(op, stored, inIntegers ? WeightUse::Integers : otherwise);
  return activate(b, geometry, convolveWith(op, geometry, image, weights, decodeBias(op, stored)));
}

Table convolutionOperators() { return kOperators; }

}  // namespace ocellus::mnn
