#include "ops/pool.h"

#include <algorithm>
#include <limits>

#include "ops/checks.h"

namespace ocellus::ops {
namespace {

void infer(Call& call) {
  requireFloat32(call);
  const WindowAxes axes = poolWindow(call);
  call.outputs.emplace_back(DType::Float32, Shape{call.shape(0)[0], axes[0].output, axes[1].output, call.shape(0)[3]});
}

void inferLabels(Call& call) {
  infer(call);
  Shape shape = call.shape(0);
  if (call.input(1).rank() == 4 && call.shape(1)[3] == 1) shape[3] = 1;
  if (call.input(1).rank() == 4 && call.shape(1)[3] == kUnknown) shape[3] = kUnknown;
  requireShape(call.input(1), shape, "the labels");
  call.outputs[0] = Tensor(call.input(1).dtype(), call.output().shape());
}

void evaluateEither(const Call& call) {
  const WindowAxes axes = poolWindow(call);
  const auto kind = call.choice<PoolKind>("kind");
  const Dims strides = denseStrides(call.shape(0));
  const auto channels = static_cast<size_t>(call.shape(0)[3]);
  const float* input = call.input(0).floats();
  forEachIndex(call.output().shape().slice(0, 3), [&](const Index& at, size_t pixel) {
    const PoolTaps rows(axes[0], at.at(1), kind);
    const PoolTaps columns(axes[1], at.at(2), kind);
    const int64_t corner = Index{at.at(0), rows.first, columns.first, 0}.offset(strides);
    for (size_t channel = 0; channel < channels; ++channel) {
      double sum = 0;
      float largest = -std::numeric_limits<float>::infinity();
      std::optional<size_t> winner;
      for (int64_t y = 0; y < rows.count; ++y) {
        for (int64_t x = 0; x < columns.count; ++x) {
          const size_t source =
              static_cast<size_t>(corner + y * axes[0].dilation * strides[1] + x * axes[1].dilation * strides[2]) +
              channel;
          sum += input[source];
          if (!(winner ? input[source] > largest : input[source] >= largest)) continue;
          largest = input[source];
          winner = source;
        }
      }
      const size_t target = pixel * channels + channel;
      if (call.op == &kLabelOfMax) {
        call.output().store(target,
                            winner ? call.input(1).load(*winner / (call.shape(1)[3] == 1 ? channels : 1)) : Scalar());
      } else {
        call.output().setReal(
            target, kind == PoolKind::Max ? largest : sum / static_cast<double>(rows.divisor * columns.divisor));
      }
    }
  });
}

Attributes attributesOf(const PoolOptions& options) {
  return options.window.attributes(
      {attribute(options.kind), options.kernel, attribute(options.rounding), attribute(options.shrink)});
}

}  // namespace

const Operator kPool{
    .signature = "pool(Tensor x, *, " OCELLUS_POOL_ARGUMENTS ") -> Tensor",
    .infer = infer,
    .evaluate = evaluateEither,
};

const Operator kLabelOfMax{
    .signature = "label_of_max(Tensor x, Tensor labels, *, " OCELLUS_POOL_ARGUMENTS ") -> Tensor",
    .infer = inferLabels,
    .evaluate = evaluateEither,
};

ValueId pool(Builder& b, ValueId x, const PoolOptions& options) { return b.emit(kPool, {x}, attributesOf(options)); }

ValueId labelOfMax(Builder& b, ValueId x, ValueId labels, const PoolOptions& options) {
  return b.emit(kLabelOfMax, {x, labels}, attributesOf(options));
}

WindowAxes poolWindow(const Call& call) {
  return slideWindow(call, call.dims("kernel"), call.choice<Rounding>("rounding"), call.integer("shrink") != 0);
}

PoolTaps::PoolTaps(const WindowAxis& axis, int64_t window, PoolKind kind) {
  const InsideTaps inside = axis.insideTaps(window);
  count = inside.count;
  if (count > 0) first = axis.position(window, inside.first);
  // A window that is all padding averages to zero.
  divisor = std::max<int64_t>(
      kind == PoolKind::AverageWithPadding ? axis.tapsBelow(window, axis.input + axis.after) : count, 1);
  if (kind == PoolKind::Sum) divisor = 1;
}

}  // namespace ocellus::ops
