#include "backend/cpu/lowering.h"
#include "kernels/map.h"
#include "kernels/strided_copy.h"
#include "ops/checks.h"
#include "ops/patches.h"

namespace ocellus::cpu {
namespace {

void lower(Lowering& lowering) {
  const Call& call = lowering.call;
  const size_t axis = ops::axisOf(call);
  const AxisSplit split(call.output().shape(), axis, axis + 1);
  const auto windows = static_cast<size_t>(call.shape(0)[axis]);
  const auto kernel = static_cast<size_t>(call.shape(0)[axis + 1]);
  const size_t stride = static_cast<size_t>(call.integer("stride")) * split.inner;
  const size_t dilation = static_cast<size_t>(call.integer("dilation")) * split.inner;
  const size_t windowFloats = kernel * split.inner;
  // Without dilation a window is one run of memory.
  const size_t runs = dilation == split.inner ? 1 : kernel;
  const Blocks blocks = lowering.split(split.outer, static_cast<double>(windows * windowFloats) / 2);
  lowering.addStep(
      "fold", blocks.count(), 0,
      [=, input = lowering.input(0).data, output = lowering.output().data](size_t task, float*) {
        for (size_t outer = blocks.first(task); outer < blocks.first(task + 1); ++outer) {
          float* sums = output + outer * split.size * split.inner;
          kernels::zeroFloatRows(sums, 0, 1, split.size * split.inner);
          for (size_t run = 0; run < runs; ++run, sums += dilation) {
            const float* source = input + outer * windows * windowFloats + run * split.inner;
            kernels::mapAdd(
                {{{sums, stride, 4}, {source, windowFloats, 4}}, sums, stride, windows, windowFloats / runs});
          }
        }
      });
}

}  // namespace

const Kernel kFoldKernel{[](const Call& call) { return call.op == &ops::kFold; }, lower, false};

}  // namespace ocellus::cpu
