#include "ops/resize.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"
#include "ops/indexing.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

void infer(Call& call) {
  const Tensor& target = call.input(1);
  const Dims axes = axesOf(call);
  if (const Tensor* region = call.inputs[2]) {
    require(region->hasData() && region->count() == 2 * axes.size(), "the region needs two numbers for each axis");
  }
  require(call.inputs[2] || call.choice<Coordinates>("coordinates") != Coordinates::Region, "the region is missing");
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
      if (size == kUnknown) continue;
      // Rounding down happens in float, as the native runtimes do it.
      size = saturateToInteger(call.integer("round_size") != 0
                                   ? static_cast<double>(size) * target.real(i) + 0.5
                                   : static_cast<float>(size) * static_cast<float>(target.real(i)));
    }
  }
  call.outputs.emplace_back(call.input(0).dtype(), shape);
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

/// Where the outputs along one axis fall in the input.
struct AxisMap {
  AxisMap(const Call& call, size_t axis)
      : rule(call.choice<Coordinates>("coordinates")),
        input(static_cast<double>(call.shape(0)[axis])),
        output(static_cast<double>(call.output().shape()[axis])),
        ratio{input, output} {
    const Dims axes = axesOf(call);
    for (size_t i = 0; i < axes.size(); ++i) {
      if (axes[i] != static_cast<int64_t>(axis)) continue;
      if (isFloat(call.input(1).dtype())) ratio = {1, call.input(1).real(i), true};
      if (rule != Coordinates::Region) continue;
      start = call.input(2).real(i);
      end = call.input(2).real(axes.size() + i);
      require(std::isfinite(static_cast<float>(end - start)), "the region is not finite");
    }
  }

  bool isUnchanged() const { return ratio.from == ratio.to && start == 0 && end == 1; }

  double position(double i) const {
    using enum Coordinates;
    const double exactOutput = input * ratio.to / ratio.from;
    switch (isUnchanged() ? Asymmetric : rule) {
      case Asymmetric: return ratio.times(i);
      case PixelCentre: return ratio.times(i + 0.5);
      case AlignCorners: return output > 1 ? i * (input - 1) / (output - 1) : 0;
      case AlignScaledCorners:
        // A size that is whole but for the rounding of its factor counts as whole.
        return output > 1 ? i * (input - 1) / (static_cast<float>(exactOutput) - 1) : 0;
      case HalfPixelCentred: return input / 2 + ratio.times(i + 0.5 - output / 2) - 0.5;
      case Region: {
        const double span = (end - start) * (input - 1);
        return static_cast<float>(start * (input - 1) + (output > 1 ? i * span / (output - 1) : span / 2));
      }
      default: return rule == HalfPixel || output > 1 ? ratio.times(i + 0.5) - 0.5 : 0;
    }
  }

  Coordinates rule;
  double input;
  double output;
  Ratio ratio;
  double start = 0;
  double end = 1;
};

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
  const Tensor& output = call.output();
  const auto [lowest, highest] = limitsOf(output.dtype());
  forEachIndex(output.shape(), [&](const Index& at, size_t ordinal) {
    double sum = 0;
    std::optional<Scalar> whole;
    forEachIndex(counts, [&](const Index& tap, size_t /*ordinal*/) {
      double weight = 1;
      int64_t offset = 0;
      for (size_t axis = 0; axis < strides.size(); ++axis) {
        const auto entry = static_cast<size_t>(at.at(axis) * counts[axis] + tap.at(axis));
        weight *= taps[axis].weights[entry];
        offset += taps[axis].positions[entry] * strides[axis];
      }
      sum += weight * call.input(0).real(static_cast<size_t>(offset));
      if (weight == 1 && call.choice<Sampling>("sampling") < Sampling::Linear)
        whole = call.input(0).load(static_cast<size_t>(offset));
    });
    // A double cannot carry every Int64.
    if (whole) return output.store(ordinal, *whole);
    output.setReal(ordinal, isFloat(output.dtype()) ? sum : std::clamp(std::nearbyint(sum), lowest, highest));
  });
}

}  // namespace

const Operator kResize{
    .signature =
        "resize(Tensor x, Tensor target, Tensor? region, *, int[] axes, Sampling sampling, Coordinates coordinates, "
        "float cubic, bool antialias, bool exclude_outside, bool round_size) -> Tensor",
    .infer = infer,
    .evaluate = evaluate,
    .sizing = {"target"},
};

ValueId resize(Builder& b, ValueId x, const Dims& axes, ValueId target, const ResizeOptions& options) {
  return b.emit(kResize, {x, target, options.region},
                {axes, attribute(options.sampling), attribute(options.coordinates), options.cubicCoefficient,
                 attribute(options.antialias), attribute(options.excludeOutside), attribute(options.roundSize)});
}

std::pair<double, double> limitsOf(DType dtype) {
  using enum DType;
  const bool isSigned = dtype == Int8 || dtype == Int16 || dtype == Int32 || dtype == Int64;
  const double end = std::ldexp(1, static_cast<int>(8 * elementSize(dtype)) - (isSigned ? 1 : 0));
  return {isSigned ? -end : 0, std::floor(std::nextafter(end, 0))};
}

double cubicWeight(double distance, double a) {
  const double d = std::abs(distance);
  return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : ((a * d - 5 * a) * d + 8 * a) * d - 4 * a;
}

ResizeTaps resizeTaps(const Call& call, size_t axis) {
  const AxisMap map(call, axis);
  const bool shrinks = map.ratio.to < map.ratio.from;
  Sampling sampling = map.isUnchanged() ? Sampling::Floor : call.choice<Sampling>("sampling");
  if (sampling == Sampling::CeilIfShrinking) sampling = shrinks ? Sampling::Ceil : Sampling::Floor;
  const double cubic = call.real("cubic");
  const bool excludes = call.integer("exclude_outside") != 0;
  const bool filters = sampling >= Sampling::Linear;
  const double widening = filters && shrinks && call.integer("antialias") != 0 ? map.ratio.from / map.ratio.to : 1;
  const double radius = sampling == Sampling::Cubic ? 2 : 1;
  const double reach = std::ceil(radius * widening);
  if (map.output == 0) return {};

  ResizeTaps taps;
  // A lone tap always has the weight 1, which one outside a region has not.
  if (filters || (map.rule == Coordinates::Region && !map.isUnchanged()))
    taps.count = toSize(saturateToInteger(2 * reach));
  toSize(saturateToInteger(map.output * static_cast<double>(taps.count * sizeof(float))));
  for (int64_t i = 0; i < call.output().shape()[axis]; ++i) {
    const double position = map.position(static_cast<double>(i));
    const double first = filters ? std::floor(position) + 1 - reach : nearest(sampling, position);
    double total = 0;
    for (size_t tap = 0; tap < taps.count; ++tap) {
      const double source = filters ? first + static_cast<double>(tap) : first;
      const double distance = std::min(std::abs(source - position) / widening, radius);
      double weight = sampling == Sampling::Cubic ? cubicWeight(distance, cubic) : 1 - distance;
      if (!filters) weight = tap == 0 ? 1 : 0;
      if (filters && excludes && (source < 0 || source >= map.input)) weight = 0;
      taps.positions.push_back(static_cast<uint32_t>(std::clamp(source, 0.0, map.input - 1)));
      taps.weights.push_back(static_cast<float>(weight));
      total += weight;
    }
    const bool outside = map.rule == Coordinates::Region && (position < 0 || position > map.input - 1);
    for (float& weight : std::span(taps.weights).last(taps.count)) {
      weight = outside || total == 0 ? 0 : static_cast<float>(weight / total);
    }
  }
  return taps;
}

ValueId resizeAxisByAxis(Builder& b, const Node& node) {
  const Graph& graph = b.graph();
  if (node.op != &kResize || b.dtype(node.output()) != DType::Float32) return kNone;
  const Call call = graph.call(node);
  const Shape& result = call.output().shape();
  if (!isStatic(call.shape(0)) || elementCount(result) <= 0 || resizesPixelsOnly(call)) return kNone;
  const Dims axes = axesOf(call);
  Shape shape = call.shape(0);
  ValueId x = node.inputs[0];
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    const auto axis = static_cast<size_t>(axes[i]);
    if (AxisMap(call, axis).isUnchanged()) continue;
    const auto ofAxis = [&](ValueId list, int64_t rows) {
      return list == kNone ? kNone : gather(b, reshapeTo(b, list, {rows, -1}), b.list({i}), 1);
    };
    Attributes attributes = node.attributes;
    attributes[0] = Dims{2};
    x = reshapeTo(b, x, {elementCount(shape.slice(0, axis)), 1, shape[axis], -1});
    x = b.emit(kResize, {x, ofAxis(node.inputs[1], 1), ofAxis(node.inputs[2], 2)}, attributes);
    shape[axis] = result[axis];
  }
  return reshapeTo(b, x, result);
}

bool resizesPixelsOnly(const Call& call) {
  return call.input(0).rank() == 4 && AxisMap(call, 0).isUnchanged() && AxisMap(call, 3).isUnchanged();
}

}  // namespace ocellus::ops
