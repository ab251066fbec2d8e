#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

/// Runs a Program on operands that broadcast as in NumPy.
extern const Operator kElementwise;

ValueId apply(Builder& b, Function function, Values arguments);
ValueId applyTo(Builder& b, Function function, ValueId x);
ValueId applyTo(Builder& b, Function function, ValueId x, ValueId y);
ValueId applyTo(Builder& b, Function function, ValueId x, ValueId y, ValueId z);
/// Takes a list in braces, which spares each of hundreds of callers the making and freeing of a vector.
template <size_t Count>
  requires(Count <= 3)
[[gnu::always_inline]] inline ValueId apply(Builder& b, Function function, const ValueId (&arguments)[Count]) {
  if constexpr (Count == 1) return applyTo(b, function, arguments[0]);
  if constexpr (Count == 2) return applyTo(b, function, arguments[0], arguments[1]);
  if constexpr (Count == 3) return applyTo(b, function, arguments[0], arguments[1], arguments[2]);
}
ValueId cast(Builder& b, ValueId x, DType dtype);
/// `function(x, number)`, with the number in the type of x.
ValueId applyScalar(Builder& b, Function function, ValueId x, double number);
ValueId clamp(Builder& b, ValueId x, double low, double high);
ValueId relu(Builder& b, ValueId x);

/// The function of an elementwise node that applies just one to its inputs, in their order.
std::optional<Function> soleFunction(const Node* node);

/// Whether the operands and every instruction of an elementwise call are Float32.
bool isAllFloat32(const Call& call);

/// An anchor has the inputs (x, weight, bias?, ..., operands) and an attribute "epilogue": a
/// program whose operand 0 is the anchor's own result, followed by `operands`.
bool isAnchor(const Node* node);
/// The position of the first of `operands` among an anchor's inputs.
size_t firstEpilogueInput(const Operator& anchor);
/// The reference code of an epilogue, in place on the output.
void evaluateEpilogue(const Call& call);

}  // namespace ocellus::ops
