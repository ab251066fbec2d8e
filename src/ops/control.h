// Branches and loops. A subgraph sees nothing of the graph around it but the arguments that are
// passed in; constants and variables among those stay what they are.
#pragma once

#include "ops/builder.h"

namespace ocellus::ops {

/// A plan ends before it unless its condition is a constant, and the chosen graph takes its place.
extern const Operator kBranch;
/// The body takes (number, carried..., captured...) and gives (condition, carried..., scanned...).
extern const Operator kLoop;
/// The position of the first carried value among a loop's inputs.
inline constexpr size_t kFirstCarried = 2;

/// Whether a condition, which is one element of any type, is not zero.
bool holds(const Tensor& condition);

/// What a loop with no iterations gives for a scanned result of this type.
Tensor emptyScan(const Tensor& type);

/// Thrown by a body whose results depend on something that was refused and noted.
struct Blocked {};

using BranchBody = FunctionRef<Values(Builder& b, const Values& arguments)>;

/// With a constant condition, only the chosen body is called. Results on whose type or rank the
/// bodies disagree are opaque.
Values branch(Builder& b, ValueId condition, const Values& arguments, BranchBody then, BranchBody otherwise);

struct LoopInputs {
  /// The most iterations, and whether there is a first one. Either may be absent.
  ValueId limit = kNone;
  ValueId condition = kNone;
  /// Their shapes may change from one iteration to the next.
  Values carried;
  Values captured;
};

struct Iteration {
  /// An Int64 scalar that counts from 0.
  ValueId number;
  Values carried;
  Values captured;
};

struct IterationResults {
  /// Whether to go on; absent for "always".
  ValueId condition = kNone;
  Values carried;
  Values scanned;
};

/// Gives the last carried values, then each scanned value stacked along a new first axis. `body`
/// is called again if it turns out to change a type or a rank.
Values loop(Builder& b, const LoopInputs& inputs, FunctionRef<IterationResults(Builder&, const Iteration&)> body);

}  // namespace ocellus::ops
