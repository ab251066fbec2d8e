#include "ops/layer_norm.h"

#include "backend/cpu/lowering.h"
#include "kernels/layer_norm.h"
#include "ops/checks.h"

namespace ocellus::cpu {
namespace {

void lower(Lowering& lowering) {
  const Call& call = lowering.call;
  const AxisSplit split(call.shape(0), ops::axisOf(call), call.input(0).rank());
  const kernels::LayerNorm norm{split.size, lowering.input(1).data, lowering.input(2).data,
                                static_cast<float>(call.real("epsilon")), call.integer("centre") != 0};
  const Blocks rows = lowering.split(split.outer, static_cast<double>(split.size));
  lowering.addStep("layer_norm", rows.count(), 0,
                   [=, input = lowering.input(0).data, output = lowering.output().data](size_t task, float*) {
                     const size_t offset = rows.first(task) * norm.length;
                     kernels::layerNorm(norm, input + offset, output + offset, rows.length(task));
                   });
}

}  // namespace

const Kernel kLayerNormKernel{[](const Call& call) { return call.op == &ops::kLayerNorm; }, lower, false};

}  // namespace ocellus::cpu
