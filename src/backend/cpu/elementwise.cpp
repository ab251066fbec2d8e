#include "ops/elementwise.h"

#include "backend/cpu/program_runner.h"

namespace ocellus::cpu {
namespace {

/// The output and the operands as [..., rows, columns], with as few axes as their strides allow.
struct Walk {
  Shape extent;
  /// The operands', then the output's.
  std::vector<Dims> strides;

  explicit Walk(const Lowering& lowering) : extent(lowering.call.output().shape()) {
    const CallStrides placed = lowering.strides();
    for (size_t i = 0; i < placed.inputs.size(); ++i) {
      strides.push_back(broadcastStrides(lowering.call.shape(i), placed.inputs[i], extent.size()));
    }
    strides.push_back(placed.output);
    mergeAxes(extent, strides, 2);
    // A single channel of a wider tensor has no adjacent elements.
    if (std::ranges::any_of(strides, [](const Dims& dims) { return dims.back() > 1; })) {
      extent.append(1);
      for (Dims& dims : strides) dims.append(1);
    }
  }

  size_t rowAxis() const { return extent.size() - 2; }
};

void lower(Lowering& lowering) {
  const Walk walk(lowering);
  const ProgramRunner runner(lowering.call.program("program"));
  std::vector<float*> bases;
  bases.reserve(walk.strides.size());
  for (size_t i = 0; i < lowering.node.inputs.size(); ++i) bases.push_back(lowering.input(i).data);
  bases.push_back(lowering.output().data);

  const auto width = static_cast<size_t>(walk.extent.back());
  const size_t height = lowering.call.output().count() / width;
  const size_t tasks = lowering.tasksFor(static_cast<double>(width * height) * runner.cyclesPerElement());
  const Blocks rows(height, height >= tasks ? tasks : 1);
  const Blocks columns(width, height >= tasks ? 1 : tasks, 16);

  lowering.addStep(
      "elementwise", rows.count() * columns.count(), runner.scratchFloats(), [=](size_t task, float* scratch) {
        const size_t rowAxis = walk.rowAxis();
        const auto planeRows = static_cast<size_t>(walk.extent[rowAxis]);
        const size_t part = task % columns.count();
        const size_t end = rows.first(task / columns.count() + 1);
        for (size_t row = rows.first(task / columns.count()); row < end;) {
          std::array<Matrix, kMaxProgramSize + 1> matrices;
          for (size_t i = 0; i < bases.size(); ++i) {
            const Dims& strides = walk.strides[i];
            matrices[i] = Matrix{bases[i] + offsetOfOrdinal(row, walk.extent, strides, rowAxis + 1),
                                 static_cast<size_t>(strides[rowAxis]), static_cast<size_t>(strides.back())}
                              .at(0, columns.first(part));
          }
          const Matrix& output = matrices[bases.size() - 1];
          const size_t count = std::min(end - row, planeRows - row % planeRows);
          runner.run(matrices, {const_cast<float*>(output.data), output.rowStride}, count, columns.length(part),
                     scratch);
          row += count;
        }
      });
}

bool isByte(DType dtype) { return dtype == DType::Uint8 || dtype == DType::Int8; }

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
