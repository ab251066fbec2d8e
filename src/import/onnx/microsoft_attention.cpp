// The attention operators of onnxruntime's own domain.
#include "base/arithmetic.h"
#include "import/onnx/operator.h"
#include "ops/attention.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/index_composites.h"
#include "ops/integer_product.h"
#include "ops/math_composites.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/rotary.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;
using enum Function;

void rejectInputsFrom(const Op& op, size_t first, const char* what) {
  for (size_t i = first; i < op.inputCount(); ++i) {
    if (op.tensorIndex(i) != -1) unsupported(what);
  }
}

/// Which keys count, to broadcast over the scores. A vector has an end for each batch entry, and if
/// it is twice as long, then a start for each. Any other mask has a number for each key.
ValueId keysInMask(Builder& b, ValueId mask, ValueId key) {
  const size_t rank = b.rank(mask);
  if (rank == 2 || rank == 3)
    return unsqueeze(b, apply(b, Less, {b.scalar(0, b.dtype(mask)), mask}), rank == 2 ? Dims{1, 2} : Dims{1});
  if (rank != 1) unsupported("a mask of ", rank, " axes");
  const ValueId bounds = cast(b, concat(b, {mask, mask}, 0), DType::Int64);
  const ValueId batch = sizeOfAxes(b, key, 0, 1);
  const ValueId twice = apply(b, Add, {batch, batch});
  const ValueId ends = slice(b, bounds, {0}, b.list({0}), batch);
  const ValueId starts =
      apply(b, Select, {apply(b, Equal, {shapeOf(b, mask), twice}), slice(b, bounds, {0}, batch, twice), b.list({0})});
  const ValueId positions = iota(b, sizeOfAxes(b, key, 2, 3));
  return apply(b, And,
               {apply(b, LessEqual, {alongAxis(b, starts, 0, 4), positions}),
                apply(b, Less, {positions, alongAxis(b, ends, 0, 4)})});
}

/// What Attention and MultiHeadAttention share. Gives the result, and the keys and values with their past.
Values attendWithPast(Op& op, Values heads, const Values& past, ValueId mask, ValueId bias) {
  Builder& b = op.b;
  AttentionOptions options{.scale = op.real("scale", 0), .mask = bias};
  for (size_t i = 0; i < past.size(); ++i) heads[i + 1] = concat(b, {past[i], heads[i + 1]}, 2);
  if (!past.empty()) options.firstPositions = sizeOfAxes(b, past[0], 2, 3);
  if (op.flag("unidirectional")) options.after = 0;
  const double penalty = op.real("mask_filter_value", -10'000);
  if (mask != kNone) {
    const ValueId penalties = apply(b, Select, {keysInMask(b, mask, heads[1]), b.scalar(0), b.scalar(penalty)});
    options.mask = bias == kNone ? penalties : apply(b, Add, {bias, penalties});
  }
  return {joinHeads(b, attention(b, heads[0], heads[1], heads[2], options)), heads[1], heads[2]};
}

/// `all` has the queries, keys and values side by side, and `cache` the past keys and values.
ValueId attendToProjection(Op& op, ValueId all, ValueId cache, ValueId mask, ValueId bias) {
  Builder& b = op.b;
  op.requireDefault("do_rotary", 0);
  op.find("rotary_embedding_dim");  // It concerns only do_rotary.
  op.requireDefault("past_present_share_buffer", 0);
  const Dims widths = op.dims("qkv_hidden_sizes");
  require(widths.empty() || widths.size() == 3, "qkv_hidden_sizes must be three numbers");
  Values heads = widths.empty() ? splitEvenly(b, all, -1, 3) : split(b, all, -1, widths);
  for (ValueId& x : heads) x = splitHeads(b, x, op.requiredInteger("num_heads"));
  const Values past = cache == kNone ? Values() : unstack(b, cache, 0, 2);
  const Values results = attendWithPast(op, heads, past, mask, bias);
  if (op.outputCount() == 1) return results[0];
  return op.many({results[0], stack(b, {results[1], results[2]}, 0)});
}

ValueId projectedAttention(Op& op) {
  rejectInputsFrom(op, 6, "a cache that is updated in place");
  return attendToProjection(op, matMul(op.b, op.input(0), op.input(1), op.optionalInput(2)), op.optionalInput(4),
                            op.optionalInput(3), op.optionalInput(5));
}

ValueId quantizedAttention(Op& op) {
  const ValueId all = scaledMatMul(op.b, op.input(0), {op.input(3), op.optionalInput(6)}, op.input(1),
                                   {op.input(4), op.optionalInput(7)}, op.input(2));
  return attendToProjection(op, all, op.optionalInput(8), op.optionalInput(5), kNone);
}

ValueId multiHeadAttention(Op& op) {
  Builder& b = op.b;
  rejectInputsFrom(op, 8, "a cache that is updated in place");
  const int64_t count = op.requiredInteger("num_heads");
  const ValueId bias = op.optionalInput(3);
  ValueId biasUsed = b.list({0});
  Values heads;
  for (size_t i = 0; heads.size() < 3; ++i) {
    ValueId x = op.input(i);
    if (b.rank(x) == 5) {
      // [batch, sequence, heads, this and the following inputs, depth]
      if (bias != kNone) unsupported("a bias for packed inputs");
      for (const ValueId part : unstack(b, x, 3, 3 - i)) heads.push_back(swapHeadsAndSequence(b, part));
    } else if (b.rank(x) == 4 && i > 0) {
      // The keys and values of an earlier call, which have their bias.
      heads.push_back(x);
    } else {
      if (bias != kNone) {
        requireRank(b.tensor(x), 3, "an input");
        const ValueId start = biasUsed;
        biasUsed = apply(b, Add, {start, sizeOfAxes(b, x, 2, 3)});
        x = apply(b, Add, {x, slice(b, bias, {0}, start, biasUsed)});
      }
      heads.push_back(splitHeads(b, x, count));
    }
  }
  const Values past = op.optionalInput(6) == kNone ? Values() : Values{op.input(6), op.input(7)};
  return op.many(attendWithPast(op, heads, past, op.optionalInput(4), op.optionalInput(5)));
}

/// [batch or 1, sequence]: the positions of the tokens of x, counting on from a vector of first ones.
ValueId positionsFrom(Builder& b, ValueId first, ValueId x) {
  return apply(b, Add, {alongAxis(b, cast(b, first, DType::Int64), 0, 2), iota(b, sizeOfAxes(b, x, 2, 3))});
}

/// The tables of cosines and of sines are the input `tables` and the next.
ValueId rotateAt(Op& op, ValueId x, ValueId positions, size_t tables, bool interleaved) {
  return rotateHeads(op.b, x, gather(op.b, op.input(tables), positions, 0),
                     gather(op.b, op.input(tables + 1), positions, 0),
                     interleaved ? RotaryPairs::Neighbours : RotaryPairs::Halves);
}

ValueId rotaryEmbedding(Op& op) {
  Builder& b = op.b;
  op.requireDefault("is_packed_batching", 0);
  if (op.real("scale", 1) != 1) unsupported("a scale");
  requireRank(b.tensor(op.input(2)), 2, "the table of cosines");
  const int64_t rotated = checkedMultiply(knownSize(b, op.input(2), 1), 2);
  const int64_t stated = op.integer("rotary_embedding_dim", 0);
  if (stated != 0 && stated != rotated) unsupported("a table of other than rotary_embedding_dim / 2 cosines");
  int64_t heads = op.integer("num_heads", 0);
  ValueId x = op.input(0);
  const bool joined = b.rank(x) == 3;
  if (joined && heads == 0) heads = knownSize(b, x, 2) / std::max<int64_t>(rotated, 1);
  if (joined) x = splitHeads(b, x, heads);
  requireRank(b.tensor(x), 4, "the input");
  const ValueId positions = b.rank(op.input(1)) == 2 ? op.input(1) : positionsFrom(b, op.input(1), x);
  const ValueId y = rotateAt(op, x, positions, 2, op.flag("interleaved"));
  return joined ? joinHeads(b, y) : y;
}

/// Writes x at these positions of the past, which first grows to `total` positions if it has fewer.
ValueId updatedCache(Builder& b, ValueId past, ValueId x, ValueId positions, ValueId total) {
  if (past == kNone) return x;
  const ValueId missing = applyScalar(b, Maximum, apply(b, Subtract, {total, sizeOfAxes(b, past, 2, 3)}), 0);
  const ValueId room = pad(b, past, {2}, b.list({0}), missing, PadMode::Constant, kNone);
  return scatter(b, room, positions, x, 2, Update::Replace, 1);
}

ValueId groupQueryAttention(Op& op) {
  Builder& b = op.b;
  rejectInputsFrom(op, 11, "attention sinks, a quantised cache, norms of the heads or padded queries");
  op.requireDefault("qk_output", 0);
  op.requireDefault("sliding_window_cache", 0);
  op.choice("k_quant_type", {"NONE"});
  op.choice("v_quant_type", {"NONE"});
  if (op.integer("smooth_softmax", 0) > 0) unsupported("smooth_softmax=1");
  const int64_t queryHeads = op.requiredInteger("num_heads");
  const int64_t keyHeads = op.requiredInteger("kv_num_heads");
  Values heads;
  if (op.optionalInput(1) == kNone) {
    const ValueId all = splitHeads(b, op.input(0), checkedAdd(queryHeads, checkedMultiply(keyHeads, 2)));
    heads = split(b, all, 1, Dims{queryHeads, keyHeads, keyHeads});
  } else {
    for (const size_t i : {0, 1, 2}) heads.push_back(splitHeads(b, op.input(i), i == 0 ? queryHeads : keyHeads));
  }

  // The input has the last position of each batch entry. A first prompt may be padded beyond it.
  const ValueId counts = affine(b, reshapeTo(b, cast(b, op.input(5), DType::Int64), {-1}), 1, 1);
  const ValueId first = applyScalar(b, Maximum, apply(b, Subtract, {counts, sizeOfAxes(b, heads[0], 2, 3)}), 0);
  const ValueId positions = positionsFrom(b, first, heads[0]);
  const bool interleaved = op.flag("rotary_interleaved");
  if (op.flag("do_rotary")) {
    const ValueId turns = op.optionalInput(9) != kNone ? op.input(9) : positions;
    for (const size_t i : {0, 1}) heads[i] = rotateAt(op, heads[i], turns, 7, interleaved);
  }
  const ValueId total = reshapeTo(b, cast(b, op.input(6), DType::Int64), {1});
  const ValueId key = updatedCache(b, op.optionalInput(3), heads[1], positions, total);
  const ValueId value = updatedCache(b, op.optionalInput(4), heads[2], positions, total);

  // The window includes the query's own position.
  const int64_t window = op.integer("local_window_size", -1);
  if (window == 0) unsupported("local_window_size=0");
  AttentionOptions options{.scale = op.real("scale", 0),
                           .cap = std::max(op.real("softcap", 0), 0.0),
                           .before = window > 0 ? window - 1 : AttentionOptions::kUnbounded,
                           .after = op.flag("causal", true) ? 0 : AttentionOptions::kUnbounded,
                           .firstPositions = first,
                           .keyCounts = counts};
  if (const ValueId bias = op.optionalInput(10); bias != kNone) {
    requireRank(b.tensor(bias), 4, "the bias");
    const ValueId missing = apply(b, Subtract, {sizeOfAxes(b, key, 2, 3), sizeOfAxes(b, bias, 3, 4)});
    options.mask = pad(b, bias, {3}, b.list({0}), missing, PadMode::Constant, kNone);
  }
  return op.many({joinHeads(b, attention(b, heads[0], key, value, options)), key, value});
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"com.microsoft.Attention", projectedAttention},
    {"com.microsoft.GroupQueryAttention", groupQueryAttention},
    {"com.microsoft.MultiHeadAttention", multiHeadAttention},
    {"com.microsoft.QAttention", quantizedAttention},
    {"com.microsoft.RotaryEmbedding", rotaryEmbedding},
};

}  // namespace

Table microsoftAttentionOperators() { return kOperators; }

}  // namespace ocellus::onnx
