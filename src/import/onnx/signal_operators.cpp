// Fourier transforms, and the windows and filter banks that go with them.
#include <cmath>
#include <numbers>

#include "base/arithmetic.h"
#include "import/onnx/operator.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/fourier.h"
#include "ops/math_composites.h"
#include "ops/patches.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;

ValueId transform(Op& op) {
  int64_t axis = op.opset < 20 ? op.integer("axis", 1) : -2;
  if (op.optionalInput(2) != kNone) axis = op.constantInteger(2, "the axis");
  const bool inverse = op.flag("inverse");
  if (!op.flag("onesided")) return dft(op.b, op.input(0), axis, op.optionalInput(1), inverse);
  return (inverse ? inverseHalfDft : halfDft)(op.b, op.input(0), axis, op.optionalInput(1));
}

ValueId shortTimeTransform(Op& op) {
  Builder& b = op.b;
  // PyTorch leaves out the last axis of a real signal.
  const ValueId signal = b.rank(op.input(0)) == 2 ? unsqueeze(b, op.input(0), {2}) : op.input(0);
  requireRank(b.tensor(signal), 3, "the signal");
  const ValueId window = op.optionalInput(2);
  if (window != kNone) requireRank(b.tensor(window), 1, "the window");
  const ValueId size = window != kNone ? sizeOfAxes(b, window, 0, 1) : sizeOfAxes(b, signal, 1, 2);
  const int64_t length = op.optionalInput(3) != kNone ? op.constantInteger(3, "the frame length")
                                                      : b.known(size, "the frame length").integer(0);
  ValueId frames = unfold(b, signal, 1, length, op.constantInteger(1, "the frame step"));
  if (window != kNone) {
    requireShape(b.tensor(window), {length}, "the window");
    frames = scaleChannels(b, frames, 2, window, kNone);
  }
  return op.flag("onesided", true) ? halfDft(b, frames, 2, kNone) : dft(b, frames, 2, kNone, false);
}

ValueId asOutputType(Op& op, const Tensor& values) {
  return cast(op.b, op.b.constant(values), dtypeOf(op.integer("output_datatype", 1)));
}

/// a - b cos(x) + c cos(2x) over one period.
ValueId cosineWindow(Op& op, double a, double b, double c) {
  const int64_t size = op.constantInteger(0, "the size");
  require(size >= 0, "the size is ", size);
  const auto period = static_cast<double>(op.flag("periodic", true) ? size : size - 1);
  const Tensor window = Tensor::allocate(DType::Float64, {size});
  for (size_t i = 0; i < window.count(); ++i) {
    const double x = 2 * std::numbers::pi * static_cast<double>(i) / period;
    window.setReal(i, a - b * std::cos(x) + c * std::cos(2 * x));
  }
  return asOutputType(op, window);
}

ValueId hammingWindow(Op& op) {
  if (op.opset < 29) return cosineWindow(op, 25.0 / 46, 21.0 / 46, 0);
  return cosineWindow(op, op.real("alpha", 0.54), op.real("beta", 0.46), 0);
}

/// Triangles whose corners are evenly spaced in mels, and then moved down to whole bins.
ValueId melWeights(Op& op) {
  const auto number = [&](size_t input) {
    const Tensor& value = op.b.known(op.input(input), "a parameter of the filters");
    require(value.count() == 1 && value.real(0) >= 0, "the input ", input, " must be one number that is not negative");
    return value.real(0);
  };
  const int64_t bands = saturateToInteger(number(0));
  const int64_t bins = saturateToInteger(number(1)) / 2 + 1;
  const Tensor weights = Tensor::zeros(DType::Float64, {bins, bands});
  // The logarithm's base and the scale of mels cancel out.
  const double low = std::log1p(number(3) / 700);
  const double step = (std::log1p(number(4) / 700) - low) / (number(0) + 2);
  require(step >= 0, "the upper edge is below the lower one");
  const auto corner = [&](int64_t i) {
    const double hertz = i == 0 ? number(3) : 700 * (std::exp(low + static_cast<double>(i) * step) - 1);
    const int64_t bin = saturateToInteger((number(1) + 1) * hertz / number(2));
    require(bin < bins || (i == bands + 1 && bin == bins), "a filter lies beyond the spectrum");
    return bin;
  };
  for (int64_t band = 0; band < bands; ++band) {
    const int64_t peak = corner(band + 1);
    for (const int64_t foot : {corner(band), corner(band + 2)}) {
      for (int64_t bin = std::min(foot, peak) + 1; bin < std::max(foot, peak); ++bin) {
        weights.setReal(toSize(bin * bands + band), static_cast<double>(bin - foot) / static_cast<double>(peak - foot));
      }
    }
    weights.setReal(toSize(peak * bands + band), 1);
  }
  return asOutputType(op, weights);
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"BlackmanWindow", [](Op& op) { return cosineWindow(op, 0.42, 0.5, 0.08); }},
    {"DFT", transform},
    {"HammingWindow", hammingWindow},
    {"HannWindow", [](Op& op) { return cosineWindow(op, 0.5, 0.5, 0); }},
    {"MelWeightMatrix", melWeights},
    {"STFT", shortTimeTransform},
};

}  // namespace

Table signalOperators() { return kOperators; }

}  // namespace ocellus::onnx
