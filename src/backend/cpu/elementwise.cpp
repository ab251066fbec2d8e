#include "ops/elementwise.h"

#include "backend/cpu/elementwise_walk.h"
#include "backend/cpu/program_runner.h"

namespace ocellus::cpu {
namespace {

void lower(Lowering& lowering) {
  std::vector<DType> types;
  types.reserve(lowering.call.inputs.size());
  for (const Tensor* input : lowering.call.inputs) types.push_back(input->dtype());
  const ProgramRunner runner(lowering.call.program("program"), types);
  const ElementwiseWalk walk(lowering, runner.cyclesPerElement());
  std::vector<Matrix> operands;
  operands.reserve(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    operands.push_back(
        {lowering.address(lowering.node.inputs[i]), walk.rowStride(i), walk.columnStride(i), elementSize(types[i])});
  }

  const auto runTask = [=, output = lowering.address(lowering.node.output()),
                        size = elementSize(lowering.call.output().dtype())](size_t task, float* scratch) {
    walk.forEachBlock(task, [&](std::span<const size_t> offsets, size_t rows, size_t columns) {
      std::array<Matrix, kMaxProgramSize> matrices;
      const size_t count = operands.size();
      for (size_t i = 0; i < count; ++i) matrices[i] = operands[i].after(offsets[i]);
      runner.run(matrices, {output + offsets[count] * size, walk.rowStride(count)}, rows, columns, scratch);
    });
  };
  const std::string_view name = runner.isSlow() ? "reference" : "elementwise";
  lowering.addStep(name, walk.tasks(), runner.scratchFloats(), runTask).isFallback = runner.isSlow();
}

}  // namespace

const Kernel kElementwiseKernel{[](const Call& call) { return call.op == &ops::kElementwise; }, lower, true};

}  // namespace ocellus::cpu
