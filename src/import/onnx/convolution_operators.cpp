#include "base/arithmetic.h"
#include "import/onnx/window.h"
#include "ops/checks.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/grid_sample.h"
#include "ops/indexing.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/patches.h"
#include "ops/shape_composites.h"
#include "ops/spatial.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;
using enum Function;

Shape staticShape(Builder& b, ValueId x) { return b.known(shapeOf(b, x), "the shape of an input").toDims(); }

ValueId convolution(Op& op) {
  Builder& b = op.b;
  const Window window = windowOf(op, spatialAxesOf(op));
  op.find("kernel_shape");      // The weight says the same.
  staticShape(b, op.input(1));  // The primitive needs it.
  return toChannelsFirst(b, spatialConv(b, toChannelsLast(b, op.input(0)), toChannelsLast(b, op.input(1)),
                                        op.optionalInput(2), window, op.integer("group", 1)));
}

ValueId fusedConvolution(Op& op) {
  Builder& b = op.b;
  ValueId y = convolution(op);
  if (op.optionalInput(3) != kNone) y = apply(b, Add, {y, op.input(3)});
  const AttributeProto* parameters = op.find("activation_params");
  const auto parameter = [&](size_t i) {
    require(parameters != nullptr && i < parameters->floats.size(), "the activation lacks a parameter");
    return parameters->floats[i];
  };
  switch (op.choice("activation", {"", "Relu", "Tanh", "Sigmoid", "LeakyRelu", "Clip", "HardSigmoid"})) {
    case 0: return y;
    case 1: return relu(b, y);
    case 2: return apply(b, Tanh, {y});
    case 3: return apply(b, Sigmoid, {y});
    case 4: return applyScalar(b, Prelu, y, parameter(0));
    case 5: return clamp(b, y, parameter(0), parameter(1));
    default: return hardSigmoid(b, y, parameter(0), parameter(1));
  }
}

ValueId transposedConvolution(Op& op) {
  Builder& b = op.b;
  const size_t axes = spatialAxesOf(op);
  Window window = windowOf(op, axes);
  op.find("kernel_shape");
  const int64_t groups = op.integer("group", 1);
  // From [channels, outputs / groups, kernel...].
  const Shape stored = staticShape(b, op.input(1));
  require(stored.size() == axes + 2 && groups > 0, "the weight or the group count is not valid");
  const Dims kernel = stored.slice(2, stored.size());
  Shape shape{-1};
  shape.append(kernel);
  shape.append(stored[0] / groups);
  const ValueId grouped = reshapeTo(b, op.input(1), {groups, stored[0] / groups, -1, elementCount(kernel)});
  const ValueId weight = reshapeTo(b, transpose(b, grouped, {0, 2, 3, 1}), shape);

  Dims size = op.dims("output_shape");
  // Some writers put the batch and the channels first.
  if (size.size() == axes + 2) size = size.slice(2, size.size());
  if (!size.empty() && window.padding == Padding::Explicit) window.padding = Padding::SameLower;
  return toChannelsFirst(
      b, spatialConvTranspose(b, toChannelsLast(b, op.input(0)), weight, op.optionalInput(2), window, groups,
                              size.empty() ? kNone : b.list(size), op.dims("output_padding")));
}

ValueId causalConvolution(Op& op) {
  Builder& b = op.b;
  requireRank(b.tensor(op.input(0)), 3, "the input");
  requireShape(b.tensor(op.input(1)), {b.shape(op.input(0))[1], 1, kUnknown}, "the weight");
  const Shape weight = staticShape(b, op.input(1));
  // A convolution needs one window at least, so where the input may be empty there is one to spare.
  const int64_t spare = b.shape(op.input(0))[2] > 0 ? 0 : 1;
  const Window window{{1}, {op.integer("dilation", 1)}, Padding::Explicit, {0}, {spare}};
  window.check(1);
  const int64_t history = checkedMultiply(weight[2] - 1, window.dilations[0]);
  const bool activates = op.choice("activation", {"none", "silu", "swish"}) != 0;

  const ValueId x = toChannelsLast(b, op.input(0));
  const ValueId past = op.optionalInput(3);
  if (past != kNone) requireShape(b.tensor(past), {kUnknown, weight[0], history}, "the past state");
  const ValueId all = past == kNone ? pad(b, x, {1}, b.list({history}), b.list({0}), PadMode::Constant, kNone)
                                    : concat(b, {toChannelsLast(b, past), x}, 1);
  ValueId y = spatialConv(b, all, toChannelsLast(b, op.input(1)), op.optionalInput(2), window, weight[0]);
  if (activates) y = apply(b, Silu, {y});
  if (spare != 0) y = sliceAxis(b, y, 1, 0, -spare);
  const ValueId present = slice(b, all, {1}, sizeOfAxes(b, x, 1, 2), b.list({INT64_MAX}));
  return op.many({toChannelsFirst(b, y), toChannelsFirst(b, present)});
}

/// Where the taps of an ordinary convolution fall: [windows, taps, axes], from the images' outer edges.
Tensor tapPositions(const Shape& windows, const Dims& kernel, const Window& window) {
  const Tensor positions =
      Tensor::allocate(DType::Float32, {elementCount(windows), elementCount(kernel), std::ssize(kernel)});
  Shape both = windows;
  both.append(kernel);
  size_t next = 0;
  forEachIndex(both, [&](const Index& at, size_t /*ordinal*/) {
    for (size_t i = 0; i < kernel.size(); ++i) {
      const int64_t pixel =
          at.at(i) * window.strides[i] - window.before[i] + at.at(kernel.size() + i) * window.dilations[i];
      positions.setReal(next++, static_cast<double>(pixel) + 0.5);
    }
  });
  return positions;
}

/// The displaced taps are sampled as a grid, and one convolution then sums each window's.
ValueId deformableConvolution(Op& op) {
  Builder& b = op.b;
  const size_t axes = spatialAxesOf(op);
  if (axes == 1) unsupported("one spatial axis");
  const Window window = windowOf(op, axes);
  op.find("kernel_shape");
  requireRank(b.tensor(op.input(1)), axes + 2, "the weight");
  const Shape input = staticShape(b, op.input(0));
  const Shape weight = staticShape(b, op.input(1));
  const Dims sizes = input.slice(2, input.size());
  const Dims kernel = weight.slice(2, weight.size());
  const int64_t batch = input[0];
  const int64_t taps = elementCount(kernel);
  const int64_t parts = op.integer("offset_group", 1);
  require(parts >= 1 && input[1] % parts == 0, input[1], " channels do not divide into ", parts, " offset groups");
  Shape windows;
  for (size_t i = 0; i < axes; ++i) {
    const int64_t room =
        sizes[i] + window.before[i] + window.after[i] - checkedMultiply(kernel[i] - 1, window.dilations[i]);
    windows.append(ceilDivide(std::max<int64_t>(room, 0), window.strides[i]));
  }
  const auto shapeWith = [](Shape first, const Shape& rest) {
    first.append(rest);
    return first;
  };
  // Each offset group becomes an image of its own. These are [images, windows, taps, numbers].
  const int64_t images = checkedMultiply(batch, parts);
  const auto byTap = [&](ValueId x, int64_t numbers, const char* what) {
    requireShape(b.tensor(x), shapeWith({batch, elementCount({parts, taps, numbers})}, windows), what);
    return transpose(b, reshapeTo(b, x, {images, taps, numbers, elementCount(windows)}), {0, 3, 1, 2});
  };
  const ValueId pixels =
      apply(b, Add,
            {byTap(op.input(2), std::ssize(sizes), "the offsets"), b.constant(tapPositions(windows, kernel, window))});
  const ValueId unit = apply(b, Divide, {pixels, cast(b, b.list(sizes), DType::Float32)});
  const ValueId grid = slice(b, unit, {3}, b.list({-1}), b.list({INT64_MIN}), b.list({-1}));
  const ValueId image = toChannelsLast(b, reshapeTo(b, op.input(0), shapeWith({images, input[1] / parts}, sizes)));
  ValueId samples = gridSample(b, image, axes == 3 ? unsqueeze(b, grid, {1}) : grid,
                               {GridFilter::Linear, GridBorder::Zeros, GridRange::UnitEdges});
  if (axes == 3) samples = squeeze(b, samples, {1});
  if (op.optionalInput(4) != kNone) samples = apply(b, Multiply, {samples, byTap(op.input(4), 1, "the mask")});

  const ValueId apart = reshapeTo(b, samples, {batch, parts, elementCount(windows) * taps, input[1] / parts});
  const ValueId patches =
      reshapeTo(b, transpose(b, apart, {0, 2, 1, 3}), {batch, elementCount(windows), taps, input[1]});
  const ValueId row = reshapeTo(b, toChannelsLast(b, op.input(1)), {weight[0], 1, taps, weight[1]});
  Shape shape = shapeWith({batch}, windows);
  shape.append(weight[0]);
  return toChannelsFirst(b,
                         reshapeTo(b, conv(b, patches, row, op.optionalInput(3), {}, op.integer("group", 1)), shape));
}

ValueId foldColumns(Op& op) {
  Builder& b = op.b;
  const Dims kernel = op.constantList(2, "the block shape");
  const Window window = windowOf(op, kernel.size());
  return foldPlanarColumns(b, op.input(0), op.input(1), kernel, window);
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"CausalConvWithState", causalConvolution},
    {"Col2Im", foldColumns},
    {"Conv", convolution},
    {"ConvTranspose", transposedConvolution},
    {"DeformConv", deformableConvolution},
    {"com.microsoft.FusedConv", fusedConvolution},
};

}  // namespace

Table convolutionOperators() { return kOperators; }

}  // namespace ocellus::onnx
