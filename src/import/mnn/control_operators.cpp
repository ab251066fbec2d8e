// If and While, whose subgraphs and their tensors go by name.
#include <algorithm>

#include "import/mnn/operator.h"
#include "ops/control.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using Type = wire::OpType;

/// Values under the names by which subgraphs know them.
struct Binding {
  std::string_view name;
  Tagged tagged;
};
using Bindings = std::vector<Binding>;

const Binding* find(const Bindings& bindings, std::string_view name) {
  const auto found = std::ranges::find(bindings, name, &Binding::name);
  return found == bindings.end() ? nullptr : &*found;
}

Values valuesOf(const Bindings& bindings) {
  Values values;
  for (const Binding& binding : bindings) values.push_back(binding.tagged.value);
  return values;
}

Bindings withValues(Bindings bindings, const Values& values) {
  for (size_t i = 0; i < bindings.size(); ++i) bindings[i].tagged.value = values[i];
  return bindings;
}

std::string_view nameAt(const wire::Names& names, int64_t i) { return viewOf(&itemOf(names.items(), i, "name")); }

/// Each input of the operator may go by several names.
Bindings argumentsOf(const Op& op, const Tables<wire::Names>* aliases) {
  Bindings bindings;
  for (uint32_t i = 0; i < countOf(aliases); ++i) {
    const wire::Names& names = *aliases->Get(i);
    for (uint32_t k = 0; k < countOf(names.items()); ++k) bindings.push_back({nameAt(names, k), op.tagged(i)});
  }
  return bindings;
}

Bindings callByName(const Op& op, const wire::Subgraph& graph, Builder& b, const Bindings& known) {
  const GraphView view = GraphView::of(graph);
  std::vector<Tagged> arguments;
  for (const int32_t input : viewOf(graph.inputs())) {
    const Binding* binding = find(known, view.nameOf(input));
    arguments.push_back(binding ? binding->tagged : Tagged{kNone, Layout::NCHW});
  }
  Bindings results;
  for (const Tagged& result : op.scope.call(graph, b, arguments))
    results.push_back({view.nameOf(viewOf(graph.outputs())[results.size()]), result});
  return results;
}

Tagged named(const Bindings& bindings, std::string_view name) {
  const Binding* binding = find(bindings, name);
  require(binding != nullptr, "a subgraph has no result '", name, "'");
  return binding->tagged;
}

ValueId conditional(Op& op) {
  const wire::If& stored = orDefaults(op.wire.parameters_as_If());
  const Bindings arguments = argumentsOf(op, stored.arguments());
  const auto body = [&](const flatbuffers::String* name, int64_t side) {
    return [&, name, side](Builder& b, const Values& values) {
      const Bindings all = callByName(op, op.scope.subgraph(name), b, withValues(arguments, values));
      require(stored.results() || all.size() >= op.outputCount(), "a branch has too few results");
      Values results;
      op.resultLayouts.clear();
      for (uint32_t i = 0; i < op.outputCount(); ++i) {
        const Tagged result =
            stored.results() ? named(all, nameAt(itemOf(stored.results(), i, "result"), side)) : all[i].tagged;
        results.push_back(result.value);
        op.resultLayouts.push_back(result.layout);
      }
      return results;
    };
  };
  return op.many(
      branch(op.b, op.input(0), valuesOf(arguments), body(stored.then_graph(), 0), body(stored.else_graph(), 1)));
}

/// The tensor that `tensor` is only a copy of.
int32_t originalOf(const wire::Subgraph& graph, int32_t tensor) {
  for (auto i = static_cast<uint32_t>(countOf(graph.ops())); i-- > 0;) {
    const wire::Op& op = *graph.ops()->Get(i);
    const std::span<const int32_t> outputs = viewOf(op.outputs());
    const auto position = static_cast<size_t>(std::ranges::find(outputs, tensor) - outputs.begin());
    if (op.type() == Type::Identity && position < std::min(outputs.size(), countOf(op.inputs())))
      tensor = viewOf(op.inputs())[position];
  }
  return tensor;
}

/// ONNX's Loop. What its body reads from outside is carried like the rest, but comes back unchanged.
ValueId countedLoop(Op& op, const wire::Subgraph& body) {
  const std::span<const int32_t> parameters = viewOf(body.inputs());
  const std::span<const int32_t> results = viewOf(body.outputs());
  require(op.inputCount() >= 2 && parameters.size() == op.inputCount() && results.size() + 1 >= parameters.size(),
          "its body has ", parameters.size(), " inputs and ", results.size(), " results");
  if (const std::optional<Values> layer = recurrentLoop(op, body)) {
    op.resultLayouts = {op.layoutOf(2), op.layoutOf(3)};
    op.resultLayout = op.layoutOf(4);
    return op.many(*layer);
  }
  const size_t count = parameters.size() - 2;
  const auto changes = [&](size_t i) { return originalOf(body, results[1 + i]) != parameters[2 + i]; };
  LoopInputs inputs{op.input(0), op.input(1)};
  for (size_t i = 0; i < count; ++i) (changes(i) ? inputs.carried : inputs.captured).push_back(op.input(2 + i));

  const Values last = loop(op.b, inputs, [&](Builder& b, const Iteration& now) {
    std::vector<Tagged> arguments{{asInt32(b, now.number), Layout::NCHW}, {b.scalar(1, DType::Int32), Layout::NCHW}};
    for (size_t i = 0, carried = 0; i < count; ++i)
      arguments.push_back({changes(i) ? now.carried[carried++] : now.captured[i - carried], op.layoutOf(2 + i)});
    const std::vector<Tagged> given = op.scope.call(body, b, arguments);
    IterationResults next{given[0].value};
    op.resultLayouts.clear();
    for (size_t i = 0; i + 1 < given.size(); ++i) {
      if (i >= count || changes(i)) (i < count ? next.carried : next.scanned).push_back(given[1 + i].value);
      op.resultLayouts.push_back(given[1 + i].layout);
    }
    return next;
  });
  Values all;
  for (size_t i = 0, next = 0; i + 1 < results.size(); ++i)
    all.push_back(i >= count || changes(i) ? last[next++] : op.input(2 + i));
  return op.many(all);
}

/// TensorFlow's: a subgraph gives the condition, and each update names a result and the input that it becomes.
ValueId conditionedLoop(Op& op, const wire::While& stored) {
  const wire::Subgraph& test = op.scope.subgraph(stored.condition());
  const wire::Subgraph& body = op.scope.subgraph(stored.body());
  const Bindings arguments = argumentsOf(op, stored.arguments());
  Bindings carried;
  std::vector<std::string_view> sources;
  for (uint32_t i = 0; i < countOf(stored.updates()); ++i) {
    const Binding* target = find(arguments, nameAt(*stored.updates()->Get(i), 1));
    if (target == nullptr) continue;
    carried.push_back(*target);
    sources.push_back(nameAt(*stored.updates()->Get(i), 0));
  }
  // The carried ones come first, so that they hide their first values.
  const auto state = [&](const Values& now, const Values& fixed) {
    Bindings all = withValues(carried, now);
    for (const Binding& binding : withValues(arguments, fixed)) all.push_back(binding);
    return all;
  };
  const auto goesOn = [&](Builder& b, const Bindings& known) {
    const Bindings results = callByName(op, test, b, known);
    require(!results.empty(), "its condition has no result");
    return results[0];
  };
  const Binding first = goesOn(op.b, arguments);
  const LoopInputs inputs{kNone, first.tagged.value, valuesOf(carried), valuesOf(arguments)};
  const Values last = loop(op.b, inputs, [&](Builder& b, const Iteration& now) {
    Bindings results = callByName(op, body, b, state(now.carried, now.captured));
    results.push_back({first.name, {b.scalar(1, DType::Int32), first.tagged.layout}});
    IterationResults next;
    for (const std::string_view source : sources) next.carried.push_back(named(results, source).value);
    next.condition = goesOn(b, state(next.carried, now.captured)).tagged.value;
    return next;
  });

  Bindings after = state(last, inputs.captured);
  for (size_t i = 0; i < sources.size(); ++i) after.push_back({sources[i], after[i].tagged});
  std::vector<Tagged> results;
  for (uint32_t i = 0; i < countOf(stored.results()); ++i) {
    const Binding* result = find(after, viewOf(stored.results()->Get(i)));
    if (result == nullptr) unsupported("a result that it does not carry");
    results.push_back(result->tagged);
  }
  return op.manyTagged(results);
}

ValueId repeat(Op& op) {
  if (op.wire.parameters_as_RegionLoop()) return regionLoop(op);
  const wire::While& stored = orDefaults(op.wire.parameters_as_While());
  return viewOf(stored.condition()).empty() ? countedLoop(op, op.scope.subgraph(stored.body()))
                                            : conditionedLoop(op, stored);
}

constexpr Translation<Type, Op> kOperators[] = {{Type::If, conditional}, {Type::While, repeat}};

}  // namespace

Table controlOperators() { return kOperators; }

}  // namespace ocellus::mnn
