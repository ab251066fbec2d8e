// Plain recurrent layers, and SVDF.
#include "import/tflite/quantization.h"
#include "import/tflite/recurrence.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::tflite {
namespace {

using namespace ops;
using enum wire::Builtin;

/// The positions of the forward direction's inputs. The backward direction has its own four after the
/// first four, and its auxiliary weight next to the other.
enum RnnInput : uint8_t { kWeight = 1, kRecurrentWeight, kBias, kState, kAuxiliary = 9, kAuxiliaryWeight };

auto rnnLayer(const Op& op, wire::Activation activation) {
  return [&op, activation](const Pass& pass, StateChanges& changes) {
    if (isQuantized(op.storedInput(0))) unsupported("quantised activations");
    Builder& b = op.b;
    const size_t backward = pass.direction == Direction::Backward ? 1 : 0;
    const auto input = [&](size_t i) { return op.input(i + 4 * backward); };
    const size_t state = kState + 4 * backward;
    Recurrence recurrence{.kind = CellKind::Rnn,
                          .direction = pass.direction,
                          .weight = unsqueeze(b, input(kRecurrentWeight), {0}),
                          .hidden = unsqueeze(b, stateFor(op, state, pass), {0})};
    recurrence.activations[0].candidate = cellActivationOf(activation);
    const ValueId projected =
        project(b, pass, input(kWeight), op.optionalInput(kAuxiliaryWeight + backward), input(kBias));
    const RecurrentResults results = recur(b, projected, recurrence);
    changes.emplace_back(state, results.hidden);
    return results.sequence;
  };
}

ValueId sequenceRnn(Op& op) {
  const wire::SequenceRnn& options = orDefaults(op.wire.options_as_SequenceRnn());
  return oneWay(op, options.time_major(), rnnLayer(op, options.activation()));
}

ValueId twoWayRnn(Op& op) {
  const wire::SequenceRnn& options = orDefaults(op.wire.options_as_TwoWayRnn());
  return twoWay(op, {options.time_major(), options.merge(), kAuxiliary, op.hasInput(kAuxiliaryWeight)},
                rnnLayer(op, options.activation()));
}

/// Each filter has a memory of its last products with the input, and a weight for each of them.
/// `rank` filters in a row add up to one output.
ValueId svdf(Op& op) {
  enum Input : uint8_t { kFeatureWeight = 1, kTimeWeight, kOutputBias, kMemory };
  Builder& b = op.b;
  const wire::Svdf& options = orDefaults(op.wire.options_as_Svdf());
  require(options.rank() > 0, "the rank is ", options.rank());
  const ValueId x = op.input(0);
  const ValueId timeWeight = op.input(kTimeWeight);
  requireRank(b.tensor(x), 2, "the input");
  requireRank(b.tensor(timeWeight), 2, "the weight over time");

  const ValueId batch = sizeOfAxis(b, x, 0);
  const ValueId past =
      reshape(b, op.input(kMemory), concat(b, {batch, sizeOfAxis(b, timeWeight, 0), sizeOfAxis(b, timeWeight, 1)}, 0));
  const ValueId newest = snapped(b, matMul(b, x, op.input(kFeatureWeight), kNone, true), op.storedInput(kMemory));
  const ValueId memory = concat(b, {sliceAxis(b, past, 2, 1, INT64_MAX), unsqueeze(b, newest, {2})}, 2);
  const ValueId filtered = reduce(b, apply(b, Function::Multiply, {memory, timeWeight}), Reduction::Sum, {2}, false);
  const ValueId grouped = reshape(b, filtered, concat(b, {batch, b.list({-1, options.rank()})}, 0));
  ValueId y = reduce(b, grouped, Reduction::Sum, {2}, false);
  if (op.hasInput(kOutputBias)) y = apply(b, Function::Add, {y, op.input(kOutputBias)});
  // LiteRT's integer form leaves the activation to the range of the output.
  if (!isQuantized(op.storedOutput())) y = op.activate(y, options.activation());
  op.keep(kMemory, memory);
  return y;
}

constexpr Translation<wire::Builtin, Op> kOperators[] = {
    {BIDIRECTIONAL_SEQUENCE_RNN, twoWayRnn},
    {RNN, [](Op& op) { return oneStep(op, rnnLayer(op, orDefaults(op.wire.options_as_Rnn()).activation())); }},
    {SVDF, svdf},
    {UNIDIRECTIONAL_SEQUENCE_RNN, sequenceRnn},
};

}  // namespace

Table recurrentOperators() { return kOperators; }

}  // namespace ocellus::tflite
