// The fused operators of exported language and diffusion models. Where these are tagged NC4HW4,
// their tokens are [tokens, channels, 1, 1].
#include <algorithm>

#include "import/mnn/operator.h"
#include "ops/attention.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/movement.h"
#include "ops/pad.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using Type = wire::OpType;
using enum Function;

/// Appends [batch, tokens, heads, depth] to what earlier runs left, and gives all as [batch, heads, tokens, depth].
ValueId remembered(const Op& op, ValueId x) {
  Builder& b = op.b;
  const ValueId added = transpose(b, x, {1, 0, 2, 3});
  ValueId all = kNone;
  op.addState(Tensor::zeros(DType::Float32, {0, 0, 0, 0}), [&](ValueId past) {
    // Only an empty cache changes its shape here.
    const ValueId shape = concat(b, {sizeOfAxes(b, past, 0, 1), sliceAxis(b, shapeOf(b, added), 0, 1, 4)}, 0);
    return all = concat(b, {reshape(b, past, shape), added}, 0);
  });
  return transpose(b, all, {1, 2, 0, 3});
}

GraphScope::SharedHeads keysAndValues(const Op& op, const wire::Attention& stored) {
  Builder& b = op.b;
  std::vector<GraphScope::SharedHeads>& shared = op.scope.sharedHeads;
  if (stored.shared_layer() >= 0) {
    const auto found = std::ranges::find(shared, stored.shared_layer(), &GraphScope::SharedHeads::layer);
    if (found == shared.end()) unsupported("the cache of a layer that is not in its graph");
    return *found;
  }
  const ValueId keys = op.input(1);
  const ValueId values = op.layoutOf(2) == Layout::NC4HW4 ? reshape(b, op.input(2), shapeOf(b, keys)) : op.input(2);
  for (const ValueId x : {keys, values}) requireRank(b.tensor(x), 4, "a key or a value");
  const auto headsOf = [&](ValueId x) { return stored.cached() ? remembered(op, x) : swapHeadsAndSequence(b, x); };
  return shared.emplace_back(GraphScope::SharedHeads{stored.layer(), headsOf(keys), headsOf(values)});
}

ValueId withZerosBefore(Builder& b, ValueId x, int64_t axis, ValueId count) {
  return pad(b, x, {axis}, count, b.list({0}), PadMode::Constant, kNone);
}

/// The inputs are the query, the key, the value, an additive mask, and for each head the logit of a sink.
ValueId attend(Op& op) {
  Builder& b = op.b;
  const wire::Attention& stored = orDefaults(op.wire.parameters_as_Attention());
  const ValueId query = swapHeadsAndSequence(b, op.input(0));
  const ValueId mask = op.optionalInput(3);
  const bool causal = mask == kNone || b.rank(mask) == 0;
  auto [layer, keys, values] = keysAndValues(op, stored);

  AttentionOptions options{.scale = stored.scale(), .after = causal ? 0 : AttentionOptions::kUnbounded};
  if (!causal) {
    // A mask may leave out the past, all of which is then seen.
    const ValueId missing = apply(b, Subtract, {sizeOfAxis(b, keys, 2), sizeOfAxis(b, mask, -1)});
    options.mask = withZerosBefore(b, cast(b, mask, DType::Float32), -1, missing);
  }
  if (op.inputCount() > 4) {
    // A sink is a first key of zeros, with its logit in the mask and nothing to contribute.
    const ValueId rows = sliceAxis(b, shapeOf(b, query), 0, 0, 3);
    const auto columns = [&](ValueId x, ValueId count) { return expand(b, x, concat(b, {rows, count}, 0)); };
    options.mask = concat(b,
                          {columns(reshapeTo(b, op.input(4), {-1, 1, 1}), b.list({1})),
                           columns(causal ? b.scalar(0) : options.mask, sizeOfAxis(b, keys, 2))},
                          3);
    keys = withZerosBefore(b, keys, 2, b.list({1}));
    values = withZerosBefore(b, values, 2, b.list({1}));
  }
  if (causal) options.firstPositions = apply(b, Subtract, {sizeOfAxis(b, keys, 2), sizeOfAxis(b, query, 2)});
  const ValueId y = joinHeads(b, attention(b, query, keys, values, options));
  if (!stored.packed_output()) return y;
  op.resultLayout = Layout::NC4HW4;
  return unsqueeze(b, flatten(b, y, 2), {2, 3});
}

/// From [batch, tokens, heads * count * depth] to so many tensors [batch, heads, tokens, depth].
Values interleavedHeads(Builder& b, ValueId x, int64_t heads, int64_t count) {
  const ValueId apart = reshape(b, x, b.list({0, 0, heads, count, -1}), ZeroSize::CopiesInput);
  return unstack(b, transpose(b, apart, {3, 0, 2, 1, 4}), 0, static_cast<size_t>(count));
}

ValueId selfAttention(Op& op) {
  const Values parts =
      interleavedHeads(op.b, op.input(0), orDefaults(op.wire.parameters_as_SelfAttention()).count(), 3);
  return joinHeads(op.b, attention(op.b, parts[0], parts[1], parts[2], {}));
}

ValueId crossAttention(Op& op) {
  const int64_t heads = orDefaults(op.wire.parameters_as_CrossAttention()).count();
  const Values parts = interleavedHeads(op.b, op.input(1), heads, 2);
  return joinHeads(op.b, attention(op.b, splitHeads(op.b, op.input(0), heads), parts[0], parts[1], {}));
}

/// Gives the query and the key as [1, tokens, heads, depth]. The two halves have angles of their own.
ValueId rotaryEmbedding(Op& op) {
  Builder& b = op.b;
  const wire::Rope& stored = orDefaults(op.wire.parameters_as_Rope());
  const int64_t depth = stored.depth();
  const int64_t half = (stored.turned() > 0 && stored.turned() < depth ? stored.turned() : depth) / 2;
  const auto rotated = [&](size_t input, int64_t heads, const wire::LayerNorm* norm) {
    ValueId x = reshapeTo(b, op.input(input), {1, -1, heads, depth});
    if (countOf(orDefaults(norm).scale()) != 0) x = normalizeLast(op, *norm, x, 1);
    const auto part = [&](int64_t start, int64_t end) { return sliceAxis(b, x, 3, start, end); };
    const auto times = [&](ValueId values, size_t table) {
      return apply(b, Multiply, {values, reshapeTo(b, op.input(table), {-1, 1, 2 * half})});
    };
    const ValueId quarterTurn = concat(b, {apply(b, Negate, {part(half, 2 * half)}), part(0, half)}, 3);
    const ValueId turned = apply(b, Add, {times(part(0, 2 * half), 2), times(quarterTurn, 3)});
    return 2 * half == depth ? turned : concat(b, {turned, part(2 * half, depth)}, 3);
  };
  op.resultLayout = Layout::NHWC;
  return op.many({rotated(0, stored.heads(), stored.query_norm()), rotated(1, stored.key_heads(), stored.key_norm())});
}

/// Several products of one input, or the gated pair of them. With a norm, the input is the sum of
/// two, and that sum is the last result.
ValueId fusedProducts(Op& op) {
  Builder& b = op.b;
  const wire::FusedLinear& stored = orDefaults(op.wire.parameters_as_FusedLinear());
  const ValueId sum = stored.normalizes() ? apply(b, Add, {op.input(0), op.input(1)}) : op.input(0);
  requireRank(b.tensor(sum), 4, "the input");
  ValueId pixels = reshape(b, sum, b.list({0, 1, 1, -1}), ZeroSize::CopiesInput);
  if (stored.normalizes()) pixels = normalizeLast(op, orDefaults(stored.norm()), pixels, 1);
  Values results;
  for (uint32_t i = 0; i < countOf(stored.products()); ++i)
    results.push_back(convolve(op, *stored.products()->Get(i), pixels));
  if (stored.gated()) {
    require(results.size() == 2, "a gate needs two products");
    results = {apply(b, Multiply, {results[1], apply(b, Silu, {results[0]})})};
  }
  for (ValueId& result : results) result = toChannelsFirst(b, result);
  if (stored.normalizes()) results.push_back(sum);
  return op.many(results);
}

ValueId gatedNorm(Op& op) {
  Builder& b = op.b;
  const ValueId normal =
      normalizeLast(op, orDefaults(op.wire.parameters_as_LayerNorm()), flatten(b, op.input(0), 1), 1);
  return apply(b, Multiply, {reshape(b, normal, shapeOf(b, op.input(1))), apply(b, Silu, {op.input(1)})});
}

/// A second input is a bias.
ValueId gatedGelu(Op& op) {
  Builder& b = op.b;
  const Values halves = splitEvenly(b, op.inputCount() > 1 ? apply(b, Add, op.inputs()) : op.input(0), -1, 2);
  return apply(b, Multiply, {halves[0], apply(b, Gelu, {halves[1]})});
}

constexpr Translation<Type, Op> kOperators[] = {
    {Type::Attention, attend},          {Type::FmhaV2, selfAttention},   {Type::Fmhca, crossAttention},
    {Type::FusedLinear, fusedProducts}, {Type::GatedRMSNorm, gatedNorm}, {Type::RoPE, rotaryEmbedding},
    {Type::SplitGeLU, gatedGelu},
};

}  // namespace

Table transformerOperators() { return kOperators; }

}  // namespace ocellus::mnn
