#include "ops/matmul.h"

#include <utility>

#include "base/error.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/linear_algebra.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

void infer(Call& call) {
  requireFloat32(call, 3);
  const Shape& x = call.shape(0);
  const Shape& weight = call.shape(1);
  require(x.size() >= 2 && weight.size() >= 2, "cannot multiply ", x, " by ", weight);
  const size_t flip = call.integer("transposed") != 0 ? 1 : 0;
  agreedSize(x.back(), weight[weight.size() - 2 + flip], "the inner sizes of the matrices");
  Shape shape = broadcastShapes(x.slice(0, x.size() - 2), weight.slice(0, weight.size() - 2));
  shape.append({x[x.size() - 2], weight[weight.size() - 1 - flip]});
  if (call.inputs[2] != nullptr) {
    requireRank(call.input(2), 1, "the bias");
    agreedSize(call.shape(2)[0], shape.back(), "the outputs of the bias and of the weight");
  }
  call.outputs.emplace_back(DType::Float32, shape);
}

void evaluate(const Call& call) {
  const size_t rank = call.output().rank();
  const ProductWalk walk(call);
  forEachIndex(call.output().shape(), [&](const Index& at, size_t ordinal) {
    const float* row = call.input(0).floats() + at.offset(walk.xStrides);
    const float* column = call.input(1).floats() + at.offset(walk.weightStrides);
    double sum = call.inputs[2] ? call.input(2).floats()[at.at(rank - 1)] : 0;
    for (int64_t k = 0; k < call.shape(0).back(); ++k)
      sum += static_cast<double>(row[k * walk.xStep]) * column[k * walk.weightStep];
    call.output().floats()[ordinal] = static_cast<float>(sum);
  });
  evaluateEpilogue(call);
}

}  // namespace

ProductWalk::ProductWalk(const Call& call) {
  const size_t rank = call.output().rank();
  xStrides = broadcastStrides(call.shape(0), denseStrides(call.shape(0)), rank);
  weightStrides = broadcastStrides(call.shape(1), denseStrides(call.shape(1)), rank);
  if (call.integer("transposed") != 0) std::swap(weightStrides[rank - 2], weightStrides[rank - 1]);
  xStep = std::exchange(xStrides[rank - 1], 0);
  weightStep = std::exchange(weightStrides[rank - 2], 0);
}

const Operator kMatMul{
    .signature =
        "matmul(Tensor x, Tensor weight, Tensor? bias, Tensor[] operands, *, bool transposed, "
        "Program epilogue) -> Tensor",
    .infer = infer,
    .evaluate = evaluate,
};

ValueId matMul(Builder& b, ValueId x, ValueId weight, ValueId bias, bool transposeWeight) {
  Dims added;
  if (b.rank(x) == 1) {
    x = unsqueeze(b, x, {0});
    added.append(-2);
  }
  if (b.rank(weight) == 1) {
    weight = unsqueeze(b, weight, {0});
    transposeWeight = true;
    added.append(-1);
  }
  if (b.dtype(x) != DType::Float32) {
    const ValueId product = b.emit(kTypedMatMul, {x, transposeWeight ? swapLastAxes(b, weight) : weight});
    return squeeze(b, bias == kNone ? product : apply(b, Function::Add, {product, bias}), added);
  }
  return squeeze(b, b.emit(kMatMul, {x, weight, bias}, {attribute(transposeWeight), Program()}), added);
}

}  // namespace ocellus::ops
