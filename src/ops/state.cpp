#include "ops/state.h"

#include <cstring>

#include "base/error.h"

namespace ocellus::ops {
namespace {

void inferAssign(Call& call) {
  const Tensor& target = call.input(0);
  const Tensor& value = call.input(1);
  if (value.dtype() != target.dtype() || (isStatic(value.shape()) && value.shape() != target.shape())) {
    unsupported("a variable that changes from ", target, " to ", value);
  }
}

}  // namespace

const Operator kCopy{
    .signature = "copy(Tensor x) -> Tensor",
    .infer = [](Call& call) { call.outputs.emplace_back(call.input(0).dtype(), call.shape(0)); },
    .regions = [](const Call& call, const CallStrides& strides) -> std::vector<Region> {
      return {{0, call.shape(0), {0, strides.inputs[0]}, {0, strides.output}}};
    },
};

const Operator kAssign{
    .signature = "assign(Tensor(a!) target, Tensor value) -> ()",
    .infer = inferAssign,
    .evaluate =
        [](const Call& call) { std::memmove(call.input(0).data(), call.input(1).data(), call.input(0).byteSize()); },
};

ValueId readVariable(Builder& b, ValueId variable) { return b.emit(kCopy, {variable}); }

void assignVariable(Builder& b, ValueId variable, ValueId value) { b.emitAll(kAssign, {variable, value}, {}); }

}  // namespace ocellus::ops
