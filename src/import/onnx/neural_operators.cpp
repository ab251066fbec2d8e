// Normalisations and losses.
#include "import/onnx/operator.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/layer_norm.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;

ValueId batchNormalization(Op& op) {
  Builder& b = op.b;
  const double momentum = op.real("momentum", 0.9);
  // Before opset 14, training is asked for by naming the further outputs.
  const bool trains = op.opset < 14 ? op.namesFurtherOutputs() : op.flag("training_mode");
  // Unless it is spatial, each position has statistics of its own.
  const bool spatial = op.flag("spatial", true) && b.rank(op.input(0)) >= 2;
  const ValueId x = spatial ? op.input(0) : flatten(b, op.input(0), 1);
  ValueId mean = op.input(3);
  ValueId variance = op.input(4);
  Values results(1);
  if (trains) {
    Dims axes{0};
    axes.append(Dims::range(2, b.rank(x)));
    mean = reduce(b, x, Reduction::Mean, axes, true);
    variance = reduce(b, square(b, apply(b, Function::Subtract, {x, mean})), Reduction::Mean, axes, true);
    mean = reshape(b, mean, shapeOf(b, op.input(3)));
    variance = reshape(b, variance, shapeOf(b, op.input(4)));
    const auto running = [&](size_t input, ValueId current) {
      return apply(b, Function::Add, {affine(b, op.input(input), momentum, 0), affine(b, current, 1 - momentum, 0)});
    };
    results.insert(results.end(), {running(3, mean), running(4, variance), mean});
  }
  const ValueId y = batchNorm(b, x, 1, op.input(1), op.input(2), mean, variance, op.real("epsilon", 1e-5));
  results[0] = spatial ? y : reshape(b, y, shapeOf(b, op.input(0)));
  return op.many(results);
}

ValueId groupNormalization(Op& op) {
  Builder& b = op.b;
  op.find("stash_type");  // Sums are never narrower than float32.
  const ValueId x = op.input(0);
  const ValueId y = standardizeGroups(b, x, op.requiredInteger("num_groups"), op.real("epsilon", 1e-5));
  // Before opset 21 there is one scale for each group, not for each channel.
  if (op.opset < 21) return reshape(b, scaleChannels(b, y, 1, op.input(1), op.input(2)), shapeOf(b, x));
  return scaleChannels(b, reshape(b, y, shapeOf(b, x)), 1, op.input(1), op.input(2));
}

ValueId likelihoodLoss(Op& op, ValueId logProbabilities) {
  using enum Function;
  Builder& b = op.b;
  const ValueId zero = b.scalar(0, b.dtype(logProbabilities));
  ValueId labels = cast(b, op.input(1), DType::Int64);
  ValueId ignored = kNone;
  if (op.find("ignore_index") != nullptr) {
    ignored = apply(b, Equal, {labels, reshapeTo(b, b.list({op.integer("ignore_index", 0)}), {})});
    labels = apply(b, Select, {ignored, b.scalar(0, DType::Int64), labels});
  }
  const auto unlessIgnored = [&](ValueId x) { return ignored == kNone ? x : apply(b, Select, {ignored, zero, x}); };
  const ValueId weights = op.optionalInput(2) != kNone ? gather(b, op.input(2), labels, 0)
                                                       : expand(b, b.scalar(1, b.dtype(zero)), shapeOf(b, labels));
  const ValueId picked = squeeze(b, gatherElements(b, logProbabilities, unsqueeze(b, labels, {1}), 1), {1});
  const ValueId losses = unlessIgnored(apply(b, Negate, {apply(b, Multiply, {picked, weights})}));
  const auto total = [&](ValueId x) { return reduce(b, x, Reduction::Sum, Dims::range(0, b.rank(x)), false); };
  switch (op.choice("reduction", {"mean", "sum", "none"})) {
    case 0: return apply(b, Divide, {total(losses), total(unlessIgnored(weights))});
    case 1: return total(losses);
    default: return losses;
  }
}

ValueId crossEntropyLoss(Op& op) {
  const ValueId logProbabilities = logSoftmax(op.b, op.input(0), 1);
  return op.many({likelihoodLoss(op, logProbabilities), logProbabilities});
}

ValueId instanceNormalization(Op& op) {
  Builder& b = op.b;
  const size_t rank = b.rank(op.input(0));
  const double epsilon = op.real("epsilon", 1e-5);
  // An image stays channels-last, as the convolutions around it are.
  const ValueId normal = rank == 4 ? toChannelsFirst(b, standardize(b, toChannelsLast(b, op.input(0)), {1, 2}, epsilon))
                                   : standardize(b, op.input(0), Dims::range(2, rank), epsilon);
  return scaleChannels(b, normal, 1, op.input(1), op.input(2));
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"BatchNormalization", batchNormalization},
    {"GroupNormalization", groupNormalization},
    {"InstanceNormalization", instanceNormalization},
    {"LRN",
     [](Op& op) {
       return normalizeLocally(
           op.b, op.input(0), 1,
           {op.requiredInteger("size"), op.real("alpha", 1e-4), op.real("beta", 0.75), op.real("bias", 1)});
     }},
    {"NegativeLogLikelihoodLoss", [](Op& op) { return likelihoodLoss(op, op.input(0)); }},
    {"SoftmaxCrossEntropyLoss", crossEntropyLoss},
};

}  // namespace

Table neuralOperators() { return kOperators; }

}  // namespace ocellus::onnx
