// All data movement. Regions that the planner has already put in place cost nothing.
#include "backend/cpu/lowering.h"
#include "kernels/strided_copy.h"

namespace ocellus::cpu {
namespace {

struct Piece {
  kernels::StridedCopy copy;
  const uint8_t* source;
};

void lower(Lowering& lowering) {
  const size_t size = elementSize(lowering.call.output().dtype());
  uint8_t* target = lowering.address(lowering.node.output());
  std::vector<Piece> pieces;
  double elements = 0;
  for (const Region& region : lowering.regionsToCopy()) {
    const uint8_t* source = lowering.address(lowering.node.inputs[region.input]);
    pieces.push_back({kernels::StridedCopy(region, size), source});
    elements += static_cast<double>(elementCount(region.extent));
  }
  if (pieces.empty()) return;

  const size_t tasks = lowering.tasksFor(elements / 2);
  lowering.addStep("copy", tasks, 0, [=, pieces = std::move(pieces)](size_t task, float*) {
    for (const Piece& piece : pieces) {
      const Blocks rows(piece.copy.rows(), tasks);
      piece.copy.run(piece.source, target, rows.first(task), rows.first(task + 1));
    }
  });
}

}  // namespace

const Kernel kCopyKernel{[](const Call& call) { return call.op->regions != nullptr; }, lower, true};

}  // namespace ocellus::cpu
