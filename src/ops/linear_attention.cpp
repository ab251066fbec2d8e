#include "ops/linear_attention.h"

#include "ops/control.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/matmul.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::ops {

Values attendLinearly(Builder& b, const LinearAttentionTokens& tokens, ValueId memory, int64_t depth,
                      bool allMemories) {
  using enum Function;
  enum Series : uint8_t { kQuery, kKey, kValue, kFactor, kRate };
  const Values series{tokens.query, tokens.key, tokens.value,
                      tokens.decay != kNone ? apply(b, Exp, {tokens.decay}) : kNone, tokens.rate};
  const auto step = [&](Builder& body, const Iteration& iteration) {
    const auto now = [&](Series which) {
      return gather(body, iteration.captured[which], unsqueeze(body, iteration.number, {0}), 2);
    };
    const ValueId key = now(kKey);
    ValueId state = iteration.carried[0];
    if (tokens.decay != kNone) state = apply(body, Multiply, {state, swapLastAxes(body, now(kFactor))});
    ValueId written = now(kValue);
    if (tokens.rate != kNone)
      written = apply(body, Multiply, {now(kRate), apply(body, Subtract, {written, matMul(body, key, state)})});
    state = apply(body, Add, {state, apply(body, Multiply, {swapLastAxes(body, key), written})});
    const ValueId read =
        matMul(body, reshape(body, now(kQuery), body.list({0, 0, -1, depth}), ZeroSize::CopiesInput), state);
    IterationResults results{.carried = {state}, .scanned = {flatten(body, read, 1)}};
    if (allMemories) results.scanned.push_back(state);
    return results;
  };
  return loop(b, {squeeze(b, sizeOfAxes(b, tokens.key, 2, 3), {0}), kNone, {memory}, series}, step);
}

}  // namespace ocellus::ops
