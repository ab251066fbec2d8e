#include "ops/bit_cast.h"

#include <cstring>

#include "base/error.h"

namespace ocellus::ops {
namespace {

void infer(Call& call) {
  const auto dtype = call.choice<DType>("dtype");
  const auto from = static_cast<int64_t>(elementSize(call.input(0).dtype()));
  const auto to = static_cast<int64_t>(elementSize(dtype));
  Shape shape = call.shape(0);
  if (to < from) shape.append(from / to);
  if (to > from) {
    require(!shape.empty() && (shape.back() == to / from || shape.back() == kUnknown), "cannot read ", call.input(0),
            " as ", dtype);
    shape = shape.slice(0, shape.size() - 1);
  }
  call.outputs.emplace_back(dtype, shape);
}

}  // namespace

const Operator kBitCast{
    .signature = "bit_cast(Tensor x, *, ScalarType dtype) -> Tensor",
    .infer = infer,
    .evaluate =
        [](const Call& call) { std::memcpy(call.output().data(), call.input(0).data(), call.output().byteSize()); },
};

ValueId bitCast(Builder& b, ValueId x, DType dtype) {
  return b.dtype(x) == dtype ? x : b.emit(kBitCast, {x}, {attribute(dtype)});
}

}  // namespace ocellus::ops
