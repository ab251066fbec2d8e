#include "ops/convolution.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"
#include "ops/elementwise.h"

namespace ocellus::ops {
namespace {

Dims kernelOf(const Call& call) {
  requireRank(call.input(1), 4, "the weight");
  if (!isStatic(call.shape(1))) throw NotYetKnown("the shape of a weight");
  return call.shape(1).slice(1, 3);
}

void inferWith(Call& call, const WindowAxes& axes) {
  requireFloat32(call, 3);
  const Shape& weight = call.shape(1);
  const int64_t groups = call.integer("groups");
  require(groups >= 1 && weight[0] % groups == 0, weight[0], " outputs do not divide into ", groups, " groups");
  agreedSize(call.shape(0)[3], checkedMultiply(weight[3], groups), "the channels of the input and of the weight");
  if (call.inputs[2] != nullptr) {
    requireRank(call.input(2), 1, "the bias");
    agreedSize(call.shape(2)[0], weight[0], "the outputs of the bias and of the weight");
  }
  call.outputs.emplace_back(DType::Float32, Shape{call.shape(0)[0], axes[0].output, axes[1].output, weight[0]});
}

/// `source` gives the input position that a tap carries to an output position, or -1 for none.
void evaluateWith(const Call& call, const WindowAxes& axes, int64_t (*source)(const WindowAxis&, int64_t, int64_t)) {
  const Shape& weightShape = call.shape(1);
  const int64_t depth = weightShape[3];
  const int64_t outputsPerGroup = weightShape[0] / call.integer("groups");
  const Dims inputStrides = denseStrides(call.shape(0));
  const Dims weightStrides = denseStrides(weightShape);
  forEachIndex(call.output().shape(), [&](const Index& at, size_t ordinal) {
    const int64_t channel = at.at(3);
    double sum = call.inputs[2] ? call.input(2).floats()[channel] : 0;
    for (int64_t ky = 0; ky < axes[0].kernel; ++ky) {
      const int64_t y = source(axes[0], at.at(1), ky);
      for (int64_t kx = 0; kx < axes[1].kernel; ++kx) {
        const int64_t x = source(axes[1], at.at(2), kx);
        if (!axes[0].isInside(y) || !axes[1].isInside(x)) continue;
        const float* pixel =
            call.input(0).floats() + Index{at.at(0), y, x, channel / outputsPerGroup * depth}.offset(inputStrides);
        const float* weights = call.input(1).floats() + Index{channel, ky, kx, 0}.offset(weightStrides);
        for (int64_t c = 0; c < depth; ++c) sum += static_cast<double>(pixel[c]) * weights[c];
      }
    }
    call.output().floats()[ordinal] = static_cast<float>(sum);
  });
  evaluateEpilogue(call);
}

int64_t gatheredFrom(const WindowAxis& axis, int64_t output, int64_t tap) { return axis.position(output, tap); }

int64_t scatteredFrom(const WindowAxis& axis, int64_t output, int64_t tap) {
  const int64_t distance = output - axis.position(0, tap);
  return distance % axis.stride == 0 ? distance / axis.stride : -1;
}

}  // namespace

WindowAxes convWindow(const Call& call) { return slideWindow(call, kernelOf(call), Rounding::Floor, false); }

WindowAxes convTransposeWindow(const Call& call) {
  WindowAxes axes = declaredWindow(call, kernelOf(call));
  const auto padding = call.choice<Padding>("padding");
  const Dims& extra = call.dims("extra");
  const bool sized = call.inputs[3] != nullptr;
  const std::optional<Dims> size = sized ? integerList(call.input(3), 2, "the output size") : std::nullopt;
  require(extra.size() == 2, "the output padding needs two numbers");
  for (size_t i = 0; i < 2; ++i) {
    WindowAxis& axis = axes[i];
    require(extra[i] >= 0 && (!size || (*size)[i] > 0), "the output size is not valid");
    if (axis.input == kUnknown || (sized && !size)) continue;
    const int64_t full = checkedAdd((axis.input - 1) * axis.stride + axis.span(), extra[i]);
    axis.output = padding == Padding::Explicit ? full - axis.before - axis.after : axis.input * axis.stride;
    if (size) axis.output = (*size)[i];
    require(axis.output >= 0, "the padding removes more than the whole output");
    if (padding != Padding::Explicit) splitPadding(axis, full - axis.output, padding);
  }
  return axes;
}

const Operator kConv{
    .signature = "conv(Tensor x, Tensor weight, Tensor? bias, Tensor[] operands, *, " OCELLUS_WINDOW_ARGUMENTS
                 ", int groups, Program epilogue) -> Tensor",
    .infer = [](Call& call) { inferWith(call, convWindow(call)); },
    .evaluate = [](const Call& call) { evaluateWith(call, convWindow(call), gatheredFrom); },
};

const Operator kConvTranspose{
    .signature =
        "conv_transpose(Tensor x, Tensor weight, Tensor? bias, Tensor? size, Tensor[] operands, "
        "*, " OCELLUS_WINDOW_ARGUMENTS ", int groups, int[2] extra, Program epilogue) -> Tensor",
    .infer = [](Call& call) { inferWith(call, convTransposeWindow(call)); },
    .evaluate = [](const Call& call) { evaluateWith(call, convTransposeWindow(call), scatteredFrom); },
    .sizing = {"size"},
};

ValueId conv(Builder& b, ValueId x, ValueId weight, ValueId bias, const Window& window, int64_t groups) {
  return b.emit(kConv, {x, weight, bias}, window.attributes({groups, Program()}));
}

ValueId convTranspose(Builder& b, ValueId x, ValueId weight, ValueId bias, const Window& window, int64_t groups,
                      ValueId size, const Dims& extra) {
  return b.emit(kConvTranspose, {x, weight, bias, size}, window.attributes({groups, extra, Program()}));
}

}  // namespace ocellus::ops
