#include "ops/reduction.h"

#include "backend/cpu/line_tasks.h"
#include "base/arithmetic.h"
#include "kernels/reduce.h"
#include "kernels/softmax.h"
#include "kernels/totals.h"

namespace ocellus::cpu {
namespace {

/// The input around the reduced axes, if no kept axis lies between them.
std::optional<AxisSplit> splitAround(const Call& call, const Dims& axes) {
  const Shape& shape = call.shape(0);
  Dims longer;
  for (const int64_t axis : axes) {
    if (shape[axis] != 1) longer.append(axis);
  }
  if (longer.empty()) return AxisSplit(shape, 0, 0);
  const auto [first, last] = std::ranges::minmax(longer);
  for (int64_t axis = first; axis < last; ++axis) {
    if (!axes.contains(axis) && shape[axis] != 1) return std::nullopt;
  }
  return AxisSplit(shape, static_cast<size_t>(first), static_cast<size_t>(last) + 1);
}

bool isWideInteger(DType dtype) { return dtype == DType::Int32 || dtype == DType::Int64; }

/// Adds a step that calls `kernel(planes)` on parts of the input. The output has `outputSize` in the middle.
template <class Kernel>
void addPlanesStep(Lowering& lowering, std::string_view name, const AxisSplit& split, size_t outputSize,
                   Kernel kernel) {
  const LineTasks tasks(lowering, split, 1);
  lowering.addStep(
      name, tasks.count(), 0,
      [=, size = elementSize(lowering.call.output().dtype()), input = lowering.address(lowering.node.inputs[0]),
       output = lowering.address(lowering.node.output())](size_t task, float*) {
        const LineTasks::Part part = tasks.part(task);
        kernel({input + part.offset(split.size, split.inner) * size,
                output + part.offset(outputSize, split.inner) * size, part.outers, split.size, split.inner,
                part.inners});
      });
}

bool supportsReduce(const Call& call) {
  if (call.op != &ops::kReduce || call.shape(0).contains(0) || !splitAround(call, ops::axesOf(call))) return false;
  const auto kind = call.choice<ops::Reduction>("kind");
  const DType dtype = call.input(0).dtype();
  return kind != ops::Reduction::Product &&
         (dtype == DType::Float32 || (isWideInteger(dtype) && kind != ops::Reduction::Mean));
}

void lowerReduce(Lowering& lowering) {
  using enum ops::Reduction;
  const auto kind = lowering.call.choice<ops::Reduction>("kind");
  const auto combine =
      kind == Max ? kernels::Combine::Max : (kind == Min ? kernels::Combine::Min : kernels::Combine::Sum);
  const AxisSplit split = splitAround(lowering.call, ops::axesOf(lowering.call)).value_or(AxisSplit({}, 0, 0));
  if (const DType dtype = lowering.call.output().dtype(); dtype != DType::Float32) {
    return addPlanesStep(lowering, "reduce", split, 1,
                         [=](const kernels::Planes& planes) { kernels::reduceIntegers(dtype, combine, planes); });
  }
  const float scale = kind == Mean ? 1 / static_cast<float>(split.size) : 1;
  const LineTasks tasks(lowering, split, 0.25);
  lowering.addStep("reduce", tasks.count(), 0,
                   [=, input = lowering.input(0).data, output = lowering.output().data](size_t task, float*) {
                     const LineTasks::Part part = tasks.part(task);
                     const float* source = input + part.offset(split.size, split.inner);
                     float* target = output + part.offset(1, split.inner);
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

bool isRunningSum(const Call& call) {
  return call.op == &ops::kCumulate && call.choice<Function>("function") == Function::Add &&
         call.integer("exclusive") == 0 && call.integer("reverse") == 0 &&
         (call.input(0).dtype() == DType::Float32 || isWideInteger(call.input(0).dtype()));
}

void lowerRunningSum(Lowering& lowering) {
  const AxisSplit split = splitAtAxis(lowering.call);
  addPlanesStep(
      lowering, "cumulate", split, split.size,
      [dtype = lowering.call.output().dtype()](const kernels::Planes& planes) { kernels::runningSums(dtype, planes); });
}

void lowerSoftmax(Lowering& lowering) {
  const AxisSplit split = splitAtAxis(lowering.call);
  const LineTasks tasks(lowering, split, 3);
  lowering.addStep("softmax", tasks.count(), 0,
                   [=, input = lowering.input(0).data, output = lowering.output().data](size_t task, float*) {
                     const LineTasks::Part part = tasks.part(task);
                     const size_t offset = part.offset(split.size, split.inner);
                     kernels::softmaxAlongAxis(input + offset, output + offset, part.outers, split.size, split.inner,
                                               part.inners);
                   });
}

}  // namespace

const Kernel kReduceKernel{supportsReduce, lowerReduce, false};
const Kernel kRunningSumKernel{isRunningSum, lowerRunningSum, false};
const Kernel kSoftmaxKernel{[](const Call& call) { return call.op == &ops::kSoftmax; }, lowerSoftmax, false};

}  // namespace ocellus::cpu
