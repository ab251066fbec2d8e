#include "ops/elementwise.h"

#include "backend/cpu/elementwise_walk.h"
#include "backend/cpu/program_runner.h"

namespace ocellus::cpu {
namespace {

void lower(Lowering& lowering) {
  const ProgramRunner runner(lowering.call.program("program"));
  const ElementwiseWalk walk(lowering, runner.cyclesPerElement());
  std::vector<Matrix> operands;
  for (size_t i = 0; i < lowering.node.inputs.size(); ++i)
    operands.push_back({lowering.input(i).data, walk.rowStride(i), walk.columnStride(i)});

  lowering.addStep("elementwise", walk.tasks(), runner.scratchFloats(),
                   [=, output = lowering.output().data](size_t task, float* scratch) {
                     walk.forEachBlock(task, [&](std::span<const size_t> offsets, size_t rows, size_t columns) {
                       std::array<Matrix, kMaxProgramSize> matrices;
                       const size_t count = operands.size();
                       for (size_t i = 0; i < count; ++i) {
                         matrices[i] = operands[i];
                         matrices[i].data += offsets[i];
                       }
                       runner.run(matrices, {output + offsets[count], walk.rowStride(count)}, rows, columns, scratch);
                     });
                   });
}

bool isByteCast(const Call& call) {
  if (call.op != &ops::kElementwise || call.program("program").size() != 1) return false;
  const DType from = call.input(0).dtype();
  const DType to = call.output().dtype();
  return call.program("program")[0].function == Function::Cast &&
         ((isByte(from) && to == DType::Float32) || (from == DType::Float32 && isByte(to)));
}

void lowerByteCast(Lowering& lowering) {
  const Blocks blocks = lowering.split(lowering.call.output().count(), 0.3, SIZE_MAX, 16);
  const DType from = lowering.call.input(0).dtype();
  uint8_t* bytes = lowering.address(isByte(from) ? lowering.node.inputs[0] : lowering.node.output());
  float* floats = (isByte(from) ? lowering.output() : lowering.input(0)).data;
  lowering.addStep("cast", blocks.count(), 0, [=](size_t task, float*) {
    const size_t first = blocks.first(task);
    if (!isByte(from)) return kernels::floatsToBytes(floats + first, blocks.length(task), bytes + first);
    kernels::bytesToFloats(bytes + first, from == DType::Int8, blocks.length(task), floats + first);
  });
}

}  // namespace

const Kernel kElementwiseKernel{
    [](const Call& call) { return call.op == &ops::kElementwise && ops::isAllFloat32(call); }, lower, true};

const Kernel kByteCastKernel{isByteCast, lowerByteCast, false};

}  // namespace ocellus::cpu
