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

void evaluate(const Call& call) {
  const WindowAxes axes = poolWindow(call);
  const auto kind = call.choice<PoolKind>("kind");
  const Dims strides = denseStrides(call.shape(0));
  forEachIndex(call.output().shape(), [&](const Index& at, size_t ordinal) {
    const PoolTaps rows(axes[0], at.at(1), kind);
    const PoolTaps columns(axes[1], at.at(2), kind);
    double result = kind == PoolKind::Max ? -std::numeric_limits<double>::infinity() : 0;
    forEachIndex({rows.count, columns.count}, [&](const Index& tap, size_t /*ordinal*/) {
      const Index source{at.at(0), rows.first + tap.at(0) * axes[0].dilation,
                         columns.first + tap.at(1) * axes[1].dilation, at.at(3)};
      const double value = call.input(0).floats()[source.offset(strides)];
      result = kind == PoolKind::Max ? std::max(result, value) : result + value;
    });
    if (kind != PoolKind::Max) result /= static_cast<double>(rows.divisor * columns.divisor);
    call.output().floats()[ordinal] = static_cast<float>(result);
  });
}

}  // namespace

const Operator kPool{
    .signature = "pool(Tensor x, *, " OCELLUS_WINDOW_ARGUMENTS
                 ", PoolKind kind, int[2] kernel, Rounding rounding, bool shrink) -> Tensor",
    .infer = infer,
    .evaluate = evaluate,
};

ValueId pool(Builder& b, ValueId x, const PoolOptions& options) {
  return b.emit(kPool, {x},
                options.window.attributes(
                    {attribute(options.kind), options.kernel, attribute(options.rounding), attribute(options.shrink)}));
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
}

}  // namespace ocellus::ops
