#include "ops/matmul.h"

#include "backend/cpu/batch_entries.h"
#include "backend/cpu/patch_product.h"
#include "backend/cpu/slabs.h"
#include "backend/cpu/weights.h"
#include "base/arithmetic.h"
#include "kernels/gemm.h"

namespace ocellus::cpu {
namespace {

bool supports(const Call& call) { return call.op == &ops::kMatMul && !call.shape(1).contains(0); }

/// The last two axes of the weight.
struct WeightMatrix {
  explicit WeightMatrix(const Call& call) : transposed(call.integer("transposed") != 0) {
    const Shape& shape = call.shape(1);
    depth = static_cast<size_t>(shape[shape.size() - (transposed ? 1 : 2)]);
    outputs = static_cast<size_t>(shape[shape.size() - (transposed ? 2 : 1)]);
  }

  size_t packedFloats() const { return kernels::packedSize(depth, outputs); }

  void pack(const float* weight, float* packed) const {
    Slabs(depth, outputs).pack(weight, transposed ? 1 : outputs, transposed ? depth : 1, packed);
  }

  bool transposed;
  size_t depth;
  size_t outputs;
};

bool hasOneMatrix(const Call& call) {
  return supports(call) && isStatic(call.shape(1)) &&
         elementCount(call.shape(1).slice(0, call.input(1).rank() - 2)) == 1;
}

/// Each task packs the matrix of its own batch entry.
void lowerBatched(Lowering& lowering) {
  const WeightMatrix matrix(lowering.call);
  const BatchEntries entries(lowering);
  const AxisSplit split = entries.split();
  const Epilogue epilogue(lowering, true);
  const double cycles = static_cast<double>(split.size + 8) * static_cast<double>(matrix.packedFloats()) / 8;
  const Blocks batches = lowering.split(split.outer, cycles);

  lowering.addStep("matmul.batched", batches.count(), std::max(matrix.packedFloats(), epilogue.scratchFloats()),
                   [=, x = lowering.input(0), weight = lowering.input(1).data](size_t task, float* scratch) {
                     for (size_t batch = batches.first(task); batch < batches.first(task + 1); ++batch) {
                       matrix.pack(weight + entries.offset(1, batch), scratch);
                       const Rows left{x.data + entries.offset(0, batch), x.pitch};
                       const size_t row = batch * split.size;
                       PatchProduct::ofRows(left, split.size, matrix.depth, matrix.outputs, scratch)
                           .run(0, split.size, 0, matrix.outputs, {epilogue.output.at(row), epilogue.output.pitch},
                                epilogue.finish.at(row, 0), nullptr);
                       epilogue.complete(row, 0, split.size, matrix.outputs, scratch);
                     }
                   });
}

void lower(Lowering& lowering) {
  if (!hasOneMatrix(lowering.call)) return lowerBatched(lowering);
  const WeightMatrix matrix(lowering.call);
  const float* panels = packedWeightOf(lowering)->data();
  addProductStep(lowering, "matmul",
                 PatchProduct::ofRows(lowering.input(0), lowering.call.input(0).count() / matrix.depth, matrix.depth,
                                      matrix.outputs, panels));
}

}  // namespace

const Packing kMatMulPacking{
    hasOneMatrix,
    [](const Call& call) { return WeightMatrix(call).packedFloats(); },
    [](const Call& call, const float* weight, float* packed) { WeightMatrix(call).pack(weight, packed); },
};

const Kernel kMatMulKernel{supports, lower, false};

}  // namespace ocellus::cpu
