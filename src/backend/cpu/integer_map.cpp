#include "kernels/integer_map.h"

#include "backend/cpu/elementwise_walk.h"
#include "backend/cpu/integer_product.h"
#include "ops/integer_map.h"

namespace ocellus::cpu {
namespace {

void lowerLookUp(Lowering& lowering) {
  const Blocks blocks = lowering.split(lowering.call.output().count(), 0.7, SIZE_MAX, 64);
  lowering.addStep("look.up", blocks.count(), 0,
                   [=, input = bytesOf(lowering.input(0)), table = bytesOf(lowering.input(1)),
                    output = bytesOf(lowering.output())](size_t task, float*) {
                     const size_t first = blocks.first(task);
                     kernels::lookUpBytes(input + first, blocks.length(task), table, output + first);
                   });
}

void lowerArithmetic(Lowering& lowering) {
  const Call& call = lowering.call;
  const ElementwiseWalk walk(lowering, 0.8);
  const auto operandOf = [&](size_t i, const char* factor) {
    const uint8_t flip = flipOf(call.input(i).dtype());
    return kernels::ByteOperand{bytesOf(lowering.input(i)),
                                walk.rowStride(i),
                                walk.columnStride(i),
                                flip,
                                static_cast<int32_t>(call.dims("zeros")[i] + flip),
                                static_cast<float>(call.real(factor))};
  };
  const kernels::ByteArithmetic whole{.a = operandOf(0, "first"),
                                      .b = operandOf(1, "second"),
                                      .multiplies = call.integer("multiplies") != 0,
                                      .output = bytesOf(lowering.output()),
                                      .outputStride = walk.rowStride(2),
                                      .levels = byteLevelsOf(call)};
  lowering.addStep("arithmetic.integer", walk.tasks(), 0, [=](size_t task, float*) {
    walk.forEachBlock(task, [&](std::span<const size_t> offsets, size_t rows, size_t columns) {
      kernels::ByteArithmetic job = whole;
      job.a.data += offsets[0];
      job.b.data += offsets[1];
      job.output += offsets[2];
      job.rows = rows;
      job.columns = columns;
      kernels::combineBytes(job);
    });
  });
}

}  // namespace

const Kernel kLookUpKernel{[](const Call& call) { return call.op == &ops::kLookUp; }, lowerLookUp, false};
const Kernel kIntegerArithmeticKernel{[](const Call& call) { return call.op == &ops::kIntegerArithmetic; },
                                      lowerArithmetic, true};

}  // namespace ocellus::cpu
