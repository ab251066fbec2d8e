// The fallback: an operator's own reference code, on one thread.
#include "backend/cpu/lowering.h"
#include "ops/suppression.h"

namespace ocellus::cpu {
namespace {

Step& addEvaluation(Lowering& lowering, std::string_view kernel) {
  const auto placed = [&](ValueId id) { return lowering.graph.tensor(id).borrowing(lowering.address(id)); };
  Call call = lowering.call;
  std::vector<Tensor> inputs;
  inputs.reserve(call.inputs.size());  // The call points into it.
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i] != nullptr) call.inputs[i] = &inputs.emplace_back(placed(lowering.node.inputs[i]));
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) call.outputs[i] = placed(lowering.node.outputs[i]);
  return lowering.addStep(kernel, 1, 0, [call, inputs = std::move(inputs)](size_t, float*) { evaluate(call); });
}

}  // namespace

const Kernel kReferenceKernel{[](const Call&) { return true; },
                              [](Lowering& lowering) { addEvaluation(lowering, "reference").isFallback = true; },
                              false};
// Its reference code is a call of the SIMD code in postprocess/.
const Kernel kSuppressKernel{[](const Call& call) { return call.op == &ops::kSuppress; },
                             [](Lowering& lowering) { addEvaluation(lowering, "suppress"); }, false};

}  // namespace ocellus::cpu
