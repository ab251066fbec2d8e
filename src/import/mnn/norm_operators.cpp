// Normalisations.
#include "import/mnn/weights.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/layer_norm.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/pool.h"
#include "ops/reduction.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using Type = wire::OpType;

ValueId scale(Op& op) {
  const wire::Scale& stored = orDefaults(op.wire.parameters_as_Scale());
  if (lacksWeights(op.wire)) return applyScalar(op.b, Function::Multiply, op.input(0), 0);
  return scaleChannels(op.b, op.input(0), op.channelAxis(), op.floats(stored.factors(), stored.external()),
                       op.floats(stored.offsets(), stored.external(), 1));
}

/// As [batch, groups, the rest].
ValueId inGroups(Builder& b, ValueId x, int64_t groups) {
  require(groups >= 1, "it has ", groups, " groups");
  return reshape(b, x, b.list({0, groups, -1}), ZeroSize::CopiesInput);
}

ValueId normalizeAlong(const Op& op, const wire::LayerNorm& stored, ValueId x, const Dims& axes) {
  Dims order;
  for (const int64_t axis : Dims::range(0, op.b.rank(x))) {
    if (!axes.contains(axis)) order.append(axis);
  }
  const size_t kept = order.size();
  for (const int64_t axis : Dims::range(0, op.b.rank(x))) {
    if (axes.contains(axis)) order.append(axis);
  }
  return transpose(op.b, normalizeLast(op, stored, transpose(op.b, x, order), order.size() - kept), inverse(order));
}

ValueId layerNormalization(Op& op) {
  Builder& b = op.b;
  const wire::LayerNorm& stored = orDefaults(op.wire.parameters_as_LayerNorm());
  const ValueId x = op.inputCount() > 1 ? apply(b, Function::Add, {op.input(0), op.input(1)}) : op.input(0);
  if (stored.groups() > 1)
    return reshape(b, normalizeLast(op, stored, inGroups(b, x, stored.groups()), 1), shapeOf(b, x));
  // Language models keep their tokens as [tokens, channels, 1, 1], whatever the axes say.
  const bool isPacked = op.wire.layout() == Layout::NC4HW4;
  const ValueId normal =
      normalizeAlong(op, stored, x, normalizeAxes(isPacked ? Dims{1} : dimsOf(stored.axes()), b.rank(x)));
  if (isPacked) op.resultLayout = Layout::NC4HW4;
  return op.outputCount() > 1 ? op.many({x, normal}) : normal;
}

/// A second input has a number to add for each channel of each image.
ValueId groupNormalization(Op& op) {
  Builder& b = op.b;
  const wire::GroupNorm& stored = orDefaults(op.wire.parameters_as_GroupNorm());
  if (op.inputCount() > 2) unsupported("three inputs");
  ValueId x = op.input(0);
  if (op.inputCount() == 2)
    x = apply(b, Function::Add, {x, unsqueeze(b, op.input(1), Dims::range(b.rank(op.input(1)), b.rank(x)))});
  const ValueId normal = layerNorm(b, inGroups(b, x, stored.groups()), 2, kNone, kNone, stored.epsilon());
  const ValueId y = scaleChannels(b, reshape(b, normal, shapeOf(b, x)), 1, op.floats(stored.scale(), stored.external()),
                                  op.floats(stored.shift(), stored.external(), 1));
  return stored.silu() != 0 ? apply(b, Function::Silu, {y}) : y;
}

/// The mean and the variance are inputs, from Moments.
ValueId instanceNormalization(Op& op) {
  Builder& b = op.b;
  const wire::BatchNorm& stored = orDefaults(op.wire.parameters_as_BatchNorm());
  const ValueId factor = apply(b, Function::Rsqrt, {applyScalar(b, Function::Add, op.input(2), stored.epsilon())});
  const ValueId normal =
      apply(b, Function::Multiply, {apply(b, Function::Subtract, {op.input(0), op.input(1)}), factor});
  return scaleChannels(b, normal, op.channelAxis(), op.floats(stored.scale()), op.floats(stored.shift()));
}

ValueId moments(Op& op) {
  Builder& b = op.b;
  const wire::Moments& stored = orDefaults(op.wire.parameters_as_Moments());
  const ValueId x = op.input(0);
  const Dims axes = stored.axes() ? distinctAxes(dimsOf(stored.axes()), b.rank(x)) : Dims::range(0, b.rank(x));
  const ValueId mean = reduce(b, x, Reduction::Mean, axes, true);
  const ValueId variance = reduce(b, square(b, apply(b, Function::Subtract, {x, mean})), Reduction::Mean, axes, true);
  const Dims dropped = stored.axes() && stored.keep_axes() ? Dims() : axes;
  return op.many({squeeze(b, mean, dropped), squeeze(b, variance, dropped)});
}

/// To unit length, as in SSD.
ValueId normalizeLength(Op& op) {
  Builder& b = op.b;
  const wire::Normalize& stored = orDefaults(op.wire.parameters_as_Normalize());
  const ValueId x = op.input(0);
  const size_t axis = op.channelAxis();
  const Dims axes = stored.across_pixels() != 0 ? Dims::range(1, b.rank(x)) : Dims::range(axis, axis + 1);
  const ValueId factor =
      apply(b, Function::Rsqrt, {applyScalar(b, Function::Add, sumOfSquares(b, x, axes, true), stored.epsilon())});
  return scaleChannels(b, apply(b, Function::Multiply, {x, factor}), axis, op.floats(stored.scale()), kNone);
}

ValueId localResponse(Op& op) {
  Builder& b = op.b;
  const wire::LocalResponse& stored = orDefaults(op.wire.parameters_as_LocalResponse());
  if (stored.size() % 2 == 0) unsupported("a region of even size");
  if (stored.region() == 0) {
    return normalizeLocally(b, op.input(0), op.channelAxis(),
                            {stored.size(), stored.alpha(), stored.beta(), stored.bias()});
  }
  // The region is a square within one channel.
  const Dims half = Dims::filled(2, stored.size() / 2);
  const PoolOptions region{
      PoolKind::AverageWithPadding, Dims::filled(2, stored.size()), {.before = half, .after = half}};
  return op.onImage([&](ValueId image) {
    const ValueId base = affine(b, pool(b, square(b, image), region), stored.alpha(), stored.bias());
    return apply(b, Function::Multiply, {image, applyScalar(b, Function::Power, base, -stored.beta())});
  });
}

constexpr Translation<Type, Op> kOperators[] = {
    {Type::GroupNorm, groupNormalization},
    {Type::InstanceNorm, instanceNormalization},
    {Type::LRN, localResponse},
    {Type::LayerNorm, layerNormalization},
    {Type::Moments, moments},
    {Type::Normalize, normalizeLength},
    {Type::Scale, scale},
};

}  // namespace

ValueId normalizeLast(const Op& op, const wire::LayerNorm& stored, ValueId x, size_t axes) {
  Builder& b = op.b;
  require(axes >= 1 && axes <= b.rank(x), "cannot normalise ", axes, " axes of ", b.tensor(x));
  const ValueId shift = op.floats(stored.shift(), stored.external(), 1);
  // MNN applies a scale only together with a shift, except inside RoPE.
  const bool scales = shift != kNone || op.wire.type() == Type::RoPE;
  const ValueId scale = scales ? op.floats(stored.scale(), stored.external()) : kNone;
  const auto normalize = [&](ValueId rows) {
    return layerNorm(b, rows, -1, scale, scale != kNone ? shift : kNone, stored.epsilon(), !stored.rms());
  };
  return axes == 1 ? normalize(x) : reshape(b, normalize(flatten(b, x, b.rank(x) - axes)), shapeOf(b, x));
}

Table normOperators() { return kOperators; }

}  // namespace ocellus::mnn
