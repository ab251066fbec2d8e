#include "ops/control.h"

#include <algorithm>

namespace ocellus::ops {
namespace {

constexpr ConditionalEffects kEffectsOfSubgraphs{true, "ordered", {"arguments"}, "writes"};

bool differInKind(const Tensor& a, const Tensor& b) { return a.dtype() != b.dtype() || a.rank() != b.rank(); }

Tensor withOpenSizes(const Tensor& type) {
  return type.isOpaque() ? type : Tensor(type.dtype(), Shape::filled(type.rank(), kUnknown));
}

void inferBranch(Call& call) {
  const Graph& then = call.subgraph("then");
  const Graph& otherwise = call.subgraph("otherwise");
  require(then.outputs.size() == otherwise.outputs.size(), "the branches have ", then.outputs.size(), " and ",
          otherwise.outputs.size(), " results");
  for (size_t i = 0; i < then.outputs.size(); ++i) {
    const Tensor& first = then.tensor(then.outputs[i]);
    const Tensor& second = otherwise.tensor(otherwise.outputs[i]);
    if (first.isOpaque() || second.isOpaque() || differInKind(first, second)) {
      call.outputs.push_back(Tensor::opaque());
      continue;
    }
    Shape shape = first.shape();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != second.shape()[axis]) shape[axis] = kUnknown;
    }
    call.outputs.emplace_back(first.dtype(), shape);
  }
}

void inferLoop(Call& call) {
  const Graph& body = call.subgraph("body");
  const auto carried = static_cast<size_t>(call.integer("carried"));
  for (size_t i = 1; i <= carried; ++i) call.outputs.push_back(body.tensor(body.inputs[i]));
  for (const ValueId scanned : std::span(body.outputs).subspan(1 + carried)) {
    const Tensor& slice = body.tensor(scanned);
    Shape shape{kUnknown};
    shape.append(slice.shape());
    call.outputs.push_back(slice.isOpaque() ? slice : Tensor(slice.dtype(), shape));
  }
}

/// A graph under construction inside a node.
class Nested {
 public:
  explicit Nested(const Builder& outer) : outer_(outer.graph()) {
    graph->sources = outer_.sources;
    b.setOrigins(outer.origins());
  }

  /// What stands for these outer values inside. Those that become inputs are added to `passed`.
  Values capture(const Values& values) {
    Values inner;
    for (const ValueId id : values) {
      if (id == kNone) {
        inner.push_back(kNone);
      } else if (outer_.constant(id) || outer_.values[id].variable) {
        inner.push_back(graph->add(outer_.values[id]));
      } else {
        inner.push_back(b.input(outer_.tensor(id)));
        passed.push_back(id);
      }
    }
    return inner;
  }

  /// A value that the body needs has no meaning outside.
  static void build(FunctionRef<void()> body) {
    try {
      body();
    } catch (NotYetKnown& obstacle) {
      obstacle.needed = kNone;
      throw;
    }
  }

  void setOutputs(Values outputs) {
    require(std::ranges::count(outputs, kNone) == 0, "a result of a subgraph is missing");
    graph->outputs = std::move(outputs);
  }

  bool isOrdered() const {
    return std::ranges::any_of(graph->nodes, [](const Node& node) { return !node.effects().isPure(); }) ||
           std::ranges::any_of(graph->values, [](const Value& value) { return value.variable != nullptr; });
  }

  bool writes() const {
    return std::ranges::any_of(graph->nodes, [](const Node& node) { return node.effects().written != 0; });
  }

  SharedGraph graph = std::make_shared<Graph>();
  Builder b{*graph};
  Values passed;

 private:
  const Graph& outer_;
};

}  // namespace

const Operator kBranch{
    .signature =
        "branch(Tensor condition, Tensor[] arguments, *, Graph then, Graph otherwise, bool ordered, "
        "bool writes) -> Tensor[]",
    .infer = inferBranch,
    .effects = kEffectsOfSubgraphs,
    .sizing = {"condition"},
    .isControl = true,
};

const Operator kLoop{
    .signature =
        "loop(Tensor limit, Tensor condition, Tensor[] arguments, *, Graph body, int carried, bool ordered, "
        "bool writes) -> Tensor[]",
    .infer = inferLoop,
    .effects = kEffectsOfSubgraphs,
    .sizing = {"limit", "condition"},
    .isControl = true,
};

bool holds(const Tensor& condition) {
  require(condition.count() == 1, "a condition must be one element, but is ", condition);
  return condition.real(0) != 0;
}

Tensor emptyScan(const Tensor& type) {
  Shape shape = type.shape();
  std::ranges::replace(shape, kUnknown, 0);
  return Tensor::allocate(type.dtype(), shape);
}

Values branch(Builder& b, ValueId condition, const Values& arguments, BranchBody then, BranchBody otherwise) {
  if (const Tensor* known = b.graph().constant(condition)) return (holds(*known) ? then : otherwise)(b, arguments);

  // Exporters write branches that are valid only for the ranks under which they are taken.
  bool blocked = false;
  const auto build = [&](Nested& nested, BranchBody body, bool mustBeValid) {
    try {
      Nested::build([&] { nested.setOutputs(body(nested.b, nested.capture(arguments))); });
      return true;
    } catch (const Blocked&) {
      // The other body may lack more.
      return blocked = true;
    } catch (const Error& error) {
      if (mustBeValid || error.code() != ErrorCode::InvalidModel) throw;
      return false;
    }
  };
  Nested first(b);
  Nested second(b);
  const bool firstIsValid = build(first, then, false);
  const bool secondIsValid = build(second, otherwise, !firstIsValid);
  if (blocked) throw Blocked();
  if (!firstIsValid || !secondIsValid) throw NotYetKnown("a condition", condition);

  Values inputs = first.passed;
  inputs.insert(inputs.begin(), condition);
  return b.emitAll(kBranch, inputs,
                   {first.graph, second.graph, attribute(first.isOrdered() || second.isOrdered()),
                    attribute(first.writes() || second.writes())});
}

Values loop(Builder& b, const LoopInputs& inputs, FunctionRef<IterationResults(Builder&, const Iteration&)> body) {
  std::vector<Tensor> types;
  for (const ValueId id : inputs.carried) {
    require(id != kNone, "an input is missing");
    types.push_back(withOpenSizes(b.graph().tensor(id)));
  }
  for (;;) {
    Nested nested(b);
    Iteration iteration{nested.b.input(Tensor(DType::Int64))};
    for (const Tensor& type : types) iteration.carried.push_back(nested.b.input(type));
    iteration.captured = nested.capture(inputs.captured);
    IterationResults results;
    Nested::build([&] { results = body(nested.b, iteration); });
    require(results.carried.size() == types.size(), "the loop carries ", types.size(), " values, but its body gives ",
            results.carried.size());
    Values outputs{results.condition != kNone ? results.condition : nested.b.scalar(1, DType::Bool)};
    for (const Values& part : {results.carried, results.scanned})
      outputs.insert(outputs.end(), part.begin(), part.end());
    nested.setOutputs(outputs);

    bool settled = true;
    for (size_t i = 0; i < types.size(); ++i) {
      const Tensor& next = nested.graph->tensor(results.carried[i]);
      if (types[i].isOpaque() || next.isOpaque() || !differInKind(types[i], next)) continue;
      types[i] = Tensor::opaque();
      settled = false;
    }
    if (!settled) continue;

    Values all{inputs.limit != kNone ? inputs.limit : b.list({INT64_MAX}),
               inputs.condition != kNone ? inputs.condition : b.scalar(1, DType::Bool)};
    for (const Values& part : {inputs.carried, nested.passed}) all.insert(all.end(), part.begin(), part.end());
    return b.emitAll(
        kLoop, all, {nested.graph, attribute(types.size()), attribute(nested.isOrdered()), attribute(nested.writes())});
  }
}

}  // namespace ocellus::ops
