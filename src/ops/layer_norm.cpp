#include "ops/layer_norm.h"

#include <cmath>

#include "base/error.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/math_composites.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

void infer(Call& call) {
  requireFloat32(call, 3);
  const Shape& shape = call.shape(0);
  const Shape normalized = shape.slice(axisOf(call), shape.size());
  for (const Tensor* vector : std::span(call.inputs).subspan(1)) {
    if (vector != nullptr) require(vector->shape() == normalized, *vector, " cannot scale or shift ", shape);
  }
  call.outputs.emplace_back(DType::Float32, shape);
}

void evaluate(const Call& call) {
  const AxisSplit split(call.shape(0), axisOf(call), call.input(0).rank());
  const auto size = static_cast<double>(split.size);
  for (size_t row = 0; row < split.outer; ++row) {
    const std::span<const float> x(call.input(0).floats() + row * split.size, split.size);
    double mean = 0;
    double variance = 0;
    if (call.integer("centre") != 0) {
      for (const float value : x) mean += value;
      mean /= size;
    }
    for (const float value : x) variance += (value - mean) * (value - mean) / size;
    const double deviation = std::sqrt(variance + call.real("epsilon"));
    for (size_t i = 0; i < x.size(); ++i) {
      const double scale = call.inputs[1] ? call.input(1).real(i) : 1;
      const double shift = call.inputs[2] ? call.input(2).real(i) : 0;
      call.output().setReal(row * split.size + i, (x[i] - mean) / deviation * scale + shift);
    }
  }
}

}  // namespace

const Operator kLayerNorm{
    .signature =
        "layer_norm(Tensor x, Tensor? scale, Tensor? shift, *, int axis, float epsilon, bool centre) -> Tensor",
    .infer = infer,
    .evaluate = evaluate,
};

ValueId layerNorm(Builder& b, ValueId x, int64_t axis, ValueId scale, ValueId shift, double epsilon, bool centre) {
  // Where their shapes allow it, a pass moves the scale and the shift into the primitive.
  x = standardize(b, x, Dims::range(normalizeAxis(axis, b.rank(x)), b.rank(x)), epsilon, centre);
  if (scale != kNone) x = apply(b, Function::Multiply, {x, scale});
  return shift == kNone ? x : apply(b, Function::Add, {x, shift});
}

ValueId standardizeGroups(Builder& b, ValueId x, int64_t groups, double epsilon) {
  require(b.rank(x) >= 2 && groups >= 1 && (b.shape(x)[1] == kUnknown || b.shape(x)[1] % groups == 0),
          "the channels of ", b.tensor(x), " do not divide into ", groups, " groups");
  return standardize(b, reshape(b, x, b.list({0, groups, -1}), ZeroSize::CopiesInput), {2}, epsilon);
}

}  // namespace ocellus::ops
