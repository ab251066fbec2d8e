// Exporters order GELU's products in every possible way, so the arithmetic is multiplied out before
// it is compared.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/elementwise.h"
#include "passes/patterns.h"
#include "passes/recognition.h"

namespace ocellus {
namespace {

using enum Function;

constexpr size_t kPowers = 4;
/// The coefficients of 1, x, x² and x³, and then of the same times the gate, which is an erf or a tanh.
using Polynomial = std::array<double, 2 * kPowers>;

std::optional<Polynomial> product(const Polynomial& left, const Polynomial& right) {
  Polynomial result{};
  for (size_t i = 0; i < left.size(); ++i) {
    for (size_t j = 0; j < right.size(); ++j) {
      if (left[i] == 0 || right[j] == 0) continue;
      if (i % kPowers + j % kPowers >= kPowers || i + j >= result.size()) return std::nullopt;
      result[i + j] += left[i] * right[j];
    }
  }
  return result;
}

class Expansion {
 public:
  Expansion(const Graph& graph, ValueId x) : graph_(graph), x_(x) {}

  const Node* gate() const { return gate_; }

  bool equals(ValueId value, const Polynomial& expected) {
    const std::optional<Polynomial> polynomial = expand(value);
    return polynomial && std::ranges::equal(*polynomial, expected, isAbout);
  }

 private:
  std::optional<Polynomial> expand(ValueId value) {
    if (value == x_) return {{0, 1}};
    if (const auto number = scalarOf(graph_, value)) return {{*number}};
    const Node* node = graph_.producer(value);
    const std::optional<Function> function = ops::soleFunction(node);
    if (--nodesLeft_ < 0) return std::nullopt;
    if ((function == Erf || function == Tanh) && (gate_ == nullptr || gate_ == node)) {
      gate_ = node;
      return {{0, 0, 0, 0, 1}};
    }
    if (function != Add && function != Subtract && function != Multiply && function != Divide && function != Negate)
      return std::nullopt;
    std::optional<Polynomial> left = expand(node->inputs[0]);
    if (left && function == Negate) return product(*left, {-1});
    const std::optional<Polynomial> right = left ? expand(node->inputs[1]) : std::nullopt;
    if (!left || !right) return std::nullopt;
    if (function == Multiply) return product(*left, *right);
    if (function == Divide) {
      return (*right)[0] != 0 && *right == Polynomial{(*right)[0]} ? product(*left, {1 / (*right)[0]}) : std::nullopt;
    }
    for (size_t i = 0; i < left->size(); ++i) (*left)[i] += function == Add ? (*right)[i] : -(*right)[i];
    return left;
  }

  const Graph& graph_;
  ValueId x_;
  const Node* gate_ = nullptr;
  int nodesLeft_ = 24;
};

/// Which GELU of x the value is.
std::optional<Function> geluOf(const Graph& graph, ValueId value, ValueId x) {
  if (graph.shape(x) != graph.shape(value)) return std::nullopt;
  // Both gates are odd, and TensorFlow's erfc(-x) has the signs on the other side.
  for (const double sign : {1, -1}) {
    Expansion expansion(graph, x);
    if (!expansion.equals(value, {0, 0.5, 0, 0, 0, sign * 0.5})) continue;
    const Node& gate = *expansion.gate();
    const bool exact = ops::soleFunction(&gate) == Erf;
    const double slope = sign * std::numbers::sqrt2 * (exact ? 0.5 : std::numbers::inv_sqrtpi);
    if (expansion.equals(gate.inputs[0], {0, slope, 0, exact ? 0 : slope * 0.044715}) &&
        !isFollowedByWrite(graph, gate))
      return exact ? Gelu : GeluTanh;
  }
  return std::nullopt;
}

}  // namespace

ValueId recognizeGelu(Builder& b, const Node& node) {
  const Graph& graph = b.graph();
  const std::optional<Function> function = ops::soleFunction(&node);
  if ((function != Multiply && function != Divide && function != Add) || !isFloat(b.dtype(node.output()))) return kNone;
  Values candidates = node.inputs;
  for (const ValueId input : node.inputs) {
    for (const auto& [factor, other] : eitherOrder(graph, input, Multiply)) candidates.push_back(factor);
    if (const Node* quotient = applying(graph, input, Divide)) candidates.push_back(quotient->inputs[0]);
  }
  for (const ValueId x : candidates) {
    if (const auto gelu = geluOf(graph, node.output(), x)) return ops::apply(b, *gelu, {x});
  }
  return kNone;
}

}  // namespace ocellus
