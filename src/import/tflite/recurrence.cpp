#include "import/tflite/recurrence.h"

#include <cmath>

#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::tflite {
namespace {

using namespace ops;

/// Between the operator's own layout and [steps, batch, features].
ValueId swapped(Builder& b, ValueId x, bool timeMajor) {
  requireRank(b.tensor(x), 3, "the input");
  return timeMajor ? x : transpose(b, x, {1, 0, 2});
}

ValueId finish(Op& op, Values results, const StateChanges& changes) {
  for (const auto& [input, value] : changes) op.keep(input, value);
  return op.many(std::move(results));
}

}  // namespace

Activation cellActivationOf(wire::Activation activation) {
  using enum Activation::Kind;
  switch (activation) {
    case wire::Activation::None: return {Affine, 1, 0};
    case wire::Activation::Relu: return {Clamp, 0, INFINITY};
    case wire::Activation::ClampToUnit: return {Clamp, -1, 1};
    case wire::Activation::Relu6: return {Clamp, 0, 6};
    case wire::Activation::Tanh: return {Tanh};
    default: unsupported("the fused activation ", static_cast<int>(activation));
  }
}

ValueId oneStep(Op& op, Layer layer) {
  requireRank(op.b.tensor(op.input(0)), 2, "the input");
  StateChanges changes;
  const ValueId y = layer({Direction::Forward, unsqueeze(op.b, op.input(0), {0})}, changes);
  return finish(op, {squeeze(op.b, y, {0})}, changes);
}

ValueId oneWay(Op& op, bool timeMajor, Layer layer) {
  StateChanges changes;
  const ValueId y = layer({Direction::Forward, swapped(op.b, op.input(0), timeMajor)}, changes);
  return finish(op, {swapped(op.b, y, timeMajor)}, changes);
}

ValueId twoWay(Op& op, const TwoWayOptions& options, Layer layer) {
  const auto turned = [&](ValueId x) { return swapped(op.b, x, options.timeMajor); };
  Pass forward{Direction::Forward, turned(op.input(0))};
  Pass backward{Direction::Backward, forward.x};
  if (options.hasAuxiliaryWeights) {
    forward.auxiliary = backward.auxiliary = turned(op.input(options.auxiliary));
  } else if (op.hasInput(options.auxiliary)) {
    backward.x = turned(op.input(options.auxiliary));
  }
  StateChanges changes;
  const Values results{turned(layer(forward, changes)), turned(layer(backward, changes))};
  return finish(op, options.merge ? Values{concat(op.b, results, 2)} : results, changes);
}

ValueId project(Builder& b, const Pass& pass, ValueId weight, ValueId auxiliaryWeight, ValueId bias) {
  requireRank(b.tensor(weight), 2, "a weight");
  const ValueId y = matMul(b, pass.x, weight, bias, true);
  return pass.auxiliary == kNone
             ? y
             : apply(b, Function::Add, {y, matMul(b, pass.auxiliary, auxiliaryWeight, kNone, true)});
}

ValueId stateFor(const Op& op, size_t input, const Pass& pass) {
  return reshape(op.b, op.input(input), concat(op.b, {sizeOfAxis(op.b, pass.x, 1), op.b.list({-1})}, 0));
}

}  // namespace ocellus::tflite
