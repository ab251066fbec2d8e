// One step of a recurrent layer, after its matrix products.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ocellus {

/// The gates lie side by side, in the order given here.
enum class CellKind : uint8_t {
  Rnn,
  /// Update, reset, candidate. The reset gate scales the state before the candidate's product.
  Gru,
  /// The reset gate scales that product and its bias, as in PyTorch.
  GruResetAfter,
  /// Input, output, forget, candidate.
  Lstm,
  /// One gate is 1 minus the other, and its own weights have no effect.
  LstmForgetFromInput,
  LstmInputFromForget,
};

struct Activation {
  enum class Kind : uint8_t {
    Sigmoid,
    Tanh,
    /// alpha * x + beta
    Affine,
    /// x, limited to alpha..beta
    Clamp,
    /// alpha * x + beta, limited to 0..1
    HardSigmoid,
    /// alpha * x where x is negative
    LeakyRelu,
    /// 0 unless x is above alpha
    ThresholdedRelu,
    /// alpha * tanh(beta * x)
    ScaledTanh,
    /// alpha * (exp(x) - 1) where x is negative
    Elu,
    Softsign,
    Softplus,
  };

  Kind kind;
  float alpha = 0;
  float beta = 0;

  bool operator==(const Activation&) const = default;
};

/// Each kind of cell uses those that it has.
struct CellActivations {
  Activation gates{Activation::Kind::Sigmoid};
  /// Also the one activation of an RNN.
  Activation candidate{Activation::Kind::Tanh};
  /// Of an LSTM's cell state, on its way out.
  Activation output{Activation::Kind::Tanh};

  bool operator==(const CellActivations&) const = default;
};

/// What stays the same through one direction of a layer.
struct Cell {
  CellKind kind;
  size_t size;
  CellActivations activations;
  /// Bounds on the magnitudes of what enters the gates and the candidate, and of an LSTM's cell state.
  float gateClip;
  float cellClip;
  /// For the input, output and forget gates, or null.
  const float* peepholes;
};

namespace kernels {

/// For one sequence.
struct CellStep {
  /// For each gate, the product of the input and that of the state, with their biases.
  const float* input;
  const float* recurrent;
  /// These two are updated in place.
  float* hidden;
  float* cell;
  float* output;
};

using CellKernel = void (*)(const Cell& cell, const CellStep& step);

/// Gives the new state, and a copy of it as the output.
CellKernel chooseCellKernel(const Cell& cell);
/// The output is the state times the reset gate: what a `Gru` multiplies by the candidate's weights.
void resetState(const Cell& cell, const CellStep& step);

}  // namespace kernels
}  // namespace ocellus
