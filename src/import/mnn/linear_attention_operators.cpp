// LinearAttention: the layers of hybrid language models whose memory has a fixed size, and outlives a run.
#include <cmath>

#include "import/mnn/operator.h"
#include "ops/attention.h"
#include "ops/checks.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/index_composites.h"
#include "ops/linear_attention.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using enum Function;

enum Input : uint8_t { kProjections, kDecay, kRate, kFilters };

/// Along the tokens of [batch, tokens, channels], going on from the last ones of the run before.
ValueId convolveCausally(const Op& op, ValueId x) {
  Builder& b = op.b;
  requireRank(b.tensor(op.input(kFilters)), 3, "the filters");
  const Dims sizes = b.known(shapeOf(b, op.input(kFilters)), "the size of the filters").toDims();
  const int64_t channels = sizes[0];
  const int64_t length = sizes[2];
  require(length > 0, "its filters are empty");
  ValueId all = kNone;
  op.addState(Tensor::zeros(DType::Float32, {1, length - 1, channels}), [&](ValueId past) {
    all = concat(b, {expand(b, past, concat(b, {sizeOfAxes(b, x, 0, 1), b.list({1, 1})}, 0)), x}, 1);
    return slice(b, all, {1}, sizeOfAxes(b, x, 1, 2), b.list({INT32_MAX}));
  });
  const ValueId filters = reshapeTo(b, op.input(kFilters), {channels, 1, length, 1});
  return squeeze(b, conv(b, unsqueeze(b, all, {1}), filters, kNone, {}, channels), {1});
}

ValueId gatedConvolution(const Op& op, ValueId x) {
  const Values parts = splitEvenly(op.b, x, 2, 3);
  return apply(op.b, Multiply, {parts[1], convolveCausally(op, apply(op.b, Multiply, {parts[0], parts[2]}))});
}

ValueId gatedDeltaRule(const Op& op, const wire::LinearAttention& stored, ValueId x) {
  constexpr double kEpsilon = 1e-6;
  Builder& b = op.b;
  const int64_t heads = stored.value_heads();
  const int64_t depth = stored.key_depth();
  require(
      stored.key_heads() > 0 && heads > 0 && heads % stored.key_heads() == 0 && depth > 0 && stored.value_depth() > 0,
      "its heads are not valid");
  const std::array<int64_t, 3> lengths{stored.key_heads() * depth, stored.key_heads() * depth,
                                       heads * stored.value_depth()};
  const Values parts = split(b, apply(b, Silu, {convolveCausally(op, x)}), 2, lengths);
  const ValueId keyHeadOf =
      applyScalar(b, Divide, iota(b, b.list({heads})), static_cast<double>(heads) / stored.key_heads());
  const auto forEachHead = [&](ValueId part) {
    part = splitHeads(b, part, stored.key_heads());
    if (stored.normalizes())
      part = apply(b, Multiply,
                   {part, apply(b, Rsqrt, {applyScalar(b, Add, sumOfSquares(b, part, {3}, true), kEpsilon)})});
    return gather(b, part, keyHeadOf, 1);
  };
  const ValueId gateShape = concat(b, {sliceAxis(b, shapeOf(b, x), 0, 0, 2), b.list({heads})}, 0);
  ValueId decay = reshape(b, op.input(kDecay), gateShape);
  ValueId rate = reshape(b, op.input(kRate), gateShape);
  if (stored.raw_gates()) {
    const ValueId shifted = apply(b, Add, {decay, op.floats(stored.decay_offsets())});
    decay = apply(b, Multiply, {apply(b, Softplus, {shifted}), op.floats(stored.decay_factors())});
    rate = apply(b, Sigmoid, {rate});
  }
  const LinearAttentionTokens tokens{forEachHead(parts[0]), forEachHead(parts[1]), splitHeads(b, parts[2], heads),
                                     splitHeads(b, decay, heads), splitHeads(b, rate, heads)};
  ValueId read = kNone;
  op.addState(Tensor::zeros(DType::Float32, {1, heads, depth, stored.value_depth()}), [&](ValueId memory) {
    const Values results = attendLinearly(b, tokens, memory, depth, false);
    read = results[1];
    return results[0];
  });
  return affine(b, transpose(b, read, {1, 0, 2}), 1 / std::sqrt(static_cast<double>(depth)), 0);
}

/// From [batch, channels, tokens] to [batch, tokens, heads, depth], or under the tag NC4HW4 from
/// [tokens, channels, 1, 1] to [tokens * heads, depth, 1, 1].
ValueId linearAttention(Op& op) {
  Builder& b = op.b;
  const wire::LinearAttention& stored = orDefaults(op.wire.parameters_as_LinearAttention());
  const std::string_view kind = viewOf(stored.kind());
  if (kind != "gated_delta_rule" && kind != "short_conv") unsupported("the type '", kind, "'");
  const bool isPacked = op.layoutOf(kProjections) == Layout::NC4HW4;
  requireRank(b.tensor(op.input(kProjections)), isPacked ? 4 : 3, "the input");
  const ValueId x =
      isPacked ? unsqueeze(b, flatten(b, op.input(kProjections), 1), {0}) : swapLastAxes(b, op.input(kProjections));
  const ValueId y = kind == "short_conv" ? gatedConvolution(op, x) : gatedDeltaRule(op, stored, x);
  return isPacked ? reshapeTo(b, y, {-1, stored.value_depth(), 1, 1})
                  : reshape(b, y, b.list({0, 0, stored.value_heads(), stored.value_depth()}), ZeroSize::CopiesInput);
}

constexpr auto kOperators =
    std::to_array<Translation<wire::OpType, Op>>({{wire::OpType::LinearAttention, linearAttention}});

}  // namespace

Table linearAttentionOperators() { return kOperators; }

}  // namespace ocellus::mnn
