#include "ops/reduction.h"

#include "backend/cpu/lowering.h"
#include "base/arithmetic.h"
#include "kernels/reduce.h"
#include "kernels/softmax.h"
#include "ops/checks.h"

namespace ocellus::cpu {
namespace {

/// The input around the reduced axes, if no kept axis lies between them.
std::optional<AxisSplit> splitAround(const Call& call, const Dims& axes) {
  const Shape& shape = call.shape(0);
  if (axes.empty()) return std::nullopt;
  const auto [first, last] = std::ranges::minmax(axes);
  for (int64_t axis = first; axis < last; ++axis) {
    if (!axes.contains(axis) && shape[axis] != 1) return std::nullopt;
  }
  return AxisSplit(shape, static_cast<size_t>(first), static_cast<size_t>(last) + 1);
}

/// Divides [outer, size, inner] into tasks: by `outer`, or by `inner` where `outer` is too short.
struct LineTasks {
  LineTasks(const Lowering& lowering, const AxisSplit& split, double cyclesPerValue)
      : outer(lowering.split(split.outer, static_cast<double>(split.size * split.inner) * cyclesPerValue)),
        inner(split.inner,
              lowering.tasksFor(static_cast<double>(lowering.call.input(0).count()) * cyclesPerValue) / outer.count(),
              16) {}

  size_t count() const { return outer.count() * inner.count(); }

  struct Part {
    size_t firstOuter;
    size_t outers;
    size_t firstInner;
    size_t inners;
  };

  Part part(size_t task) const {
    const size_t o = task / inner.count();
    const size_t i = task % inner.count();
    return {outer.first(o), outer.length(o), inner.first(i), inner.length(i)};
  }

  Blocks outer;
  Blocks inner;
};

bool supportsReduce(const Call& call) {
  return call.op == &ops::kReduce && call.input(0).dtype() == DType::Float32 && !call.shape(0).contains(0) &&
         call.choice<ops::Reduction>("kind") != ops::Reduction::Product && splitAround(call, ops::axesOf(call));
}

void lowerReduce(Lowering& lowering) {
  using enum ops::Reduction;
  const auto kind = lowering.call.choice<ops::Reduction>("kind");
  const auto combine =
      kind == Max ? kernels::Combine::Max : (kind == Min ? kernels::Combine::Min : kernels::Combine::Sum);
  const AxisSplit split = splitAround(lowering.call, ops::axesOf(lowering.call)).value_or(AxisSplit({}, 0, 0));
  const float scale = kind == Mean ? 1 / static_cast<float>(split.size) : 1;
  const LineTasks tasks(lowering, split, 0.25);
  lowering.addStep("reduce", tasks.count(), 0,
                   [=, input = lowering.input(0).data, output = lowering.output().data](size_t task, float*) {
                     const LineTasks::Part part = tasks.part(task);
                     const float* source = input + part.firstOuter * split.size * split.inner + part.firstInner;
                     float* target = output + part.firstOuter * split.inner + part.firstInner;
                     if (split.inner == 1)
                       return kernels::reduceRows(combine, source, part.outers, split.size, scale, target);
                     kernels::reduceWindows(combine, {.input = source,
                                                      .rows = 1,
                                                      .rowStride = 0,
                                                      .columns = split.size,
                                                      .columnStride = split.inner,
                                                      .channels = part.inners,
                                                      .count = part.outers,
                                                      .inputStep = split.size * split.inner,
                                                      .output = target,
                                                      .outputStep = split.inner,
                                                      .scale = scale});
                   });
}

void lowerSoftmax(Lowering& lowering) {
  const size_t axis = ops::axisOf(lowering.call);
  const AxisSplit split(lowering.call.shape(0), axis, axis + 1);
  const LineTasks tasks(lowering, split, 3);
  lowering.addStep("softmax", tasks.count(), 0,
                   [=, input = lowering.input(0).data, output = lowering.output().data](size_t task, float*) {
                     const LineTasks::Part part = tasks.part(task);
                     const size_t offset = part.firstOuter * split.size * split.inner + part.firstInner;
                     kernels::softmaxAlongAxis(input + offset, output + offset, part.outers, split.size, split.inner,
                                               part.inners);
                   });
}

}  // namespace

const Kernel kReduceKernel{supportsReduce, lowerReduce, false};
const Kernel kSoftmaxKernel{[](const Call& call) { return call.op == &ops::kSoftmax; }, lowerSoftmax, false};

}  // namespace ocellus::cpu
