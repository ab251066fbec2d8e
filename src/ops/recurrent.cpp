#include "ops/recurrent.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"
#include "ops/matmul.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

using enum RecurrentCall::Input;

constexpr Activation CellActivations::* kRoles[] = {&CellActivations::gates, &CellActivations::candidate,
                                                    &CellActivations::output};

void infer(Call& call) {
  requireFloat32(call, kLengths);
  requireRank(call.input(kProjected), 3, "the input");
  requireRank(call.input(kWeight), 3, "the recurrent weight");
  const auto gates = static_cast<int64_t>(gateCount(call.choice<CellKind>("kind")));
  const int64_t directions = call.choice<Direction>("direction") == Direction::Both ? 2 : 1;
  const int64_t steps = call.shape(kProjected)[0];
  const int64_t batch = call.shape(kProjected)[1];
  const int64_t size = call.shape(kWeight)[2];
  require(size != 0, "the state has no elements");
  const auto times = [&](int64_t factor) { return size == kUnknown ? kUnknown : checkedMultiply(size, factor); };
  const auto expect = [&](size_t input, const Shape& shape, const char* what) {
    if (call.inputs[input] != nullptr) requireShape(call.input(input), shape, what);
  };
  expect(kProjected, {steps, batch, times(directions * gates)}, "the product with the input");
  expect(kWeight, {directions, times(gates), size}, "the recurrent weight");
  expect(kBias, {directions, times(gates)}, "the recurrent bias");
  expect(kHidden, {directions, batch, size}, "the initial state");
  expect(kCell, {directions, batch, gates == 4 ? size : 0}, "the initial cell state");
  expect(kLengths, {batch}, "the sequence lengths");
  expect(kPeepholes, {directions, times(3)}, "the peepholes");
  require(!call.inputs[kLengths] || isInteger(call.input(kLengths).dtype()), "the sequence lengths are not integers");
  require(!call.inputs[kPeepholes] || call.input(kPeepholes).dtype() == DType::Float32, "the peepholes are not floats");
  require(call.real("gate_clip") >= 0 && call.real("cell_clip") >= 0, "the bound of a clip is negative");
  call.outputs.emplace_back(DType::Float32, Shape{steps, batch, times(directions)});
  call.outputs.emplace_back(DType::Float32, Shape{directions, batch, size});
  call.outputs.emplace_back(DType::Float32, Shape{directions, batch, gates == 4 ? size : 0});
}

double activate(const Activation& activation, double x) {
  using enum Activation::Kind;
  const double alpha = activation.alpha;
  const double beta = activation.beta;
  switch (activation.kind) {
    case Sigmoid: return 1 / (1 + std::exp(-x));
    case Tanh: return std::tanh(x);
    case Affine: return alpha * x + beta;
    case Clamp: return std::min(std::max(x, alpha), beta);
    case HardSigmoid: return std::clamp(alpha * x + beta, 0.0, 1.0);
    case LeakyRelu: return x < 0 ? alpha * x : x;
    case ThresholdedRelu: return x > alpha ? x : 0;
    case ScaledTanh: return alpha * std::tanh(beta * x);
    case Elu: return x < 0 ? alpha * (std::exp(x) - 1) : x;
    case Softsign: return x / (1 + std::abs(x));
    default: return infoOf(Function::Softplus).onReals(x, 0, 0);
  }
}

/// One direction of one sequence, in the reference code.
struct Sequence {
  Cell cell;
  const float* weight;
  const float* bias;
  float* hidden;
  float* state;

  double product(size_t gate, size_t i, const float* vector) const {
    const size_t row = gate * cell.size + i;
    double sum = bias ? bias[row] : 0;
    for (size_t k = 0; k < cell.size; ++k) sum += static_cast<double>(weight[row * cell.size + k]) * vector[k];
    return sum;
  }

  double clipped(const Activation& activation, double sum) const {
    return activate(activation, std::clamp<double>(sum, -cell.gateClip, cell.gateClip));
  }

  double gate(const float* x, size_t index, size_t i) const {
    const double peephole = cell.peepholes ? static_cast<double>(cell.peepholes[index * cell.size + i]) * state[i] : 0;
    return clipped(cell.activations.gates, x[index * cell.size + i] + product(index, i, hidden) + peephole);
  }

  double candidate(const float* x, size_t i, double recurrent) const {
    return clipped(cell.activations.candidate, x[(gateCount(cell.kind) - 1) * cell.size + i] + recurrent);
  }

  double nextOfGru(const float* x, size_t i, const float* reset) const {
    const double recurrent = cell.kind == CellKind::Gru ? product(2, i, reset) : gate(x, 1, i) * product(2, i, hidden);
    const double update = gate(x, 0, i);
    return update * hidden[i] + (1 - update) * candidate(x, i, recurrent);
  }

  double nextOfLstm(const float* x, size_t i) const {
    const double input = cell.kind == CellKind::LstmInputFromForget ? 1 - gate(x, 2, i) : gate(x, 0, i);
    const double forget = cell.kind == CellKind::LstmForgetFromInput ? 1 - input : gate(x, 2, i);
    const double sum = forget * state[i] + input * candidate(x, i, product(3, i, hidden));
    state[i] = std::clamp(static_cast<float>(sum), -cell.cellClip, cell.cellClip);
    return gate(x, 1, i) * activate(cell.activations.output, state[i]);
  }

  void step(const float* x, float* y) const {
    std::vector<float> reset(cell.kind == CellKind::Gru ? cell.size : 0);
    for (size_t i = 0; i < reset.size(); ++i) reset[i] = static_cast<float>(gate(x, 1, i) * hidden[i]);
    for (size_t i = 0; i < cell.size; ++i) {
      switch (gateCount(cell.kind)) {
        case 1: y[i] = static_cast<float>(candidate(x, i, product(0, i, hidden))); break;
        case 3: y[i] = static_cast<float>(nextOfGru(x, i, reset.data())); break;
        default: y[i] = static_cast<float>(nextOfLstm(x, i));
      }
    }
    std::copy_n(y, cell.size, hidden);
  }
};

void evaluate(const Call& call) {
  const RecurrentCall layer(call);
  const auto at = [&](size_t input, size_t offset) {
    return call.inputs[input] ? call.input(input).floats() + offset : nullptr;
  };
  if (call.inputs[kLengths]) checkLengths(call.input(kLengths), layer.steps);
  for (const Tensor& output : call.outputs) std::fill_n(output.floats(), output.count(), 0.0F);
  const auto cellSize = static_cast<size_t>(call.outputs[2].shape()[2]);
  for (size_t index = 0; index < layer.directions * layer.batch; ++index) {
    const size_t direction = index / layer.batch;
    const size_t row = index % layer.batch;
    const size_t length = call.inputs[kLengths] ? static_cast<size_t>(call.input(kLengths).integer(row)) : layer.steps;
    if (call.inputs[kLengths] && length == 0) continue;
    const Sequence sequence{cellOf(call, direction, at(kPeepholes, 0)),
                            at(kWeight, direction * layer.width * layer.size), at(kBias, direction * layer.width),
                            call.outputs[1].floats() + index * layer.size, call.outputs[2].floats() + index * cellSize};
    if (const float* initial = at(kHidden, index * layer.size)) std::copy_n(initial, layer.size, sequence.hidden);
    if (const float* initial = at(kCell, index * cellSize)) std::copy_n(initial, cellSize, sequence.state);
    for (size_t i = 0; i < length; ++i) {
      const size_t time = layer.isBackward(direction) ? length - 1 - i : i;
      const size_t position = (time * layer.batch + row) * layer.directions + direction;
      sequence.step(at(kProjected, position * layer.width), call.output().floats() + position * layer.size);
    }
  }
}

}  // namespace

const Operator kRecurrent{
    .signature =
        "recurrent(Tensor projected, Tensor weight, Tensor? bias, Tensor? hidden, Tensor? cell, Tensor? lengths, "
        "Tensor? peepholes, Tensor parameters, *, CellKind kind, Direction direction, int[] activations, "
        "float gate_clip, float cell_clip) -> (Tensor, Tensor, Tensor)",
    .infer = infer,
    .evaluate = evaluate,
};

RecurrentResults recur(Builder& b, ValueId projected, const Recurrence& recurrence) {
  // The activations' kinds are an attribute, and their alphas and betas a constant.
  Dims kinds;
  const Tensor parameters = Tensor::allocate(DType::Float32, {2 * std::ssize(kRoles), 2});
  for (const CellActivations& activations : recurrence.activations) {
    for (const auto role : kRoles) {
      parameters.floats()[2 * kinds.size()] = (activations.*role).alpha;
      parameters.floats()[2 * kinds.size() + 1] = (activations.*role).beta;
      kinds.append(static_cast<int64_t>((activations.*role).kind));
    }
  }
  const Values results = b.emitAll(
      kRecurrent,
      {projected, recurrence.weight, recurrence.bias, recurrence.hidden, recurrence.cell, recurrence.lengths,
       recurrence.peepholes, b.constant(parameters)},
      {attribute(recurrence.kind), attribute(recurrence.direction), kinds, recurrence.gateClip, recurrence.cellClip});
  return {results[0], results[1], results[2]};
}

RecurrentResults recurrentLayer(Builder& b, ValueId x, ValueId weight, ValueId bias, const Recurrence& recurrence) {
  requireRank(b.tensor(x), 3, "the input");
  requireRank(b.tensor(weight), 3, "the weight");
  return recur(b, matMul(b, x, flatten(b, weight, 2), bias == kNone ? kNone : reshapeTo(b, bias, {-1}), true),
               recurrence);
}

size_t gateCount(CellKind kind) {
  if (kind == CellKind::Rnn) return 1;
  return kind == CellKind::Gru || kind == CellKind::GruResetAfter ? 3 : 4;
}

RecurrentCall::RecurrentCall(const Call& call)
    : direction(call.choice<Direction>("direction")),
      steps(static_cast<size_t>(call.shape(kProjected)[0])),
      batch(static_cast<size_t>(call.shape(kProjected)[1])),
      directions(static_cast<size_t>(call.shape(kWeight)[0])),
      size(static_cast<size_t>(call.shape(kWeight)[2])),
      width(static_cast<size_t>(call.shape(kWeight)[1])) {}

Cell cellOf(const Call& call, size_t direction, const float* peepholes) {
  const auto kind = call.choice<CellKind>("kind");
  const auto size = static_cast<size_t>(call.shape(kWeight)[2]);
  Cell cell{kind,
            size,
            {},
            static_cast<float>(call.real("gate_clip")),
            static_cast<float>(call.real("cell_clip")),
            peepholes && gateCount(kind) == 4 ? peepholes + direction * 3 * size : nullptr};
  size_t index = direction * std::size(kRoles);
  for (const auto role : kRoles) {
    const float* parameters = call.input(kParameters).floats() + 2 * index;
    cell.activations.*
        role = {static_cast<Activation::Kind>(call.dims("activations")[index++]), parameters[0], parameters[1]};
  }
  return cell;
}

void checkLengths(const Tensor& lengths, size_t steps) {
  for (size_t i = 0; i < lengths.count(); ++i) {
    requireInput(lengths.integer(i) >= 0 && lengths.integer(i) <= static_cast<int64_t>(steps), "a sequence length is ",
                 lengths.integer(i), ", but the input has ", steps, " steps");
  }
}

}  // namespace ocellus::ops
