// LSTMs. The usual cell is the `recurrent` primitive. One with a projection, a layer norm, diagonal
// weights or quantised states is spelled out, in a loop over the steps.
#include <algorithm>
#include <cmath>

#include "import/tflite/folding.h"
#include "import/tflite/quantization.h"
#include "import/tflite/recurrence.h"
#include "ops/control.h"
#include "ops/elementwise.h"
#include "ops/index_composites.h"
#include "ops/indexing.h"
#include "ops/layer_norm.h"
#include "ops/math_composites.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::tflite {
namespace {

using namespace ops;
using enum wire::Builtin;
using enum Function;

/// In the file's order. Without an input gate, that is 1 minus the forget gate.
enum Gate : uint8_t { kInputGate, kForgetGate, kCandidate, kOutputGate, kGateCount };

/// Where the tensors of one direction lie in `Lstm::tensors_`, which is as in a one-way operator's
/// inputs. Each group has one for each gate, except that the candidate has no peephole.
constexpr size_t kWeights = 1;
constexpr size_t kRecurrentWeights = 5;
constexpr size_t kPeepholes = 9;
constexpr size_t kBiases = 12;
constexpr size_t kProjection = 16;
constexpr size_t kProjectionBias = 17;
constexpr size_t kHidden = 18;
constexpr size_t kCell = 19;
constexpr size_t kNormScales = 20;
constexpr size_t kAuxiliaryWeights = 24;
constexpr size_t kSlotCount = 28;

constexpr size_t kTwoWayAuxiliary = 39;

size_t peepholeOf(Gate gate) { return kPeepholes + (gate == kOutputGate ? kCandidate : gate); }

/// The input that a two-way operator has for a slot, or one that it lacks.
size_t twoWayInput(size_t slot, Direction direction) {
  const size_t backward = direction == Direction::Backward ? 1 : 0;
  if (slot < kHidden) return slot + 17 * backward;
  if (slot < kNormScales) return slot - kHidden + 35 + 2 * backward;
  return slot < kAuxiliaryWeights ? SIZE_MAX : slot - kAuxiliaryWeights + kTwoWayAuxiliary + 1 + 4 * backward;
}

struct LstmOptions {
  template <class Stored>
  explicit LstmOptions(const Stored& stored)
      : activation(stored.activation()), cellClip(stored.cell_clip()), projectionClip(stored.projection_clip()) {}

  wire::Activation activation;
  /// Only a positive number is a bound.
  double cellClip;
  double projectionClip;
};

ValueId clipped(Builder& b, ValueId x, double bound) { return bound > 0 ? clamp(b, x, -bound, bound) : x; }

/// One direction of a layer.
class Lstm {
 public:
  Lstm(const Op& op, const LstmOptions& options, const Pass& pass) : op_(op), b_(op.b), options_(options), pass_(pass) {
    for (size_t slot = kWeights; slot < kSlotCount; ++slot) tensors_[slot] = op.optionalInput(inputOf(slot));
    for (const size_t slot : {kHidden, kCell}) tensors_[slot] = stateFor(op, inputOf(slot), pass);
    if (tensors_[kWeights + kInputGate] == kNone) gates_.erase(gates_.begin());
    if (!isInteger()) return;
    constexpr size_t kIntermediates = 5;
    if (countOf(op.wire.intermediates()) != kIntermediates) unsupported("gates of 8 bits");
    options_.activation = wire::Activation::Tanh;
  }

  ValueId run(StateChanges& changes) const {
    const bool isUsual = !has(kProjection) && !isNormalized() && !isDiagonal() && !isInteger();
    const RecurrentResults results = isUsual ? inOnePrimitive() : stepByStep();
    changes.emplace_back(inputOf(kHidden), results.hidden);
    changes.emplace_back(inputOf(kCell), results.cell);
    return isInteger() ? stepsOf(kHidden).copyTo(b_, results.sequence, required(op_.storedOutput())) : results.sequence;
  }

 private:
  size_t inputOf(size_t slot) const {
    return op_.code() == BIDIRECTIONAL_SEQUENCE_LSTM ? twoWayInput(slot, pass_.direction) : slot;
  }

  bool has(size_t slot) const { return tensors_[slot] != kNone; }
  bool isCoupled() const { return gates_.size() < kGateCount; }
  bool isNormalized() const { return has(kNormScales + kForgetGate); }
  bool isDiagonal() const { return b_.rank(tensors_[kRecurrentWeights + kForgetGate]) == 1; }
  bool isInteger() const { return isQuantized(op_.storedInput(0)); }

  static Steps required(const wire::Tensor& tensor) {
    const std::optional<Steps> steps = Steps::of(tensor);
    if (!steps) unsupported("a mix of quantised and plain tensors");
    return *steps;
  }

  Steps stepsOf(size_t slot) const { return required(op_.storedInput(inputOf(slot))); }

  /// The tensors of a group, one after another.
  ValueId joined(size_t group, std::span<const Gate> gates) const {
    Values parts;
    for (const Gate gate : gates) parts.push_back(tensors_[group == kPeepholes ? peepholeOf(gate) : group + gate]);
    return concat(b_, parts, 0);
  }

  ValueId projected(std::span<const Gate> gates) const {
    return project(b_, pass_, joined(kWeights, gates),
                   pass_.auxiliary != kNone ? joined(kAuxiliaryWeights, gates) : kNone,
                   isNormalized() ? kNone : joined(kBiases, gates));
  }

  RecurrentResults inOnePrimitive() const {
    // The primitive has room for an input gate that it does not use.
    const Gate order[] = {isCoupled() ? kForgetGate : kInputGate, kOutputGate, kForgetGate, kCandidate};
    const auto oneDirection = [&](ValueId x) { return unsqueeze(b_, x, {0}); };
    Recurrence recurrence{.kind = isCoupled() ? CellKind::LstmInputFromForget : CellKind::Lstm,
                          .direction = pass_.direction,
                          .weight = oneDirection(joined(kRecurrentWeights, order)),
                          .hidden = oneDirection(tensors_[kHidden]),
                          .cell = oneDirection(tensors_[kCell])};
    if (has(peepholeOf(kOutputGate))) recurrence.peepholes = oneDirection(joined(kPeepholes, std::span(order, 3)));
    recurrence.activations[0].candidate = recurrence.activations[0].output = cellActivationOf(options_.activation);
    if (options_.cellClip > 0) recurrence.cellClip = options_.cellClip;
    return recur(b_, projected(order), recurrence);
  }

  RecurrentResults stepByStep() const {
    const auto inOrder = [&](ValueId x) { return pass_.direction == Direction::Backward ? reverse(b_, x, {0}) : x; };
    // The first slot and that of the first recurrent weight stand for all gates.
    Values captured = tensors_;
    std::fill_n(captured.begin(), kPeepholes, kNone);
    std::fill(captured.begin() + kAuxiliaryWeights, captured.end(), kNone);
    captured[kHidden] = captured[kCell] = kNone;
    captured[kRecurrentWeights] = joined(kRecurrentWeights, gates_);
    // Only a constant is packed once, and not in each iteration.
    for (const size_t slot : {kRecurrentWeights, kProjection}) {
      if (captured[slot] == kNone) continue;
      if (const std::optional<Tensor> weight = computeNow(b_.graph(), captured[slot]))
        captured[slot] = b_.constant(*weight);
    }
    captured[0] = inOrder(projected(gates_));

    const auto iterate = [&](Builder& b, const Iteration& now) {
      const Values next = step(b, now.captured, gather(b, now.captured[0], now.number, 0), now.carried);
      return IterationResults{kNone, next, {next[0]}};
    };
    const Values states{tensors_[kHidden], tensors_[kCell]};
    if (op_.code() == LSTM) {
      const Values next = step(b_, captured, squeeze(b_, captured[0], {0}), states);
      return {unsqueeze(b_, next[0], {0}), next[0], next[1]};
    }
    const Values last = loop(b_, {sizeOfAxis(b_, pass_.x, 0), kNone, states, captured}, iterate);
    return {inOrder(last[2]), last[0], last[1]};
  }

  /// From (hidden, cell) to the next pair.
  Values step(Builder& b, const Values& tensors, ValueId input, const Values& states) const {
    const ValueId recurrent =
        isDiagonal()
            ? apply(b, Multiply, {tile(b, states[0], b.list({1, std::ssize(gates_)})), tensors[kRecurrentWeights]})
            : matMul(b, states[0], tensors[kRecurrentWeights], kNone, true);
    const Values sums = splitEvenly(b, apply(b, Add, {input, recurrent}), 1, gates_.size());
    const auto gate = [&](Gate which, ValueId cell) {
      constexpr double kEpsilon = 1e-8;
      ValueId x = sums[which - gates_[0]];
      if (which != kCandidate && has(peepholeOf(kOutputGate))) {
        x = apply(b, Add, {x, apply(b, Multiply, {cell, tensors[peepholeOf(which)]})});
      }
      if (isNormalized()) {
        x = layerNorm(b, x, 1, tensors[kNormScales + which], tensors[kBiases + which], kEpsilon);
      }
      return which == kCandidate ? Op::activated(b, x, options_.activation) : apply(b, Sigmoid, {x});
    };

    const ValueId forget = gate(kForgetGate, states[1]);
    const ValueId admit = isCoupled() ? affine(b, forget, -1, 1) : gate(kInputGate, states[1]);
    ValueId cell =
        apply(b, Add, {apply(b, Multiply, {forget, states[1]}), apply(b, Multiply, {admit, gate(kCandidate, kNone)})});
    cell = snapped(b, clipped(b, cell, options_.cellClip), op_.storedInput(inputOf(kCell)));
    const ValueId hidden = apply(b, Multiply, {gate(kOutputGate, cell), Op::activated(b, cell, options_.activation)});
    return {emitted(b, tensors, hidden), cell};
  }

  /// What the cell's output becomes on its way into the hidden state.
  ValueId emitted(Builder& b, const Values& tensors, ValueId x) const {
    if (isInteger()) {
      const Steps steps = required(op_.scope.tensor(viewOf(op_.wire.intermediates()).back()));
      x = steps.copyTo(b, x, has(kProjection) ? steps : stepsOf(kHidden));
    }
    if (!has(kProjection)) return x;
    x = matMul(b, x, tensors[kProjection], tensors[kProjectionBias], true);
    if (!isInteger()) return clipped(b, x, options_.projectionClip);
    // LiteRT bounds the stored integers, whatever the zero point.
    const Steps steps = stepsOf(kHidden);
    const double scale = steps.quantization().scales[0];
    const auto zero = static_cast<double>(steps.quantization().zeroPoints[0]);
    const double bound = std::trunc(std::min<double>(options_.projectionClip / scale, INT8_MAX));
    return steps.snap(b, bound > 0 ? clamp(b, x, (-bound - zero) * scale, (bound - zero) * scale) : x);
  }

  const Op& op_;
  Builder& b_;
  LstmOptions options_;
  const Pass& pass_;
  Values tensors_ = Values(kSlotCount, kNone);
  std::vector<Gate> gates_{kInputGate, kForgetGate, kCandidate, kOutputGate};
};

auto lstmLayer(const Op& op, const LstmOptions& options) {
  return [&op, options](const Pass& pass, StateChanges& changes) { return Lstm(op, options, pass).run(changes); };
}

/// One weight for the input and the hidden state together. The last two results are its working values.
ValueId basicLstm(Op& op) {
  enum Input : uint8_t { kLastHidden = 1, kWeight, kBias, kLastCell };
  Builder& b = op.b;
  const ValueId both = concat(b, {op.input(0), op.input(kLastHidden)}, -1);
  const ValueId sums = snapped(b, matMul(b, both, op.input(kWeight), op.input(kBias), true), op.storedOutput(3));
  const Values parts = splitEvenly(b, sums, -1, kGateCount);
  const auto gated = [&](size_t gate, ValueId x) { return apply(b, Multiply, {apply(b, Sigmoid, {parts[gate]}), x}); };
  const ValueId cell = apply(b, Add, {gated(0, apply(b, Tanh, {parts[1]})), gated(2, op.input(kLastCell))});
  const ValueId hidden = gated(3, apply(b, Tanh, {cell}));
  op.keep(kLastHidden, snapped(b, hidden, op.storedOutput(0)));
  op.keep(kLastCell, snapped(b, cell, op.storedOutput(1)));
  return op.many({hidden, cell, both, sums});
}

ValueId oneStepLstm(Op& op) {
  const wire::Lstm& options = orDefaults(op.wire.options_as_Lstm());
  if (options.kernel() == 0) return oneStep(op, lstmLayer(op, LstmOptions(options)));
  require(options.kernel() == 1, "the kernel type is ", options.kernel());
  return basicLstm(op);
}

ValueId sequenceLstm(Op& op) {
  const wire::SequenceLstm& options = orDefaults(op.wire.options_as_SequenceLstm());
  return oneWay(op, options.time_major(), lstmLayer(op, LstmOptions(options)));
}

ValueId twoWayLstm(Op& op) {
  const wire::TwoWayLstm& options = orDefaults(op.wire.options_as_TwoWayLstm());
  const bool hasWeights = op.hasInput(twoWayInput(kAuxiliaryWeights + kForgetGate, Direction::Forward));
  return twoWay(op, {options.time_major(), options.merge(), kTwoWayAuxiliary, hasWeights},
                lstmLayer(op, LstmOptions(options)));
}

constexpr Translation<wire::Builtin, Op> kOperators[] = {
    {BIDIRECTIONAL_SEQUENCE_LSTM, twoWayLstm},
    {LSTM, oneStepLstm},
    {UNIDIRECTIONAL_SEQUENCE_LSTM, sequenceLstm},
};

}  // namespace

Table lstmOperators() { return kOperators; }

}  // namespace ocellus::tflite
