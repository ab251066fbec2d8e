// What the recurrent operators share. Their states are variable tensors, which last from run to run.
#pragma once

#include "import/tflite/operator.h"
#include "ops/recurrent.h"

namespace ocellus::tflite {

Activation cellActivationOf(wire::Activation activation);

/// One direction of a layer, over sequences [steps, batch, features].
struct Pass {
  ops::Direction direction;
  ValueId x;
  /// A second input, which has weights of its own, or kNone.
  ValueId auxiliary = kNone;
};

/// The variable tensors that a layer changes, by input, with their next values.
using StateChanges = std::vector<std::pair<size_t, ValueId>>;
/// Gives the sequence of outputs.
using Layer = FunctionRef<ValueId(const Pass&, StateChanges&)>;

/// On the first input, which is [batch, features].
ValueId oneStep(Op& op, Layer layer);
ValueId oneWay(Op& op, bool timeMajor, Layer layer);

struct TwoWayOptions {
  bool timeMajor;
  bool merge;
  /// The input for the backward outputs of the layer below. Without weights for it, it is what the
  /// backward pass reads.
  size_t auxiliary;
  bool hasAuxiliaryWeights;
};
ValueId twoWay(Op& op, const TwoWayOptions& options, Layer layer);

/// The input times its weights [outputs, features], and likewise the auxiliary one, plus the bias.
ValueId project(Builder& b, const Pass& pass, ValueId weight, ValueId auxiliaryWeight, ValueId bias);
/// A state as [batch, size], for the batch of that pass.
ValueId stateFor(const Op& op, size_t input, const Pass& pass);

}  // namespace ocellus::tflite
