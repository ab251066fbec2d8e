#include "backend/cpu/conv.h"

#include "backend/cpu/patch_product.h"
#include "backend/cpu/slabs.h"
#include "base/arithmetic.h"
#include "kernels/gemm.h"
#include "ops/convolution.h"

namespace ocellus::cpu {
namespace {

bool supports(const Call& call) { return call.op == &ops::kConv && !call.shape(1).contains(0); }

/// The weight as one [outputs][depth] matrix for each group.
struct GroupedMatrix {
  explicit GroupedMatrix(const Call& call)
      : groups(static_cast<size_t>(call.integer("groups"))),
        outputs(static_cast<size_t>(call.shape(1)[0]) / groups),
        depth(call.input(1).count() / (groups * outputs)) {}

  size_t groups;
  size_t outputs;
  size_t depth;
};

size_t packedFloats(const Call& call) {
  const GroupedMatrix matrix(call);
  return kernels::packedSize(matrix.depth * matrix.groups, matrix.outputs);
}

void pack(const Call& call, const float* weight, float* packed) {
  const auto [groups, outputs, depth] = GroupedMatrix(call);
  for (size_t group = 0; group < groups; ++group) {
    Slabs(depth, outputs)
        .pack(weight + group * outputs * depth, 1, depth, packed + group * kernels::packedSize(depth, outputs));
  }
}

void lower(Lowering& lowering) {
  const Call& call = lowering.call;
  if (kDepthwisePacking.applies(call)) return lowerDepthwise(lowering);
  if (const kernels::Winograd* winograd = chooseWinograd(call);
      winograd && !packsAtRunTime(lowering.graph, lowering.node)) {
    return lowerWinograd(lowering, *winograd);
  }
  const GroupedMatrix matrix(call);
  const Patches patches(lowering.input(0), ops::convWindow(call), static_cast<size_t>(call.shape(1)[3]));
  addProductStep(lowering, patches.isPointwise() ? "conv.pointwise" : "conv.patches",
                 {patches, matrix.groups, matrix.outputs, packedWeightOf(lowering)->data()});
}

}  // namespace

Blocks partsOfRow(size_t pixels, size_t floatsEach) {
  constexpr size_t kPartFloats = 32'768;
  return {pixels, pixels / std::max(kPartFloats / floatsEach, 5 * kernels::kGemmRowMultiple)};
}

const Packing kConvPacking{supports, packedFloats, pack};
const Kernel kConvKernel{supports, lower, true};

}  // namespace ocellus::cpu
