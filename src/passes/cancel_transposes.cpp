// Transposes are not emitted but remembered: each old value is a new value plus an order of axes
// that is still owed. The debt is paid only where an operator needs the real order.
#include <algorithm>

#include "ops/elementwise.h"
#include "ops/movement.h"
#include "ops/quantization.h"
#include "ops/view.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace ocellus {
namespace {

/// The old value is `transpose(value, order)`.
struct Deferred {
  ValueId value = kNone;
  Dims order;
};

/// Axes of a reshape's input and of its output that hold the same elements. Sizes of 1 are left out.
struct AxisGroup {
  Dims from;
  Dims to;
};

std::vector<AxisGroup> groupAxes(const Shape& from, const Shape& to) {
  std::vector<AxisGroup> groups;
  int64_t fromCount = 1;
  int64_t toCount = 1;
  for (int64_t i = 0, j = 0; i < std::ssize(from) || j < std::ssize(to);) {
    const bool takeFrom = i < std::ssize(from) && fromCount <= toCount;
    const int64_t axis = takeFrom ? i++ : j++;
    const int64_t size = (takeFrom ? from : to)[axis];
    if (size == 1) continue;
    if (fromCount == toCount) groups.emplace_back();
    (takeFrom ? groups.back().from : groups.back().to).append(axis);
    (takeFrom ? fromCount : toCount) *= size;
  }
  return groups;
}

/// Lists all axes of `shape`: those of size 1 in their own places, and `others` in the rest.
Dims withUnitAxes(const Shape& shape, const Dims& others) {
  Dims axes = Dims::range(0, shape.size());
  size_t next = 0;
  for (int64_t& axis : axes) {
    if (shape[axis] != 1) axis = others[next++];
  }
  return axes;
}

class TransposeCanceller {
 public:
  explicit TransposeCanceller(const Graph& graph)
      : graph_(graph), rewriter_(graph, {}, true), deferred_(graph.values.size()) {}

  Graph run() {
    const auto pay = [this](ValueId old) { return arranged(old, Dims::range(0, graph_.shape(old).size())); };
    const FunctionRef<ValueId(ValueId)> fallback(pay);
    rewriter_.setFallback(&fallback);
    return rewriter_.run([this](const Node& node) {
      if (rewriter_.isPinned(node) || !defer(node)) rewriter_.copy(node);
    });
  }

 private:
  bool owes(ValueId old) const { return deferred_[old].value != kNone; }

  Deferred current(ValueId old) {
    return owes(old) ? deferred_[old] : Deferred{rewriter_.mapped(old), Dims::range(0, graph_.shape(old).size())};
  }

  void record(const Node& node, ValueId value, const Dims& order) {
    if (isIdentity(order)) return rewriter_.map(node.output(), value);
    deferred_[node.output()] = {value, order};
  }

  /// A new value that gives the old one, broadcast to the rank of `order`, when transposed by it.
  ValueId arranged(ValueId old, const Dims& order) {
    const Shape& shape = graph_.shape(old);
    Deferred have;
    if (shape.size() == order.size()) {
      have = current(old);
    } else if (elementCount(shape) == 1) {
      return rewriter_.mapped(old);
    } else {
      have = {rewriter_.emit(ops::kUnsqueeze, {rewriter_.mapped(old)}, {Dims::range(0, order.size() - shape.size())}),
              Dims::range(0, order.size())};
    }
    const Dims needed = have.order.permuted(inverse(order));
    return isIdentity(needed) ? have.value : rewriter_.emit(ops::kTranspose, {have.value}, {needed});
  }

  bool defer(const Node& node) {
    if (node.op == &ops::kTranspose) {
      const Deferred input = current(node.inputs[0]);
      record(node, input.value, input.order.permuted(std::get<Dims>(node.attributes[0])));
      return true;
    }
    if (node.op == &ops::kChooseScaling) {
      // It sees its input as a set of numbers.
      const Values results = rewriter_.builder().emitAll(*node.op, {current(node.inputs[0]).value}, {});
      for (size_t i = 0; i < results.size(); ++i) rewriter_.map(node.outputs[i], results[i]);
      return true;
    }
    if (ops::isReshaping(node)) return deferThroughReshape(node);
    return (node.op == &ops::kElementwise || node.op->permutable) && deferThrough(node);
  }

  /// About how many elements must be moved for the node to run in this order.
  double costOf(const Node& node, const Dims& order) {
    constexpr double kTypicalSize = 32;
    double cost = 0;
    for (size_t i = 0; i < node.inputs.size() && node.op->argumentOfInput(i) == 0; ++i) {
      const ValueId input = node.inputs[i];
      if (graph_.constant(input) || graph_.shape(input).size() != order.size()) continue;
      const Deferred have = current(input);
      const Dims needed = have.order.permuted(inverse(order));
      if (isIdentity(needed) || rewriter_.twins().find(ops::kTranspose, {have.value}, {needed})) continue;
      // A transpose after an anchor also keeps the node out of its epilogue.
      double elements = ops::isAnchor(rewriter_.builder().graph().producer(have.value)) ? 2 : 1;
      for (const int64_t size : graph_.shape(input))
        elements *= size == kUnknown ? kTypicalSize : static_cast<double>(size);
      cost += elements;
    }
    return cost;
  }

  /// The cheapest of the orders that the inputs owe, unless paying them now is cheaper still.
  Dims cheapestOrder(const Node& node) {
    const Dims identity = Dims::range(0, graph_.shape(node.output()).size());
    std::vector<Dims> tried;
    Dims best = identity;
    double lowest = costOf(node, identity);
    for (size_t i = 0; i < node.inputs.size() && node.op->argumentOfInput(i) == 0; ++i) {
      const Dims& order = deferred_[node.inputs[i]].order;
      if (!owes(node.inputs[i]) || order.size() != identity.size() || std::ranges::count(tried, order) != 0) continue;
      tried.push_back(order);
      if (const double cost = costOf(node, order); cost <= lowest) {
        best = order;
        lowest = cost;
      }
    }
    return best;
  }

  bool deferThrough(const Node& old) {
    const Dims order = cheapestOrder(old);
    if (isIdentity(order)) return false;
    Node node = old;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      node.inputs[i] =
          node.op->argumentOfInput(i) == 0 ? arranged(old.inputs[i], order) : rewriter_.mapped(old.inputs[i]);
    }
    const auto rename = [&](int64_t& axis) { axis = order[normalizeAxis(axis, order.size())]; };
    if (Attribute* axis = node.findAttribute("axis")) rename(std::get<int64_t>(*axis));
    if (Attribute* axes = node.findAttribute("axes")) std::ranges::for_each(std::get<Dims>(*axes), rename);
    record(old, rewriter_.emit(*node.op, node.inputs, node.attributes), order);
    return true;
  }

  /// Axes that the reshape merges must be brought together, but the groups can stay in the order
  /// in which they are stored. A channel shuffle thus remains channels-last.
  bool deferThroughReshape(const Node& node) {
    const ValueId input = node.inputs[0];
    const Shape& from = graph_.shape(input);
    const Shape& to = graph_.shape(node.output());
    if (!owes(input) || elementCount(from) <= 0 || !isStatic(to)) return false;
    const Dims& order = deferred_[input].order;
    const std::vector<AxisGroup> groups = groupAxes(from, to);
    Dims storedFrom;
    Dims storedTo;
    for (const int64_t axis : inverse(order)) {
      for (const AxisGroup& group : groups) {
        if (group.from.back() != axis) continue;
        storedFrom.append(group.from);
        storedTo.append(group.to);
      }
    }
    const ValueId gathered = arranged(input, inverse(withUnitAxes(from, storedFrom)));
    const Dims axes = withUnitAxes(to, storedTo);
    const ValueId shape = rewriter_.builder().list(to.permuted(axes));
    record(node, rewriter_.emit(ops::kReshape, {gathered, shape}, {attribute(ops::ZeroSize::IsZero)}), inverse(axes));
    return true;
  }

  const Graph& graph_;
  Rewriter rewriter_;
  std::vector<Deferred> deferred_;
};

}  // namespace

Graph cancelTransposes(const Graph& graph) { return TransposeCanceller(graph).run(); }

}  // namespace ocellus
