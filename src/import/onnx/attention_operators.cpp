// Attention and rotary embedding in the standard domains.
#include <cmath>
#include <limits>

#include "import/onnx/operator.h"
#include "ops/attention.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/index_composites.h"
#include "ops/linear_attention.h"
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

constexpr double kHidden = -std::numeric_limits<double>::infinity();

/// As AttentionOptions has it.
double scaleOf(Op& op) {
  op.find("softmax_precision");  // It is never narrower than float32.
  if (op.real("scale", 1) == 0) unsupported("scale=0");
  return op.real("scale", 0);
}

/// Repeats each head of [batch, heads, ...] until there are as many as `like` has.
ValueId repeatHeads(Builder& b, ValueId x, ValueId like) {
  const int64_t heads = knownSize(b, like, 1);
  const int64_t stored = knownSize(b, x, 1);
  require(stored > 0 && heads % stored == 0, heads, " query heads cannot share ", stored, " key or value heads");
  if (stored == heads) return x;
  const ValueId repeated = expand(b, unsqueeze(b, x, {2}), b.list({heads / stored, 1, 1}));
  return reshape(b, repeated, concat(b, {b.list({0, heads}), sliceAxis(b, shapeOf(b, x), 0, 2, 4)}, 0),
                 ZeroSize::CopiesInput);
}

ValueId overRootOfDepth(Builder& b, ValueId x, ValueId query) {
  return apply(b, Multiply, {x, apply(b, Rsqrt, {cast(b, sizeOfAxes(b, query, 3, 4), b.dtype(x))})});
}

/// The whole matrix of scaled products, for models that want to see it.
ValueId scaledProducts(Builder& b, ValueId query, ValueId key, double scale) {
  const ValueId products = matMul(b, query, repeatHeads(b, key, query), kNone, true);
  return scale == 0 ? overRootOfDepth(b, products, query) : affine(b, products, scale, 0);
}

/// Applies the mask, the window and the counts of keys.
ValueId masked(Builder& b, ValueId scores, const AttentionOptions& options) {
  const auto keepWhere = [&](ValueId seen) { scores = apply(b, Select, {seen, scores, b.scalar(kHidden)}); };
  const auto perEntry = [&](ValueId numbers) { return alongAxis(b, cast(b, numbers, DType::Int64), 0, 4); };
  if (options.mask != kNone && b.dtype(options.mask) == DType::Bool) {
    keepWhere(options.mask);
  } else if (options.mask != kNone) {
    scores = apply(b, Add, {scores, options.mask});
  }
  ValueId ahead = diagonalNumbers(b, scores);
  if (options.firstPositions != kNone) ahead = apply(b, Subtract, {ahead, perEntry(options.firstPositions)});
  if (options.after >= 0) keepWhere(apply(b, LessEqual, {ahead, b.list({options.after})}));
  if (options.before >= 0) keepWhere(apply(b, LessEqual, {b.list({-options.before}), ahead}));
  if (options.keyCounts != kNone) keepWhere(apply(b, Less, {coordinates(b, scores, 3), perEntry(options.keyCounts)}));
  return scores;
}

/// The scores after the product (0), the cap (1), the masks (2) or the softmax (3).
ValueId scoresAt(Builder& b, int64_t stage, ValueId query, ValueId key, const AttentionOptions& options) {
  if (stage < 0 || stage > 3) unsupported("qk_matmul_output_mode=", stage);
  ValueId scores = scaledProducts(b, query, key, options.scale);
  if (stage >= 1 && options.cap != 0)
    scores = affine(b, apply(b, Tanh, {affine(b, scores, 1 / options.cap, 0)}), options.cap, 0);
  if (stage >= 2) scores = masked(b, scores, options);
  if (stage < 3) return scores;
  const ValueId isEmpty = applyScalar(b, Equal, reduce(b, scores, Reduction::Max, {3}, true), kHidden);
  return apply(b, Select, {isEmpty, b.scalar(0), softmax(b, scores, 3)});
}

/// The keys beyond the end of a mask are hidden.
ValueId paddedMask(Builder& b, ValueId mask, ValueId key) {
  const size_t rank = b.rank(mask);
  if (rank == 0) return mask;
  const ValueId missing = apply(b, Subtract, {sizeOfAxes(b, key, 2, 3), sizeOfAxes(b, mask, rank - 1, rank)});
  return pad(b, mask, {-1}, b.list({0}), applyScalar(b, Maximum, missing, 0), PadMode::Constant,
             isFloat(b.dtype(mask)) ? b.scalar(kHidden, b.dtype(mask)) : kNone);
}

ValueId standardAttention(Op& op) {
  Builder& b = op.b;
  const bool joined = b.rank(op.input(0)) == 3;
  const auto heads = [&](size_t input, const char* count) {
    op.find(count);  // A tensor of four axes says the same.
    return joined ? splitHeads(b, op.input(input), op.requiredInteger(count)) : op.input(input);
  };
  const ValueId query = heads(0, "q_num_heads");
  ValueId key = heads(1, "kv_num_heads");
  ValueId value = heads(2, "kv_num_heads");
  requireRank(b.tensor(query), 4, "the query");
  requireRank(b.tensor(key), 4, "the key");
  AttentionOptions options{.scale = scaleOf(op),
                           .cap = std::max(op.real("softcap", 0), 0.0),
                           .before = op.integer("left_window_size", -1),
                           .after = op.integer("right_window_size", -1),
                           .keyCounts = op.optionalInput(6)};
  require(options.before >= -1 && options.after >= -1, "the size of a window is below -1");
  if (op.flag("is_causal")) options.after = 0;
  if (op.optionalInput(4) != kNone || op.optionalInput(5) != kNone) {
    key = concat(b, {op.input(4), key}, 2);
    value = concat(b, {op.input(5), value}, 2);
    options.firstPositions = sizeOfAxes(b, op.input(4), 2, 3);
  } else if (options.keyCounts != kNone) {
    options.firstPositions = apply(b, Subtract, {options.keyCounts, sizeOfAxes(b, query, 2, 3)});
  }
  if (const ValueId mask = op.optionalInput(3); mask != kNone)
    options.mask = paddedMask(b, isInteger(b.dtype(mask)) ? cast(b, mask, DType::Float32) : mask, key);

  const ValueId result = attention(b, query, key, value, options);
  Values results{joined ? joinHeads(b, result) : result, key, value};
  const int64_t stage = op.integer("qk_matmul_output_mode", 0);
  if (op.outputCount() > 3) results.push_back(scoresAt(b, stage, query, key, options));
  return op.many(results);
}

/// Where the subgraphs are elementwise, a pass makes one attention of this.
ValueId flexAttention(Op& op) {
  Builder& b = op.b;
  for (const size_t i : {0, 1, 2}) requireRank(b.tensor(op.input(i)), 4, "each input");
  const auto modified = [&](const char* name, ValueId x) {
    if (op.find(name) == nullptr) return x;
    const Values results = op.call(op.graph(name), b, {x}, op.captures.values);
    require(results.size() == 1, name, " must have one output");
    return results[0];
  };
  const ValueId scores = modified("score_mod", scaledProducts(b, op.input(0), op.input(1), scaleOf(op)));
  return matMul(b, modified("prob_mod", softmax(b, scores, 3)), repeatHeads(b, op.input(2), op.input(0)));
}

ValueId rotaryEmbedding(Op& op) {
  Builder& b = op.b;
  const auto angles = [&](size_t input) {
    return op.optionalInput(3) == kNone ? op.input(input) : gather(b, op.input(input), op.input(3), 0);
  };
  const ValueId cosines = angles(1);
  requireRank(b.tensor(cosines), 3, "the cosines of the tokens");
  const int64_t heads = op.integer("num_heads", 0);
  const bool joined = b.rank(op.input(0)) == 3;
  const ValueId x = joined ? splitHeads(b, op.input(0), heads) : op.input(0);
  requireRank(b.tensor(x), 4, "the input");
  const int64_t stated = op.integer("rotary_embedding_dim", 0);
  agreedSize(knownSize(b, cosines, 2), (stated != 0 ? stated : knownSize(b, x, 3)) / 2,
             "the numbers of cosines and of rotated pairs");
  const ValueId y =
      rotateHeads(b, x, cosines, angles(2), op.flag("interleaved") ? RotaryPairs::Neighbours : RotaryPairs::Halves);
  return joined ? joinHeads(b, y) : y;
}

/// A recurrence whose state is one matrix for each head.
ValueId linearAttention(Op& op) {
  Builder& b = op.b;
  op.find("chunk_size");  // A hint, which does not change the result.
  const size_t rule = op.choice("update_rule", {"gated_delta", "delta", "gated", "linear"});
  const bool decays = rule % 2 == 0;
  const bool corrects = rule < 2;
  require(decays == (op.optionalInput(4) != kNone) && corrects == (op.optionalInput(5) != kNone),
          "the inputs 'decay' and 'beta' do not suit the update rule");
  const int64_t keyHeads = op.requiredInteger("kv_num_heads");
  const int64_t heads = op.integer("v_num_heads", 0) != 0 ? op.integer("v_num_heads", 0) : keyHeads;
  const ValueId value = splitHeads(b, op.input(2), heads);
  const ValueId key = repeatHeads(b, splitHeads(b, op.input(1), keyHeads), value);
  // The queries that share a state stay together, as the rows of a matrix.
  const ValueId query = repeatHeads(b, splitHeads(b, op.input(0), keyHeads), value);
  const int64_t depth = knownSize(b, key, 3);
  require(depth > 0 && op.requiredInteger("q_num_heads") == knownSize(b, query, 3) / depth * keyHeads, "the query is ",
          b.tensor(op.input(0)), ", which does not suit its number of heads");
  const ValueId decay = decays ? splitHeads(b, op.input(4), heads) : kNone;
  const ValueId rate = corrects ? swapHeadsAndSequence(b, unsqueeze(b, op.input(5), {3})) : kNone;
  const ValueId stateShape =
      concat(b, {sizeOfAxes(b, key, 0, 1), b.list({heads, depth}), sizeOfAxes(b, value, 3, 4)}, 0);
  const ValueId start = op.optionalInput(3) != kNone ? op.input(3) : expand(b, b.scalar(0), stateShape);
  const bool keepsStates = op.outputCount() > 2;
  const Values last = attendLinearly(b, {query, key, value, decay, rate}, start, depth, keepsStates);
  const double scale = op.real("scale", 0) != 0 ? op.real("scale", 0) : 1 / std::sqrt(static_cast<double>(depth));
  Values results{affine(b, transpose(b, last[1], {1, 0, 2}), scale, 0), last[0]};
  if (keepsStates) results.push_back(transpose(b, last[2], {1, 0, 2, 3, 4}));
  return op.many(results);
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"Attention", standardAttention},
    {"LinearAttention", linearAttention},
    {"RotaryEmbedding", rotaryEmbedding},
    {"ai.onnx.preview.FlexAttention", flexAttention},
};

}  // namespace

Table attentionOperators() { return kOperators; }

}  // namespace ocellus::onnx
