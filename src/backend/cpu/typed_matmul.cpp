#include "backend/cpu/lowering.h"
#include "kernels/typed_gemm.h"
#include "ops/linear_algebra.h"

namespace ocellus::cpu {
namespace {

bool supports(const Call& call) {
  return call.op == &ops::kTypedMatMul && elementSize(call.output().dtype()) >= 4 &&
         call.output().dtype() != DType::Float32;
}

void lower(Lowering& lowering) {
  const Call& call = lowering.call;
  const Shape shape = call.output().shape();
  const size_t batchRank = shape.size() - 2;
  const AxisSplit split(shape, batchRank, batchRank + 1);
  const auto depth = static_cast<size_t>(call.shape(0).back());
  const size_t size = elementSize(call.output().dtype());
  const auto kernel = isFloat(call.output().dtype()) ? kernels::gemmOfDoubles
                                                     : (size == 4 ? kernels::gemmOf32Bits : kernels::gemmOf64Bits);
  const auto stridesOf = [&](size_t i) {
    return broadcastStrides(call.shape(i), denseStrides(call.shape(i)), shape.size());
  };
  const Blocks rows = lowering.split(split.outer * split.size, static_cast<double>(depth * split.inner) / 2);
  lowering.addStep("matmul.typed", rows.count(), 0,
                   [=, a = lowering.address(lowering.node.inputs[0]), b = lowering.address(lowering.node.inputs[1]),
                    c = lowering.address(lowering.node.output()), aStrides = stridesOf(0),
                    bStrides = stridesOf(1)](size_t task, float*) {
                     for (size_t row = rows.first(task); row < rows.first(task + 1);) {
                       const size_t count = std::min(rows.first(task + 1) - row, split.size - row % split.size);
                       kernel({a + offsetOfOrdinal(row, shape, aStrides, batchRank + 1) * size,
                               b + offsetOfOrdinal(row / split.size, shape, bStrides, batchRank) * size,
                               c + row * split.inner * size, count, depth, split.inner});
                       row += count;
                     }
                   });
}

}  // namespace

const Kernel kTypedMatMulKernel{supports, lower, false};

}  // namespace ocellus::cpu
