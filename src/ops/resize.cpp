#include "ops/resize.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"

namespace ocellus::ops {
namespace {

void infer(Call& call) {
  const Tensor& target = call.input(1);
  const Dims axes = axesOf(call);
  requireFloat32(call);
  agreedSize(elementCount(target.shape()), static_cast<int64_t>(axes.size()), "the numbers of sizes and of axes");
  Shape shape = call.shape(0);
  for (size_t i = 0; i < axes.size(); ++i) {
    int64_t& size = shape[axes[i]];
    if (!target.hasData()) {
      size = kUnknown;
    } else if (isInteger(target.dtype())) {
      require(target.integer(i) >= 0 && (size != 0 || target.integer(i) == 0), "cannot resize to ", target.integer(i));
      size = target.integer(i);
    } else {
      require(target.real(i) > 0, "a scale factor is not positive");
      // In float, as the native runtimes compute it.
      if (size != kUnknown) size = saturateToInteger(static_cast<float>(size) * static_cast<float>(target.real(i)));
    }
  }
  call.outputs.emplace_back(DType::Float32, shape);
}

/// Input size over output size.
struct Ratio {
  double from;
  double to;
  bool isFromFactor = false;

  /// Divides last, so that whole positions come out exact. A factor such as 1.1 was rounded to
  /// float, and only a quotient that is rounded likewise makes 11 / 1.1 whole again.
  double times(double position) const {
    const double exact = position * from / to;
    return isFromFactor ? static_cast<float>(exact) : exact;
  }
};

double sourcePosition(Coordinates rule, double i, const Ratio& ratio, double inputSize, double outputSize) {
  switch (rule) {
    case Coordinates::Asymmetric: return ratio.times(i);
    case Coordinates::PixelCentre: return ratio.times(i + 0.5);
    case Coordinates::AlignCorners: return outputSize > 1 ? i * (inputSize - 1) / (outputSize - 1) : 0;
    default: return rule == Coordinates::HalfPixel || outputSize > 1 ? ratio.times(i + 0.5) - 0.5 : 0;
  }
}

double nearest(Sampling sampling, double position) {
  switch (sampling) {
    case Sampling::Floor: return std::floor(position);
    case Sampling::Ceil: return std::ceil(position);
    case Sampling::RoundHalfDown: return std::ceil(position - 0.5);
    default: return std::floor(position + 0.5);
  }
}

void evaluate(const Call& call) {
  const Dims strides = denseStrides(call.shape(0));
  std::vector<ResizeTaps> taps;
  Shape counts;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    taps.push_back(resizeTaps(call, axis));
    counts.append(static_cast<int64_t>(taps.back().count));
  }
  forEachIndex(call.output().shape(), [&](const Index& at, size_t ordinal) {
    double sum = 0;
    forEachIndex(counts, [&](const Index& tap, size_t /*ordinal*/) {
      double weight = 1;
      int64_t offset = 0;
      for (size_t axis = 0; axis < strides.size(); ++axis) {
        const auto entry = static_cast<size_t>(at.at(axis) * counts[axis] + tap.at(axis));
        weight *= taps[axis].weights[entry];
        offset += taps[axis].positions[entry] * strides[axis];
      }
      sum += weight * call.input(0).floats()[offset];
    });
    call.output().floats()[ordinal] = static_cast<float>(sum);
  });
}

}  // namespace

const Operator kResize{
    .signature =
        "resize(Tensor x, Tensor target, *, int[] axes, Sampling sampling, Coordinates coordinates, "
        "float cubic) -> Tensor",
    .infer = infer,
    .evaluate = evaluate,
    .sizing = {"target"},
};

ValueId resize(Builder& b, ValueId x, const Dims& axes, ValueId target, const ResizeOptions& options) {
  return b.emit(kResize, {x, target},
                {axes, attribute(options.sampling), attribute(options.coordinates), options.cubicCoefficient});
}

double cubicWeight(double distance, double a) {
  const double d = std::abs(distance);
  return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : ((a * d - 5 * a) * d + 8 * a) * d - 4 * a;
}

bool ResizeTaps::isIdentity(int64_t inputSize) const {
  return count == 1 && static_cast<int64_t>(positions.size()) == inputSize &&
         std::ranges::adjacent_find(positions) == positions.end();
}

ResizeTaps resizeTaps(const Call& call, size_t axis) {
  const auto inputSize = static_cast<double>(call.shape(0)[axis]);
  const auto outputSize = static_cast<double>(call.output().shape()[axis]);
  Ratio ratio{inputSize, outputSize};
  const Dims axes = axesOf(call);
  for (size_t i = 0; i < axes.size(); ++i) {
    if (axes[i] == static_cast<int64_t>(axis) && isFloat(call.input(1).dtype()))
      ratio = {1, call.input(1).real(i), true};
  }
  const bool unchanged = ratio.from == ratio.to;
  Sampling sampling = unchanged ? Sampling::Floor : call.choice<Sampling>("sampling");
  if (sampling == Sampling::CeilIfShrinking) sampling = ratio.to < ratio.from ? Sampling::Ceil : Sampling::Floor;
  const Coordinates rule = unchanged ? Coordinates::Asymmetric : call.choice<Coordinates>("coordinates");
  const double cubic = call.real("cubic");

  ResizeTaps taps;
  taps.count = sampling == Sampling::Cubic ? 4 : (sampling == Sampling::Linear ? 2 : 1);
  const auto add = [&](double position, double weight) {
    taps.positions.push_back(static_cast<uint32_t>(std::clamp(position, 0.0, inputSize - 1)));
    taps.weights.push_back(static_cast<float>(weight));
  };
  for (int64_t i = 0; i < call.output().shape()[axis]; ++i) {
    const double position = sourcePosition(rule, static_cast<double>(i), ratio, inputSize, outputSize);
    const double base = std::floor(position);
    if (sampling == Sampling::Cubic) {
      for (const double step : {-1, 0, 1, 2}) add(base + step, cubicWeight(base + step - position, cubic));
    } else if (sampling == Sampling::Linear) {
      add(base, base + 1 - position);
      add(base + 1, position - base);
    } else {
      add(nearest(sampling, position), 1);
    }
  }
  return taps;
}

}  // namespace ocellus::ops
