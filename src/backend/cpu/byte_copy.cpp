// Copies that no region describes: into a variable, and between types.
#include <cstring>

#include "backend/cpu/lowering.h"
#include "ops/bit_cast.h"
#include "ops/state.h"

namespace ocellus::cpu {
namespace {

void lower(Lowering& lowering) {
  const Node& node = lowering.node;
  uint8_t* target = lowering.address(node.op == &ops::kAssign ? node.inputs[0] : node.output());
  const uint8_t* source = lowering.address(node.inputs.back());
  const size_t size = lowering.call.input(0).byteSize();
  lowering.addStep("copy", 1, 0, [=](size_t, float*) { std::memmove(target, source, size); });
}

bool supports(const Call& call) { return call.op == &ops::kAssign || call.op == &ops::kBitCast; }

}  // namespace

const Kernel kByteCopyKernel{supports, lower, false};

}  // namespace ocellus::cpu
