// LSTM, RNN and GRU layers, and TensorFlow's single LSTM step.
#include "import/mnn/operator.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/recurrent.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using Type = wire::OpType;
using enum Function;

/// From [steps, batch, directions * units] to [steps, directions, batch, units].
ValueId byDirection(Builder& b, ValueId sequence, int64_t directions) {
  return transpose(b, reshape(b, sequence, b.list({0, 0, directions, -1}), ZeroSize::CopiesInput), {0, 2, 1, 3});
}

/// From [batch, steps, 1, features] to [batch, steps, 1, units].
ValueId caffeLstm(Op& op, const wire::Lstm& stored) {
  Builder& b = op.b;
  const int64_t units = stored.units();
  const auto flat = [&](const wire::Blob* blob) { return op.floats(orDefaults(blob).floats()); };
  ValueId inputWeights = flat(stored.input_weights());
  ValueId stateWeights = flat(stored.state_weights());
  ValueId bias = flat(stored.bias());
  Dims gates{0, 2, 1, 3};
  require(units > 0, "it has no units");
  if (stateWeights == kNone) {
    // One blob then has both weights and two biases, with the output gate last.
    const std::array<int64_t, 3> lengths{-1, elementCount({4, units, units}), 8 * units};
    const Values parts = split(b, inputWeights, 0, lengths);
    inputWeights = parts[0];
    stateWeights = parts[1];
    if (bias == kNone) bias = sliceAxis(b, parts[2], 0, 0, 4 * units);
    gates = {0, 3, 1, 2};
  }
  if (b.shape(bias)[0] == 8 * units) bias = apply(b, Add, splitEvenly(b, bias, 0, 2));
  const auto ordered = [&](ValueId vector, const Shape& shape) {
    return reshapeTo(b, gather(b, reshapeTo(b, vector, {4, -1}), b.list(gates), 0), shape);
  };
  const Recurrence recurrence{.kind = CellKind::Lstm, .weight = ordered(stateWeights, {1, 4 * units, units})};
  const ValueId x = transpose(b, squeeze(b, op.input(0), {2}), {1, 0, 2});
  const ValueId y =
      recurrentLayer(b, x, ordered(inputWeights, {1, 4 * units, -1}), ordered(bias, {1, 4 * units}), recurrence)
          .sequence;
  return unsqueeze(b, transpose(b, y, {1, 0, 2}), {2});
}

/// ONNX's inputs without the lengths, and with the two biases added up.
ValueId layer(Op& op) {
  Builder& b = op.b;
  const bool isLstm = op.wire.type() == Type::LSTM;
  if (isLstm && op.inputCount() <= 2) {
    if (op.inputCount() == 2) unsupported("marks for the starts of sequences");
    return caffeLstm(op, orDefaults(op.wire.parameters_as_Lstm()));
  }
  requireRank(b.tensor(op.input(1)), 3, "the weight");
  const int64_t directions = b.known(sizeOfAxes(b, op.input(1), 0, 1), "a size").integer(0);
  const Recurrence recurrence{.kind = isLstm ? CellKind::Lstm : CellKind::Rnn,
                              .direction = directions == 2 ? Direction::Both : Direction::Forward,
                              .weight = op.input(2),
                              .hidden = op.optionalInput(4),
                              .cell = op.optionalInput(5)};
  const RecurrentResults results =
      recurrentLayer(b, op.input(0), op.input(1), reshapeTo(b, op.input(3), {directions, -1}), recurrence);
  return op.many({byDirection(b, results.sequence, directions), results.hidden, results.cell});
}

/// Each direction has five inputs: the weights [features + units, gates] and the bias of the two gates,
/// those of the candidate, and the bias that goes with the state. The first state may follow.
ValueId gru(Op& op) {
  constexpr size_t kPerDirection = 5;
  Builder& b = op.b;
  const wire::Gru& stored = orDefaults(op.wire.parameters_as_Gru());
  const int64_t directions = stored.bidirectional() ? 2 : 1;
  const size_t end = 1 + kPerDirection * static_cast<size_t>(directions);
  Values weights;
  Values biases;
  Values stateBiases;
  for (size_t first = 1; first < end; first += kPerDirection) {
    const auto flat = [&](size_t i) { return reshapeTo(b, op.input(first + i), {-1}); };
    weights.push_back(swapLastAxes(b, concat(b, {op.input(first), op.input(first + 2)}, 1)));
    biases.push_back(concat(b, {flat(1), flat(3)}, 0));
    stateBiases.push_back(flat(4));
  }
  const std::array<int64_t, 2> lengths{-1, stored.units()};
  const Values parts = split(b, stack(b, weights, 0), 2, lengths);
  const Recurrence recurrence{.kind = stored.reset_after() ? CellKind::GruResetAfter : CellKind::Gru,
                              .direction = directions == 2 ? Direction::Both : Direction::Forward,
                              .weight = parts[1],
                              .bias = stack(b, stateBiases, 0),
                              .hidden = op.optionalInput(end)};
  const RecurrentResults results = recurrentLayer(b, op.input(0), parts[0], stack(b, biases, 0), recurrence);
  return stored.all_steps() ? op.many({byDirection(b, results.sequence, directions), results.hidden}) : results.hidden;
}

ValueId lstmCell(Op& op) {
  enum Input : uint8_t { kX, kCell, kHidden, kWeight, kInputPeephole, kForgetPeephole, kOutputPeephole, kBias };
  Builder& b = op.b;
  const wire::LstmCell& stored = orDefaults(op.wire.parameters_as_LstmCell());
  const Values sums = splitEvenly(
      b, matMul(b, concat(b, {op.input(kX), op.input(kHidden)}, 1), op.input(kWeight), op.input(kBias)), 1, 4);
  const auto gate = [&](ValueId sum, ValueId cell, Input peephole) {
    if (stored.peepholes()) sum = apply(b, Add, {sum, apply(b, Multiply, {cell, op.input(peephole)})});
    return apply(b, Sigmoid, {sum});
  };
  const ValueId input = gate(sums[0], op.input(kCell), kInputPeephole);
  const ValueId candidate = apply(b, Tanh, {sums[1]});
  const ValueId forget = gate(applyScalar(b, Add, sums[2], stored.forget_bias()), op.input(kCell), kForgetPeephole);
  ValueId cell = apply(b, Add, {apply(b, Multiply, {candidate, input}), apply(b, Multiply, {op.input(kCell), forget})});
  if (stored.cell_clip() > 0) cell = clamp(b, cell, -stored.cell_clip(), stored.cell_clip());
  const ValueId output = gate(sums[3], cell, kOutputPeephole);
  const ValueId squashed = apply(b, Tanh, {cell});
  return op.many({input, cell, forget, output, candidate, squashed, apply(b, Multiply, {squashed, output})});
}

constexpr Translation<Type, Op> kOperators[] = {
    {Type::LSTM, layer},
    {Type::LSTMBlockCell, lstmCell},
    {Type::RNN, layer},
    {Type::RNNSequenceGRU, gru},
};

}  // namespace

Table recurrentOperators() { return kOperators; }

}  // namespace ocellus::mnn
