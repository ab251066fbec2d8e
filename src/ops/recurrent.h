// RNN, GRU and LSTM layers. The product with the input has no recurrence, so it is an ordinary
// matmul over all steps at once; the primitive does the rest.
#pragma once

#include <limits>

#include "kernels/recurrent_cell.h"
#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kRecurrent;

/// With Both, the forward direction comes first.
enum class Direction : uint8_t { Forward, Backward, Both };

/// The shapes are for D directions, G gates and a state of size H. Only `weight` must be present.
struct Recurrence {
  CellKind kind;
  Direction direction = Direction::Forward;
  /// What multiplies the state, [D, G * H, H], and is added to that product, [D, G * H].
  ValueId weight = kNone;
  ValueId bias = kNone;
  /// The state before the first step, [D, batch, H]. Only an LSTM has a `cell`.
  ValueId hidden = kNone;
  ValueId cell = kNone;
  /// The steps of each sequence, [batch]. Later outputs are zeros, and so is the last state of a length of 0.
  ValueId lengths = kNone;
  /// [D, 3 * H]
  ValueId peepholes = kNone;
  /// For each direction.
  std::array<CellActivations, 2> activations = {};
  /// As in `Cell`.
  double gateClip = std::numeric_limits<double>::infinity();
  double cellClip = std::numeric_limits<double>::infinity();
};

struct RecurrentResults {
  /// [steps, batch, D * H]
  ValueId sequence;
  /// The state after the last step. Where there is no `cell`, it has no elements.
  ValueId hidden;
  ValueId cell;
};

/// `projected` is [steps, batch, D * G * H]: the input times its weights, plus their bias.
RecurrentResults recur(Builder& b, ValueId projected, const Recurrence& recurrence);
/// x is [steps, batch, inputs], its weight [D, G * H, inputs] and its optional bias [D, G * H].
RecurrentResults recurrentLayer(Builder& b, ValueId x, ValueId weight, ValueId bias, const Recurrence& recurrence);

size_t gateCount(CellKind kind);

/// The inputs of a call, and its sizes.
struct RecurrentCall {
  enum Input : uint8_t { kProjected, kWeight, kBias, kHidden, kCell, kLengths, kPeepholes, kParameters };

  explicit RecurrentCall(const Call& call);

  bool isBackward(size_t index) const { return direction == Direction::Backward || index == 1; }

  Direction direction;
  size_t steps;
  size_t batch;
  size_t directions;
  size_t size;
  /// G * H
  size_t width;
};

/// `peepholes` is the data of that input, or null.
Cell cellOf(const Call& call, size_t direction, const float* peepholes);
/// Throws INVALID_INPUT unless all are within 0..steps.
void checkLengths(const Tensor& lengths, size_t steps);

}  // namespace ocellus::ops
