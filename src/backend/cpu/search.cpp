#include "kernels/search.h"

#include "backend/cpu/line_tasks.h"
#include "kernels/strided_copy.h"
#include "ops/checks.h"
#include "ops/reduction.h"
#include "ops/search.h"

namespace ocellus::cpu {
namespace {

int64_t* positionsOf(const Lowering& lowering, size_t output = 0) {
  return reinterpret_cast<int64_t*>(lowering.address(lowering.node.outputs[output]));
}

bool supportsArgReduce(const Call& call) {
  return call.op == &ops::kArgReduce && call.input(0).dtype() == DType::Float32 && call.integer("last") == 0;
}

void lowerArgReduce(Lowering& lowering) {
  const AxisSplit split = splitAtAxis(lowering.call);
  const LineTasks tasks(lowering, split, 0.5);
  const bool largest = lowering.call.choice<ops::Reduction>("kind") == ops::Reduction::Max;
  lowering.addStep("arg_reduce", tasks.count(), 0,
                   [=, input = lowering.input(0).data, output = positionsOf(lowering)](size_t task, float*) {
                     const LineTasks::Part part = tasks.part(task);
                     const float* source = input + part.offset(split.size, split.inner);
                     int64_t* target = output + part.offset(1, split.inner);
                     if (split.inner == 1)
                       return kernels::findExtremes({source, part.outers, split.size, split.size, 1}, largest, target);
                     for (size_t i = 0; i < part.outers;
                          ++i, source += split.size * split.inner, target += split.inner) {
                       kernels::findExtremes({source, part.inners, 1, split.size, split.inner}, largest, target);
                     }
                   });
}

void lowerTopK(Lowering& lowering) {
  const AxisSplit split = splitAtAxis(lowering.call);
  const auto k = static_cast<size_t>(lowering.call.output().shape()[ops::axisOf(lowering.call)]);
  const bool largest = lowering.call.integer("largest") != 0;
  const Blocks lines =
      lowering.split(split.outer * split.inner, static_cast<double>(split.size) + 100.0 * static_cast<double>(k));
  // The keys, and then a copy of a line whose elements lie apart.
  const size_t keyFloats = 2 * kernels::topScratchKeys(split.size, k);
  const auto runTask = [=, input = lowering.input(0).data, output = positionsOf(lowering)](size_t task,
                                                                                           float* scratch) {
    for (size_t line = lines.first(task); line < lines.first(task + 1); ++line) {
      const size_t outer = line / split.inner;
      const float* values = input + outer * split.size * split.inner + line % split.inner;
      if (split.inner != 1) {
        kernels::copyFloatRows(values, split.inner, scratch + keyFloats, 1, split.size, 1);
        values = scratch + keyFloats;
      }
      kernels::findTop(values, split.size, k, largest, output + outer * k * split.inner + line % split.inner,
                       split.inner, reinterpret_cast<int64_t*>(scratch));
    }
  };
  lowering.addStep("top_k", lines.count(), keyFloats + (split.inner != 1 ? split.size : 0), runTask);
}

void lowerNonZero(Lowering& lowering) {
  lowering.addStep("non_zero", 1, 0,
                   [input = lowering.address(lowering.node.inputs[0]), count = lowering.call.input(0).count(),
                    positions = positionsOf(lowering), found = positionsOf(lowering, 1)](size_t, float*) {
                     *found = static_cast<int64_t>(kernels::findNonZero(input, count, positions));
                   });
}

}  // namespace

const Kernel kArgReduceKernel{supportsArgReduce, lowerArgReduce, false};
const Kernel kTopKKernel{
    [](const Call& call) { return call.op == &ops::kTopK && call.input(0).dtype() == DType::Float32; }, lowerTopK,
    false};
const Kernel kNonZeroKernel{
    [](const Call& call) { return call.op == &ops::kNonZero && call.input(0).dtype() == DType::Bool; }, lowerNonZero,
    false};

}  // namespace ocellus::cpu
