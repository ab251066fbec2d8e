// Subgraphs and variables.
#include "import/tflite/operator.h"
#include "import/tflite/quantization.h"
#include "ops/control.h"
#include "ops/elementwise.h"

namespace ocellus::tflite {
namespace {

using namespace ops;
using enum wire::Builtin;

using Indices = std::span<const int32_t>;

/// A subgraph, as one operator calls it.
class Callee {
 public:
  /// The operator's inputs from `firstArgument` on are its arguments.
  Callee(const Op& op, int32_t index, size_t firstArgument) : op_(op), subgraph_(op.file().subgraph(index)) {
    require(firstArgument <= op.inputCount(), "input 0 is missing");
    requireMatch(viewOf(op.wire.inputs()).subspan(firstArgument), inputs(), "inputs");
  }

  Indices inputs() const { return viewOf(subgraph_.inputs()); }
  Indices outputs() const { return viewOf(subgraph_.outputs()); }

  const Callee& givingTheResults() const {
    requireMatch(viewOf(op_.wire.outputs()), outputs(), "outputs");
    return *this;
  }

  Values operator()(Builder& b, Values arguments) const {
    SubgraphScope scope(&op_.scope, b, op_.scope.file, subgraph_);
    for (size_t i = 0; i < arguments.size(); ++i) {
      // What comes from outside hides from the passes that it is quantised.
      const Value& value = b.graph().values[arguments[i]];
      if (value.producer != kNone || value.tensor.hasData() || value.tensor.isOpaque()) continue;
      arguments[i] = snapped(b, arguments[i], scope.tensor(inputs()[i]));
    }
    return scope.call(arguments);
  }

 private:
  void requireMatch(Indices outer, Indices inner, const char* what) const {
    require(outer.size() == inner.size(), "it has ", outer.size(), " ", what, " for a subgraph with ", inner.size());
    for (size_t i = 0; i < outer.size(); ++i) {
      if (Steps::of(op_.scope.tensor(outer[i])) != Steps::of(itemOf(subgraph_.tensors(), inner[i], "tensor"))) {
        unsupported(what, " that are quantised unlike those of its subgraph");
      }
    }
  }

  const Op& op_;
  const wire::Subgraph& subgraph_;
};

Values inputsAfterTheFirst(const Op& op) { return op.scope.readAll(viewOf(op.wire.inputs()).subspan(1)); }

ValueId conditional(Op& op) {
  const wire::Branches& options = orDefaults(op.wire.options_as_Branches());
  const Callee then(op, options.then(), 1);
  const Callee otherwise(op, options.otherwise(), 1);
  return op.many(
      branch(op.b, op.input(0), inputsAfterTheFirst(op), then.givingTheResults(), otherwise.givingTheResults()));
}

/// Chooses among the cases from `first` on, given the operator's inputs. The last is the default.
Values chooseCase(const Op& op, Builder& b, const Values& inputs, Indices cases, size_t first) {
  Scope::checkDepth(first);
  const auto call = [&](Builder& inner, const Values& given) {
    return Callee(op, cases[first], 1).givingTheResults()(inner, {given.begin() + 1, given.end()});
  };
  if (first + 1 == cases.size()) return call(b, inputs);
  return branch(b, applyScalar(b, Function::Equal, inputs[0], static_cast<double>(first)), inputs, call,
                [&](Builder& inner, const Values& given) { return chooseCase(op, inner, given, cases, first + 1); });
}

ValueId switchOnIndex(Op& op) {
  const Indices cases = viewOf(orDefaults(op.wire.newer_options_as_Cases()).values());
  require(!cases.empty() && op.hasInput(0), "it has no branch or no index");
  return op.many(chooseCase(op, op.b, op.inputs(), cases, 0));
}

/// The file has a loop carry all that it reads. What the body hands back as it was is captured instead,
/// so that weights and the handles of variables stay constants.
ValueId repeat(Op& op) {
  const wire::Loop& options = orDefaults(op.wire.options_as_Loop());
  const Callee condition(op, options.condition(), 0);
  const Callee body(op, options.body(), 0);
  require(condition.outputs().size() == 1 && condition.outputs()[0] != -1, "the condition must have one result");
  require(body.givingTheResults().outputs().size() == op.inputCount(), "its inputs and outputs differ in number");

  const Values initial = op.inputs();
  const auto changes = [&](size_t i) { return body.outputs()[i] != body.inputs()[i]; };
  const auto select = [&](const Values& all, bool changing) {
    Values some;
    for (size_t i = 0; i < all.size(); ++i) {
      if (changes(i) == changing) some.push_back(all[i]);
    }
    return some;
  };
  const auto merge = [&](const Values& carried, const Values& captured) {
    Values all;
    for (size_t i = 0, taken = 0; i < initial.size(); ++i)
      all.push_back(changes(i) ? carried[taken++] : captured[i - taken]);
    return all;
  };

  const LoopInputs inputs{kNone, condition(op.b, initial)[0], select(initial, true), select(initial, false)};
  const Values last = loop(op.b, inputs, [&](Builder& b, const Iteration& now) {
    const Values next = body(b, merge(now.carried, now.captured));
    return IterationResults{condition(b, next)[0], select(next, true)};
  });
  return op.many(merge(last, inputs.captured));
}

ValueId composite(Op& op) {
  const Callee decomposition(op, orDefaults(op.wire.newer_options_as_Composite()).body(), 0);
  return op.many(decomposition.givingTheResults()(op.b, op.inputs()));
}

ValueId callOnce(Op& op) {
  const int32_t index = orDefaults(op.wire.options_as_CallOnce()).value();
  const Callee initializer(op, index, 0);
  require(initializer.inputs().empty() && initializer.outputs().empty(), "an initialiser has inputs or outputs");
  op.file().variables.initialize(index, [&] { initializer(op.b, {}); });
  return op.many({});
}

ValueId variableHandle(Op& op) {
  const wire::VariableName& name = orDefaults(op.wire.options_as_VariableName());
  return op.file().variables.handleFor(op.b, text(viewOf(name.container()), "\n", viewOf(name.name())));
}

ValueId assign(Op& op) {
  op.file().variables.assign(op.b, op.input(0), op.input(1), op.storedInput(1));
  return op.many({});
}

constexpr Translation<wire::Builtin, Op> kOperators[] = {
    {ASSIGN_VARIABLE, assign},
    {CALL_ONCE, callOnce},
    {IF, conditional},
    {READ_VARIABLE, [](Op& op) { return op.file().variables.read(op.b, op.input(0), op.storedOutput()); }},
    {STABLEHLO_CASE, switchOnIndex},
    {STABLEHLO_COMPOSITE, composite},
    {VAR_HANDLE, variableHandle},
    {WHILE, repeat},
};

}  // namespace

Table controlOperators() { return kOperators; }

}  // namespace ocellus::tflite
