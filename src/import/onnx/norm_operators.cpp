// Layer norms, and the fusions with norms, GELUs and products that onnxruntime's optimiser writes.
#include "import/onnx/operator.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/index_composites.h"
#include "ops/layer_norm.h"
#include "ops/math_composites.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;
using enum Function;

/// What onnxruntime's fused norms take when the attribute is absent.
constexpr double kFusedEpsilon = 1e-12;

ValueId plusOptional(Builder& b, ValueId x, ValueId addend) { return addend == kNone ? x : apply(b, Add, {x, addend}); }

struct Normalized {
  ValueId result;
  /// Training saves these two. Unless they are read, they are dropped.
  ValueId mean;
  ValueId inverseDeviation;
};

Normalized normalize(Builder& b, ValueId x, int64_t axis, ValueId scale, ValueId shift, double epsilon, bool centre) {
  const Dims axes = Dims::range(normalizeAxis(axis, b.rank(x)), b.rank(x));
  const ValueId mean = reduce(b, x, Reduction::Mean, axes, true);
  const ValueId spread = reduce(b, square(b, centre ? apply(b, Subtract, {x, mean}) : x), Reduction::Mean, axes, true);
  return {layerNorm(b, x, axis, scale, shift, epsilon, centre), cast(b, mean, DType::Float32),
          cast(b, apply(b, Rsqrt, {applyScalar(b, Add, spread, epsilon)}), DType::Float32)};
}

template <bool Centre>
ValueId layerNormalization(Op& op) {
  op.find("stash_type");  // Sums are never narrower than float32.
  const auto [result, mean, inverse] = normalize(op.b, op.input(0), op.integer("axis", -1), op.input(1),
                                                 op.optionalInput(2), op.real("epsilon", 1e-5), Centre);
  return op.many(Centre ? Values{result, mean, inverse} : Values{result, inverse});
}

template <bool Centre>
ValueId skipLayerNormalization(Op& op) {
  Builder& b = op.b;
  // In this order, the bias and then the sum move into the product before them.
  const ValueId sum = apply(b, Add, {plusOptional(b, op.input(0), op.optionalInput(Centre ? 4 : 3)), op.input(1)});
  const auto [result, mean, inverse] = normalize(b, sum, -1, op.input(2), Centre ? op.optionalInput(3) : kNone,
                                                 op.real("epsilon", kFusedEpsilon), Centre);
  return op.many({result, Centre ? mean : expand(b, b.scalar(0), shapeOf(b, mean)), inverse, sum});
}

ValueId embedLayerNormalization(Op& op) {
  Builder& b = op.b;
  op.find("mask_index_type");  // It concerns only shape inference.
  const ValueId words = op.input(0);
  requireRank(b.tensor(words), 2, "the word ids");
  const ValueId positions = op.optionalInput(8) != kNone ? op.input(8) : coordinates(b, words, 1);
  ValueId sum = apply(b, Add, {gather(b, op.input(2), words, 0), gather(b, op.input(3), positions, 0)});
  if (op.optionalInput(1) != kNone) sum = apply(b, Add, {sum, gather(b, op.input(4), op.input(1), 0)});
  const ValueId mask = op.optionalInput(7);
  const ValueId lengths =
      mask == kNone ? expand(b, b.scalar(0, DType::Int32), sizeOfAxes(b, words, 0, 1))
                    : reduce(b, cast(b, applyScalar(b, Equal, mask, 1), DType::Int32), Reduction::Sum, {1}, false);
  return op.many({layerNorm(b, sum, -1, op.input(5), op.input(6), op.real("epsilon", kFusedEpsilon)), lengths, sum});
}

ValueId groupNorm(Op& op) {
  Builder& b = op.b;
  const bool channelsLast = op.flag("channels_last", true);
  const ValueId x = channelsLast ? toChannelsFirst(b, op.input(0)) : op.input(0);
  const ValueId groups = standardizeGroups(b, x, op.requiredInteger("groups"), op.real("epsilon", 1e-5));
  ValueId y = scaleChannels(b, reshape(b, groups, shapeOf(b, x)), 1, op.input(1), op.input(2));
  const int64_t activation = op.requiredInteger("activation");
  if (activation != 0 && activation != 1) unsupported("activation=", activation);
  if (activation == 1) y = apply(b, Silu, {y});
  return channelsLast ? toChannelsLast(b, y) : y;
}

template <Function Activation>
ValueId biasedGelu(Op& op) {
  return apply(op.b, Activation, {plusOptional(op.b, op.input(0), op.optionalInput(1))});
}

ValueId quickGelu(Op& op) {
  const ValueId x = op.input(0);
  return apply(op.b, Multiply, {x, apply(op.b, Sigmoid, {affine(op.b, x, op.real("alpha", 1.702), 0)})});
}

ValueId biasSplitGelu(Op& op) {
  const Values halves = splitEvenly(op.b, apply(op.b, Add, {op.input(0), op.input(1)}), -1, 2);
  return apply(op.b, Multiply, {halves[0], apply(op.b, Gelu, {halves[1]})});
}

ValueId fusedMatMul(Op& op) {
  Builder& b = op.b;
  const auto operand = [&](size_t i, const char* batchFlag) {
    const size_t rank = b.rank(op.input(i));
    if (!op.flag(batchFlag)) return op.input(i);
    require(rank >= 3, batchFlag, " needs a batch, but the input is ", b.tensor(op.input(i)));
    Dims order = Dims::range(1, rank - 1);
    order.append({0, static_cast<int64_t>(rank) - 1});
    return transpose(b, op.input(i), order);
  };
  ValueId left = operand(0, "transBatchA");
  if (op.flag("transA") && b.rank(left) > 1) left = swapLastAxes(b, left);
  return affine(b, matMul(b, left, operand(1, "transBatchB"), kNone, op.flag("transB")), op.real("alpha", 1), 0);
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"LayerNormalization", layerNormalization<true>},
    {"RMSNormalization", layerNormalization<false>},
    {"SimplifiedLayerNormalization", layerNormalization<false>},
    {"com.microsoft.BiasAdd", [](Op& op) { return applyToAll(op.b, Add, op.inputs()); }},
    {"com.microsoft.BiasGelu", biasedGelu<Gelu>},
    {"com.microsoft.BiasSplitGelu", biasSplitGelu},
    {"com.microsoft.EmbedLayerNormalization", embedLayerNormalization},
    {"com.microsoft.FastGelu", biasedGelu<GeluTanh>},
    {"com.microsoft.FusedMatMul", fusedMatMul},
    {"com.microsoft.Gelu", biasedGelu<Gelu>},
    {"com.microsoft.GroupNorm", groupNorm},
    {"com.microsoft.QuickGelu", quickGelu},
    {"com.microsoft.SkipLayerNormalization", skipLayerNormalization<true>},
    {"com.microsoft.SkipSimplifiedLayerNormalization", skipLayerNormalization<false>},
};

}  // namespace

Table normOperators() { return kOperators; }

}  // namespace ocellus::onnx
