#include <algorithm>
#include <cmath>

#include "import/onnx/operator.h"
#include "ops/checks.h"
#include "ops/movement.h"
#include "ops/recurrent.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;
using enum Activation::Kind;

struct NamedActivation {
  std::string_view name;
  /// With the default parameters.
  Activation activation;
  /// How many of alpha and beta it takes from the attributes' lists.
  size_t parameters;
};

constexpr NamedActivation kActivations[] = {
    {"affine", {Affine, 1, 0}, 2},
    {"elu", {Elu, 1}, 1},
    {"hardsigmoid", {HardSigmoid, 0.2F, 0.5F}, 2},
    {"leakyrelu", {LeakyRelu, 0.01F}, 1},
    {"relu", {Clamp, 0, INFINITY}, 0},
    {"scaledtanh", {ScaledTanh, 1, 1}, 2},
    {"sigmoid", {Sigmoid}, 0},
    {"softplus", {Softplus}, 0},
    {"softsign", {Softsign}, 0},
    {"tanh", {Tanh}, 0},
    {"thresholdedrelu", {ThresholdedRelu, 1}, 1},
};

const NamedActivation& activationNamed(std::string_view name) {
  for (const NamedActivation& named : kActivations) {
    if (std::ranges::equal(name, named.name, [](char a, char b) { return (a | 0x20) == b; })) return named;
  }
  unsupported("the activation '", name, "'");
}

void readActivations(Op& op, Recurrence& layer) {
  std::array<std::span<const float>, 2> lists;
  if (const AttributeProto* alphas = op.find("activation_alpha")) lists[0] = alphas->floats;
  if (const AttributeProto* betas = op.find("activation_beta")) lists[1] = betas->floats;
  const AttributeProto* names = op.find("activations");
  if (names == nullptr || names->strings.empty()) return;

  const size_t each = std::max<size_t>(gateCount(layer.kind) - 1, 1);
  const size_t count = layer.direction == Direction::Both ? 2 * each : each;
  // The default of an RNN names two whatever its direction.
  require(names->strings.size() == count || (each == 1 && names->strings.size() == 2), "there are ",
          names->strings.size(), " activations, not ", count);
  for (size_t i = 0; i < count; ++i) {
    const NamedActivation& named = activationNamed(names->strings[i]);
    CellActivations& target = layer.activations[i / each];
    Activation& activation = *std::array{&target.gates, &target.candidate, &target.output}[each == 1 ? 1 : i % each];
    activation = named.activation;
    for (size_t k = 0; k < named.parameters; ++k) {
      if (lists[k].empty()) continue;
      (k == 0 ? activation.alpha : activation.beta) = lists[k].front();
      lists[k] = lists[k].subspan(1);
    }
  }
}

ValueId translateLayer(Op& op, CellKind kind) {
  Builder& b = op.b;
  const bool batchFirst = op.flag("layout");
  const auto arranged = [&](ValueId x) { return batchFirst && x != kNone ? transpose(b, x, {1, 0, 2}) : x; };
  Recurrence layer{.kind = kind,
                   .direction = static_cast<Direction>(op.choice("direction", {"forward", "reverse", "bidirectional"})),
                   .weight = op.input(2),
                   .hidden = arranged(op.optionalInput(5)),
                   .cell = arranged(op.optionalInput(6)),
                   .lengths = op.optionalInput(4),
                   .peepholes = op.optionalInput(7),
                   .gateClip = op.real("clip", INFINITY)};
  readActivations(op, layer);
  requireShape(b.tensor(layer.weight), {kUnknown, kUnknown, op.integer("hidden_size", kUnknown)},
               "the recurrent weight");
  ValueId inputBias = kNone;
  if (op.optionalInput(3) != kNone) {
    const Values halves = splitEvenly(b, op.input(3), 1, 2);
    inputBias = halves[0];
    layer.bias = halves[1];
  }
  const RecurrentResults results = recurrentLayer(b, arranged(op.input(0)), op.input(1), inputBias, layer);
  const ValueId shape =
      concat(b, {b.list({0, 0}), sizeOfAxes(b, layer.weight, 0, 1), sizeOfAxes(b, layer.weight, 2, 3)}, 0);
  const ValueId y = transpose(b, reshape(b, results.sequence, shape, ZeroSize::CopiesInput),
                              batchFirst ? Dims{1, 0, 2, 3} : Dims{0, 2, 1, 3});
  Values outputs{y, arranged(results.hidden)};
  if (gateCount(kind) == 4) outputs.push_back(arranged(results.cell));
  return op.many(outputs);
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"GRU",
     [](Op& op) {
       return translateLayer(op, op.flag("linear_before_reset") ? CellKind::GruResetAfter : CellKind::Gru);
     }},
    {"LSTM",
     [](Op& op) {
       return translateLayer(op, op.flag("input_forget") ? CellKind::LstmForgetFromInput : CellKind::Lstm);
     }},
    {"RNN", [](Op& op) { return translateLayer(op, CellKind::Rnn); }},
};

}  // namespace

Table recurrentOperators() { return kOperators; }

}  // namespace ocellus::onnx
