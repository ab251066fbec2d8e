#include "kernels/recurrent_cell.h"

#include <cmath>

#include "kernels/vector_math.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

OCELLUS_INLINE Float4 sigmoid(Float4 x) { return constant(1) / sigmoidDivisor(x); }
OCELLUS_INLINE Float4 limited(Float4 x, float bound) { return clamp(x, splat(-bound), splat(bound)); }

OCELLUS_KERNEL Float4 activate(const Activation& activation, Float4 x) {
  using enum Activation::Kind;
  const Float4 alpha = splat(activation.alpha);
  const Float4 beta = splat(activation.beta);
  switch (activation.kind) {
    case Sigmoid: return sigmoid(x);
    case Tanh: return tanh(x);
    case Affine: return alpha * x + beta;
    case Clamp: return clamp(x, alpha, beta);
    case HardSigmoid: return clamp(alpha * x + beta, Float4{}, splat(1));
    case LeakyRelu: return x < 0 ? alpha * x : x;
    case ThresholdedRelu: return x > alpha ? x : Float4{};
    case ScaledTanh: return alpha * activate({Tanh}, beta * x);
    case Elu: return x < 0 ? alpha * (expOfNonPositive(x) - 1) : x;
    case Softsign: return x / (abs(x) + 1);
    default: {
      Float4 rest = expOfNonPositive(-abs(x));
      for (size_t lane = 0; lane < kLanes; ++lane) rest[lane] = std::log1p(rest[lane]);
      return max(x, Float4{}) + rest;
    }
  }
}

/// The activations that nearly all models have are inlined.
struct Usual {
  OCELLUS_INLINE static Float4 gate(const Cell& /*cell*/, Float4 x) { return sigmoid(x); }
  OCELLUS_INLINE static Float4 candidate(const Cell& /*cell*/, Float4 x) { return tanh(x); }
  OCELLUS_INLINE static Float4 output(const Cell& /*cell*/, Float4 x) { return tanh(x); }
};

struct General {
  static Float4 gate(const Cell& cell, Float4 x) { return activate(cell.activations.gates, limited(x, cell.gateClip)); }
  static Float4 candidate(const Cell& cell, Float4 x) {
    return activate(cell.activations.candidate, limited(x, cell.gateClip));
  }
  static Float4 output(const Cell& cell, Float4 x) { return activate(cell.activations.output, x); }
};

OCELLUS_INLINE Float4 sumAt(const CellStep& step, size_t i) { return load(step.input + i) + load(step.recurrent + i); }

OCELLUS_INLINE void storeState(const Cell& cell, const CellStep& step, size_t i, Float4 hidden) {
  storeUpTo(step.hidden + i, hidden, cell.size - i);
  storeUpTo(step.output + i, hidden, cell.size - i);
}

void stepRnn(const Cell& cell, const CellStep& step) {
  for (size_t i = 0; i < cell.size; i += kLanes) storeState(cell, step, i, General::candidate(cell, sumAt(step, i)));
}

template <class Functions>
void stepGru(const Cell& cell, const CellStep& step) {
  const size_t size = cell.size;
  for (size_t i = 0; i < size; i += kLanes) {
    Float4 product = load(step.recurrent + 2 * size + i);
    if (cell.kind == CellKind::GruResetAfter) product *= Functions::gate(cell, sumAt(step, size + i));
    const Float4 update = Functions::gate(cell, sumAt(step, i));
    const Float4 candidate = Functions::candidate(cell, load(step.input + 2 * size + i) + product);
    storeState(cell, step, i, multiplyAdd(update, load(step.hidden + i) - candidate, candidate));
  }
}

/// Two loops, since a CPU overlaps short iterations better than long ones.
template <class Functions>
void stepLstm(const Cell& cell, const CellStep& step) {
  const size_t size = cell.size;
  const auto gate = [&](size_t at, Float4 state) __attribute__((always_inline)) {
    const Float4 sum = sumAt(step, at);
    return Functions::gate(cell, cell.peepholes ? multiplyAdd(load(cell.peepholes + at), state, sum) : sum);
  };
  for (size_t i = 0; i < size; i += kLanes) {
    const Float4 before = load(step.cell + i);
    Float4 input = gate(i, before);
    Float4 forget = gate(2 * size + i, before);
    if (cell.kind == CellKind::LstmForgetFromInput) forget = 1 - input;
    if (cell.kind == CellKind::LstmInputFromForget) input = 1 - forget;
    const Float4 after = multiplyAdd(input, Functions::candidate(cell, sumAt(step, 3 * size + i)), forget * before);
    storeUpTo(step.cell + i, limited(after, cell.cellClip), size - i);
  }
  for (size_t i = 0; i < size; i += kLanes) {
    const Float4 state = load(step.cell + i);
    storeState(cell, step, i, gate(size + i, state) * Functions::output(cell, state));
  }
}

}  // namespace

CellKernel chooseCellKernel(const Cell& cell) {
  const bool usual = cell.activations == CellActivations() && std::isinf(cell.gateClip);
  switch (cell.kind) {
    case CellKind::Rnn: return stepRnn;
    case CellKind::Gru:
    case CellKind::GruResetAfter: return usual ? stepGru<Usual> : stepGru<General>;
    default: return usual ? stepLstm<Usual> : stepLstm<General>;
  }
}

void resetState(const Cell& cell, const CellStep& step) {
  for (size_t i = 0; i < cell.size; i += kLanes) {
    storeUpTo(step.output + i, General::gate(cell, sumAt(step, cell.size + i)) * load(step.hidden + i), cell.size - i);
  }
}

}  // namespace ocellus::kernels
