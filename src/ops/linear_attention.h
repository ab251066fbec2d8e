// Attention whose memory is one matrix [depth, value depth] for each head, which every token updates.
#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

/// Each is [batch, heads, tokens, width]. A query may hold several, each of the key's depth.
struct LinearAttentionTokens {
  ValueId query;
  ValueId key;
  ValueId value;
  /// The logarithm of what the memory is first multiplied by, or absent.
  ValueId decay;
  /// If present, a token writes this share of what the memory lacks of its value: the delta rule.
  ValueId rate;
};

/// Gives the last memory, what the queries read as [tokens, batch, the rest], and if asked the memory after each token.
Values attendLinearly(Builder& b, const LinearAttentionTokens& tokens, ValueId memory, int64_t depth, bool allMemories);

}  // namespace ocellus::ops
