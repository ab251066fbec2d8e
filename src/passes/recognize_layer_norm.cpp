#include <algorithm>

#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/layer_norm.h"
#include "ops/reduction.h"
#include "ops/view.h"
#include "passes/patterns.h"
#include "passes/recognition.h"

namespace ocellus {
namespace {

using enum Function;

/// The mean of a value over the axes from `axis` to the last.
struct Mean {
  ValueId of;
  int64_t axis;
  bool operator==(const Mean&) const = default;
};

std::optional<Mean> asMean(const Graph& graph, ValueId value) {
  const WithNumber scaled = asScaled(graph, value).value_or(WithNumber{value, 1});
  const Node* node = graph.producer(scaled.value);
  if (node == nullptr || node->op != &ops::kReduce) return std::nullopt;
  const Call call = graph.call(*node);
  const Dims axes = ops::axesOf(call);
  const auto first = static_cast<int64_t>(call.input(0).rank() - axes.size());
  if (axes.empty() || std::ranges::min(axes) != first) return std::nullopt;
  const auto count = static_cast<double>(elementCount(call.shape(0).permuted(axes)));
  const auto kind = call.choice<ops::Reduction>("kind");
  const bool averages = kind == ops::Reduction::Mean
                            ? scaled.number == 1
                            : kind == ops::Reduction::Sum && count > 0 && isAbout(scaled.number * count, 1);
  return averages ? std::optional(Mean{node->inputs[0], first}) : std::nullopt;
}

/// What the value is the square of, or kNone.
ValueId rootOf(const Graph& graph, ValueId value) {
  const Node* node = applying(graph, value, Multiply);
  return node != nullptr && node->inputs[0] == node->inputs[1] ? node->inputs[0] : kNone;
}

/// Whether the value is `mean.of` less that mean.
bool isCentred(const Graph& graph, ValueId value, const Mean& mean) {
  const Node* difference = applying(graph, value, Subtract);
  return difference != nullptr && difference->inputs[0] == mean.of && asMean(graph, difference->inputs[1]) == mean;
}

/// A variance, or without `centre` a mean square, plus epsilon.
struct Spread {
  Mean mean;
  bool centre;
  double epsilon;
  /// The first node that reads the normalised value.
  const Node* start;
};

std::optional<Spread> asSpread(const Graph& graph, ValueId value) {
  const std::optional<WithNumber> shifted = asShifted(graph, value);
  if (!shifted) return std::nullopt;
  const std::optional<Mean> squares = asMean(graph, shifted->value);
  const ValueId base = squares ? rootOf(graph, squares->of) : kNone;
  if (!squares || base == kNone) return std::nullopt;
  if (const Node* difference = applying(graph, base, Subtract)) {
    const Mean mean{difference->inputs[0], squares->axis};
    if (isCentred(graph, base, mean)) return {{mean, true, shifted->number, graph.producer(difference->inputs[1])}};
  }
  return {{{base, squares->axis}, false, shifted->number, graph.producer(squares->of)}};
}

/// As a spread to the power of 0.5 or -0.5.
std::optional<Spread> asPowerOfSpread(const Graph& graph, ValueId value, double exponent) {
  const Node* node = graph.producer(value);
  const std::optional<Function> function = ops::soleFunction(node);
  if (function == (exponent > 0 ? Sqrt : Rsqrt) || (function == Power && scalarOf(graph, node->inputs[1]) == exponent))
    return asSpread(graph, node->inputs[0]);
  if (exponent < 0 && function == Divide && scalarOf(graph, node->inputs[0]) == 1)
    return asPowerOfSpread(graph, node->inputs[1], -exponent);
  return std::nullopt;
}

/// What a value is multiplied by to normalise it, which may include the scale.
struct Factor {
  Spread spread;
  ValueId scale;
};

std::optional<Factor> asFactor(const Graph& graph, ValueId value) {
  if (const auto spread = asPowerOfSpread(graph, value, -0.5)) return {{*spread, kNone}};
  for (const auto& [inverse, scale] : eitherOrder(graph, value, Multiply)) {
    if (const auto spread = asPowerOfSpread(graph, inverse, -0.5)) return {{*spread, scale}};
  }
  return std::nullopt;
}

/// Where the node multiplies or adds a value of the normalised shape, that moves into the norm.
ValueId absorbVector(Builder& b, ValueId value) {
  const Graph& graph = b.graph();
  const size_t slot = applying(graph, value, Multiply) ? 1 : 2;
  for (const auto& [normal, vector] : eitherOrder(graph, value, slot == 1 ? Multiply : Add)) {
    const Node* producer = graph.producer(normal);
    if (producer == nullptr || producer->op != &ops::kLayerNorm) continue;
    Node norm = *producer;
    const Shape& shape = graph.shape(normal);
    const Shape normalized = shape.slice(ops::axisOf(graph.call(norm)), shape.size());
    const Shape& given = graph.shape(vector);
    if (norm.inputs[slot] != kNone || norm.inputs[2] != kNone || !isStatic(normalized) || !isStatic(given) ||
        given.size() > shape.size() || elementCount(given) != elementCount(normalized) ||
        elementCount(broadcastShapes(given, normalized)) != elementCount(given) ||
        isFollowedByWrite(graph, *producer)) {
      continue;
    }
    norm.inputs[slot] = ops::reshapeTo(b, vector, normalized);
    return b.emit(ops::kLayerNorm, norm.inputs, norm.attributes);
  }
  return value;
}

ValueId emitNorm(Builder& b, const Node& last, const Factor& factor, ValueId shift) {
  const auto& [mean, centre, epsilon, start] = factor.spread;
  const Tensor& x = b.tensor(mean.of);
  if (x.dtype() != DType::Float32 || x.rank() != b.rank(last.output()) || isFollowedByWrite(b.graph(), *start))
    return kNone;
  ValueId result = ops::layerNorm(b, mean.of, mean.axis, kNone, kNone, epsilon, centre);
  if (factor.scale != kNone) result = absorbVector(b, ops::apply(b, Multiply, {result, factor.scale}));
  return shift == kNone ? result : absorbVector(b, ops::apply(b, Add, {result, shift}));
}

bool normalizes(const Graph& graph, const Spread& spread, ValueId value) {
  return spread.centre ? isCentred(graph, value, spread.mean) : value == spread.mean.of;
}

/// Whether the value is `factor` times the mean, or with `negated` times minus the mean.
bool isScaledMean(const Graph& graph, ValueId value, ValueId factor, const Mean& mean, bool negated) {
  return std::ranges::any_of(eitherOrder(graph, value, Multiply), [&](const auto& pair) {
    const Node* negation = applying(graph, pair[1], Negate);
    return pair[0] == factor && negated == (negation != nullptr) &&
           asMean(graph, negation ? negation->inputs[0] : pair[1]) == mean;
  });
}

/// TensorFlow's x * factor + (shift - mean * factor).
ValueId recognizeDistributed(Builder& b, const Node& node) {
  const Graph& graph = b.graph();
  for (const auto& [product, offset] : eitherOrder(graph, node.output(), Add)) {
    for (const auto& [x, multiplier] : eitherOrder(graph, product, Multiply)) {
      const std::optional<Factor> factor = asFactor(graph, multiplier);
      if (!factor || !factor->spread.centre || factor->spread.mean.of != x) continue;
      const Mean& mean = factor->spread.mean;
      if (isScaledMean(graph, offset, multiplier, mean, true)) return emitNorm(b, node, *factor, kNone);
      if (const Node* difference = applying(graph, offset, Subtract);
          difference != nullptr && isScaledMean(graph, difference->inputs[1], multiplier, mean, false)) {
        return emitNorm(b, node, *factor, difference->inputs[0]);
      }
      for (const auto& [term, shift] : eitherOrder(graph, offset, Add)) {
        if (isScaledMean(graph, term, multiplier, mean, true)) return emitNorm(b, node, *factor, shift);
      }
    }
  }
  return kNone;
}

}  // namespace

ValueId recognizeLayerNorm(Builder& b, const Node& node) {
  const Graph& graph = b.graph();
  if (ops::soleFunction(&node) == Divide) {
    const std::optional<Spread> spread = asPowerOfSpread(graph, node.inputs[1], 0.5);
    return spread && normalizes(graph, *spread, node.inputs[0]) ? emitNorm(b, node, {*spread, kNone}, kNone) : kNone;
  }
  for (const auto& [x, multiplier] : eitherOrder(graph, node.output(), Multiply)) {
    const std::optional<Factor> factor = asFactor(graph, multiplier);
    if (factor && normalizes(graph, factor->spread, x)) return emitNorm(b, node, *factor, kNone);
  }
  const ValueId absorbed = absorbVector(b, node.output());
  return absorbed != node.output() ? absorbed : recognizeDistributed(b, node);
}

}  // namespace ocellus
