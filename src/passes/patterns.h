// Small questions about how a value is computed, for the rules that recognise larger things.
#pragma once

#include <optional>

#include "graph/graph.h"

namespace ocellus {

/// The number in a constant of one element.
std::optional<double> scalarOf(const Graph& graph, ValueId value);

/// The node that computes a value, if it applies just this function to its inputs.
const Node* applying(const Graph& graph, ValueId value, Function function);

/// The inputs of a node that applies this commutative function, in both orders; otherwise none.
std::vector<std::array<ValueId, 2>> eitherOrder(const Graph& graph, ValueId value, Function function);

struct WithNumber {
  ValueId value;
  double number;
};

/// As another value times a number; the node may be a division.
std::optional<WithNumber> asScaled(const Graph& graph, ValueId value);
/// As another value plus a number.
std::optional<WithNumber> asShifted(const Graph& graph, ValueId value);

/// Whether a constant from a file is this number, as nearly as exporters write it.
bool isAbout(double number, double expected);

/// Whether a node writes to any storage after this one, whose inputs may then no longer be read.
bool isFollowedByWrite(const Graph& graph, const Node& node);

}  // namespace ocellus
