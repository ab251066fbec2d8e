// softmax(query × keyᵀ) × value, for each head.
#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

/// Takes [batch, heads, sequence, depth], and gives [batch, queries, heads, value depth]. The key
/// and the value may have a fraction of the heads, each of which then serves a run of query heads.
///
/// The products are scaled, and go through the program "scores" as its operand 0. Its other
/// `operands` broadcast to [batch, heads, queries, keys]. The rest is as in AttentionOptions.
///
/// With "sizes" and the three views, the heads are read from inside tensors of any shape. A pass
/// sets these once all shapes are static, in place of the copies that would arrange the heads.
extern const Operator kAttention;

/// The positions of kAttention's inputs.
enum AttentionInput : uint8_t { kQuery, kKey, kValue, kKeyCounts, kFirstPositions, kFirstScoreOperand };

/// Which queries get zeros, where a softmax would give NaN.
enum class ZeroRows : uint8_t { None, FullyMasked, AllUndefined };

struct AttentionOptions {
  static constexpr int64_t kUnbounded = -1;

  /// 0 stands for 1 / sqrt(depth).
  double scale = 0;
  /// Unless it is 0, a scaled product s becomes cap * tanh(s / cap), before the mask.
  double cap = 0;
  /// Broadcasts to [batch, heads, queries, keys]. It is added, or if Bool says which keys are seen.
  ValueId mask = kNone;
  /// A query sees the keys from so many before its own position to so many after it.
  /// Causal attention has 0 for `after`.
  int64_t before = kUnbounded;
  int64_t after = kUnbounded;
  /// These two are integers: one in all, or one for each batch entry. The position of the first
  /// query among the keys is 0 if absent; with a cache it is the length of the past.
  ValueId firstPositions = kNone;
  /// Only so many keys are valid, and the rest are never read.
  ValueId keyCounts = kNone;
  ZeroRows zeroRows = ZeroRows::FullyMasked;
};

/// Takes and gives [batch, heads, sequence, depth]. Transposes around it, such as those of
/// `splitHeads`, `joinHeads` and `swapHeadsAndSequence`, cost nothing.
ValueId attention(Builder& b, ValueId query, ValueId key, ValueId value, const AttentionOptions& options);

/// Between [batch, sequence, heads, depth] and [batch, heads, sequence, depth].
ValueId swapHeadsAndSequence(Builder& b, ValueId x);
/// From [batch, sequence, heads * depth] to [batch, heads, sequence, depth], and back.
ValueId splitHeads(Builder& b, ValueId x, int64_t heads);
ValueId joinHeads(Builder& b, ValueId x);

/// The primitive with a program of its own; `inputs` are in the order of AttentionInput. Of the
/// options, it uses those that are not tensors, and not the cap.
ValueId emitAttention(Builder& b, Values inputs, Program scores, const AttentionOptions& options);

/// Where the heads of the query, the key or the value lie in their tensor.
struct HeadView {
  int64_t offset;
  /// For [batch, stored heads, sequence, depth].
  Dims strides;
  /// How many heads of the query share a stored head.
  int64_t group;

  int64_t start(int64_t batch, int64_t head) const { return offset + batch * strides[0] + head / group * strides[1]; }
};

/// The keys from `first` up to `last`.
struct KeyRange {
  size_t first;
  size_t last;
};

/// A call of kAttention with static shapes, as code that computes it sees it.
struct AttentionGeometry {
  explicit AttentionGeometry(const Call& call);

  /// Makes the attributes of a node say these sizes, views and scale.
  void storeIn(Node& node) const;
  /// The two tensors are the inputs of those names, with their data, or null.
  KeyRange visibleKeys(const Tensor* keyCounts, const Tensor* firstPositions, size_t batch, size_t query) const;

  int64_t batch;
  int64_t heads;
  int64_t queries;
  int64_t keys;
  int64_t depth;
  int64_t valueDepth;
  std::array<HeadView, 3> views;
  double scale;
  int64_t before;
  int64_t after;
};

}  // namespace ocellus::ops
