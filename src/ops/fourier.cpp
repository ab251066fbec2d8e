#include "ops/fourier.h"

#include <cmath>
#include <numbers>

#include "base/error.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

using enum Function;

void infer(Call& call) {
  Shape shape = call.shape(0);
  require(isFloat(call.input(0).dtype()) && shape.size() >= 2 && shape.back() != 0 && shape.back() <= 2, call.input(0),
          " is neither a real nor a complex signal");
  shape[shape.size() - 1] = 2;
  call.outputs.emplace_back(call.input(0).dtype(), shape);
}

void evaluate(const Call& call) {
  const Tensor& x = call.input(0);
  const AxisSplit split(x.shape(), x.rank() - 2, x.rank() - 1);
  const bool inverse = call.integer("inverse") != 0;
  const auto length = static_cast<double>(split.size);
  std::vector<std::array<double, 2>> roots(split.size);
  for (size_t i = 0; i < split.size; ++i) {
    const double angle = (inverse ? 2 : -2) * std::numbers::pi * static_cast<double>(i) / length;
    roots[i] = {std::cos(angle), std::sin(angle)};
  }
  for (size_t i = 0; i < split.outer * split.size; ++i) {
    const size_t frequency = i % split.size;
    double sum[2] = {};
    for (size_t time = 0, root = 0; time < split.size; ++time, root = (root + frequency) % split.size) {
      const size_t at = (i - frequency + time) * split.inner;
      const double real = x.real(at);
      const double imaginary = split.inner == 2 ? x.real(at + 1) : 0;
      sum[0] += real * roots[root][0] - imaginary * roots[root][1];
      sum[1] += real * roots[root][1] + imaginary * roots[root][0];
    }
    for (const size_t part : {0, 1}) call.output().setReal(2 * i + part, inverse ? sum[part] / length : sum[part]);
  }
}

size_t signalAxis(const Builder& b, ValueId x, int64_t axis) {
  const size_t position = normalizeAxis(axis, b.rank(x));
  require(position + 1 < b.rank(x), "the last axis holds the parts of complex numbers, and cannot be transformed");
  return position;
}

ValueId asSize(Builder& b, ValueId length) { return reshapeTo(b, cast(b, length, DType::Int64), {1}); }
ValueId halfOf(Builder& b, ValueId size) { return applyScalar(b, Add, applyScalar(b, Divide, size, 2), 1); }

ValueId fitted(Builder& b, ValueId x, size_t axis, ValueId size) {
  return pad(b, x, {static_cast<int64_t>(axis)}, b.list({0}),
             apply(b, Subtract, {size, sizeOfAxes(b, x, axis, axis + 1)}), PadMode::Constant, kNone);
}

}  // namespace

const Operator kDft{
    .signature = "dft(Tensor x, *, bool inverse) -> Tensor",
    .infer = infer,
    .evaluate = evaluate,
};

ValueId dft(Builder& b, ValueId x, int64_t axis, ValueId length, bool inverse) {
  const size_t position = signalAxis(b, x, axis);
  if (length != kNone) x = fitted(b, x, position, asSize(b, length));
  Dims order = Dims::range(0, b.rank(x));
  std::swap(order[position], order[order.size() - 2]);
  return transpose(b, b.emit(kDft, {transpose(b, x, order)}, {attribute(inverse)}), order);
}

ValueId halfDft(Builder& b, ValueId x, int64_t axis, ValueId length) {
  const size_t position = signalAxis(b, x, axis);
  const ValueId all = dft(b, x, axis, length, false);
  return slice(b, all, {axis}, b.list({0}), halfOf(b, sizeOfAxes(b, all, position, position + 1)));
}

ValueId inverseHalfDft(Builder& b, ValueId x, int64_t axis, ValueId length) {
  const size_t position = signalAxis(b, x, axis);
  agreedSize(b.shape(x).back(), 2, "the parts of the input's numbers and of a complex number");
  const ValueId size =
      length != kNone
          ? asSize(b, length)
          : applyScalar(b, Multiply, applyScalar(b, Subtract, sizeOfAxes(b, x, position, position + 1), 1), 2);
  // The real part of the result is the same if the frequencies that have a mirror image count twice,
  // and their images not at all.
  const ValueId half = fitted(b, x, position, halfOf(b, size));
  const ValueId paired = slice(b, half, {axis}, b.list({1}), applyScalar(b, Divide, applyScalar(b, Add, size, 1), 2));
  const ValueId shifted = pad(b, paired, {axis}, b.list({1}), b.list({0}), PadMode::Constant, kNone);
  const ValueId spectrum = apply(b, Add, {fitted(b, half, position, size), fitted(b, shifted, position, size)});
  return sliceAxis(b, dft(b, spectrum, axis, kNone, true), -1, 0, 1);
}

}  // namespace ocellus::ops
