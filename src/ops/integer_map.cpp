#include "ops/integer_map.h"

#include "ops/pool.h"

namespace ocellus::ops {
namespace {

void evaluateLookUp(const Call& call) {
  for (size_t i = 0, count = call.output().count(); i < count; ++i)
    call.output().data()[i] = call.input(1).data()[call.input(0).data()[i]];
}

void evaluateArithmetic(const Call& call) {
  const Tensor& output = call.output();
  const ByteResult result = ByteResult::of(call);
  const Dims& zeros = call.dims("zeros");
  const float factors[] = {static_cast<float>(call.real("first")), static_cast<float>(call.real("second"))};
  const bool multiplies = call.integer("multiplies") != 0;
  std::array<Dims, 2> strides;
  for (size_t i = 0; i < 2; ++i)
    strides[i] = broadcastStrides(call.shape(i), denseStrides(call.shape(i)), output.rank());
  forEachIndex(output.shape(), [&](const Index& at, size_t ordinal) {
    const auto term = [&](size_t i) {
      return static_cast<float>(call.input(i).integer(static_cast<size_t>(at.offset(strides[i]))) - zeros[i]) *
             factors[i];
    };
    result.store(output, ordinal, multiplies ? term(0) * term(1) : term(0) + term(1));
  });
}

void inferPool(Call& call) {
  const WindowAxes axes = poolWindow(call);
  call.outputs.emplace_back(levelsOf(call).dtype,
                            Shape{call.shape(0)[0], axes[0].output, axes[1].output, call.shape(0)[3]});
}

void evaluatePool(const Call& call) {
  const Tensor counts = Tensor::allocate(DType::Float32, call.shape(0));
  const int64_t zero = call.integer("input_zero");
  for (size_t i = 0, count = counts.count(); i < count; ++i)
    counts.floats()[i] = static_cast<float>(call.input(0).integer(i) - zero);
  const Call inFloats{&kPool, call.attributes, {&counts}, {Tensor::allocate(DType::Float32, call.output().shape())}};
  evaluate(inFloats);
  const ByteResult result = ByteResult::of(call);
  const auto scale = static_cast<float>(call.real("scale"));
  for (size_t i = 0, count = call.output().count(); i < count; ++i)
    result.store(call.output(), i, inFloats.output().floats()[i] * scale);
}

}  // namespace

const Operator kLookUp{
    .signature = "look_up(Tensor x, Tensor table) -> Tensor",
    .infer = [](Call& call) { call.outputs.emplace_back(call.input(1).dtype(), call.shape(0)); },
    .evaluate = evaluateLookUp,
    .permutable = true,
};

const Operator kIntegerArithmetic{
    .signature =
        "integer_arithmetic(Tensor[] operands, *, bool multiplies, int[2] zeros, float first, float "
        "second, " OCELLUS_RESULT_ARGUMENTS ") -> Tensor",
    .infer =
        [](Call& call) {
          call.outputs.emplace_back(levelsOf(call).dtype, broadcastShapes(call.shape(0), call.shape(1)));
        },
    .evaluate = evaluateArithmetic,
    .permutable = true,
};

const Operator kIntegerPool{
    .signature = "integer_pool(Tensor x, *, " OCELLUS_POOL_ARGUMENTS
                 ", int input_zero, float scale, " OCELLUS_RESULT_ARGUMENTS ") -> Tensor",
    .infer = inferPool,
    .evaluate = evaluatePool,
};

}  // namespace ocellus::ops
