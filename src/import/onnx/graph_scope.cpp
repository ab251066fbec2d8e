#include "import/onnx/graph_scope.h"

#include <algorithm>

#include "import/onnx/narrow_integers.h"
#include "import/onnx/operator.h"

namespace ocellus::onnx {
namespace {

std::string typeOf(const NodeProto& node) {
  return isStandardDomain(node.domain) ? std::string(node.type) : text(node.domain, ".", node.type);
}

void forEachSubgraph(const NodeProto& node, FunctionRef<void(const GraphProto&)> visit, size_t depth = 0) {
  for (const AttributeProto& attribute : node.attributes) {
    if (attribute.graph) forEachGraphProto(parseGraph(*attribute.graph), visit, depth + 1);
  }
}

const FunctionProto* functionFor(const Functions& functions, const NodeProto& node) {
  const auto found = std::ranges::find_if(functions.parsed, [&](const FunctionProto& function) {
    return function.name == node.type && function.domain == node.domain && function.overload == node.overload;
  });
  return found == functions.parsed.end() ? nullptr : &*found;
}

}  // namespace

void forEachGraphProto(const GraphProto& graph, FunctionRef<void(const GraphProto&)> visit, size_t depth) {
  Scope::checkDepth(depth);
  visit(graph);
  for (const NodeProto& node : graph.nodes) forEachSubgraph(node, visit, depth);
}

GraphScope::GraphScope(ModelAssembler& assembler, const Context& context, const GraphProto& graph)
    : Scope(assembler), context_(context), graph_(graph) {
  numberInitializers();
}

GraphScope::GraphScope(const Scope* outer, Builder& b, const Context& context, const GraphProto& graph)
    : Scope(outer, b), context_(context), graph_(graph) {
  numberInitializers();
}

void GraphScope::numberInitializers() {
  for (const Initializer& initializer : graph_.initializers) {
    require(!initializer.name.empty() && !has(initializer.name), "two initializers are named '", initializer.name, "'");
    add(initializer.name);
  }
}

int32_t GraphScope::add(std::string_view name) {
  if (name.empty()) return -1;
  const auto [entry, isNew] = numbers_.emplace(name, count_);
  if (isNew) setTensorCount(++count_);
  return entry->second;
}

void GraphScope::bind(std::string_view name, ValueId value) {
  if (value == kNone) {
    numbers_.emplace(name, -1);
  } else if (const int32_t number = add(name); number != -1) {
    define(number, value);
  }
}

int32_t GraphScope::numberOf(std::string_view name) const {
  if (name.empty()) return -1;
  const auto found = numbers_.find(name);
  require(found != numbers_.end(), "the tensor '", name, "' is read before anything writes it");
  return found->second;
}

ValueId GraphScope::loadConstant(size_t index) {
  if (index >= graph_.initializers.size()) return kNone;
  const Initializer& initializer = graph_.initializers[index];
  return builder().constant(
      (initializer.isSparse ? parseSparseTensor : parseInitializer)(initializer.tensor, *context_.weights));
}

void GraphScope::translateInput(const ValueInfoProto& input) {
  const int32_t number = add(input.name);
  translate({"the input", std::string(input.name)}, {&number, 1}, [&] {
    const DType dtype = dtypeOf(input.elementType.value_or(0));
    if (!input.shape) unsupported("no stated rank");
    return Values{assembler()->addInput({std::string(input.name), dtype, *input.shape}, false)};
  });
}

void GraphScope::translateNodes() {
  for (const NodeProto& node : graph_.nodes) translateNode(node);
}

Values GraphScope::call(const Values& arguments, const Captures& captures) {
  std::vector<std::string_view> parameters;
  for (const ValueInfoProto& input : graph_.inputs) {
    if (!has(input.name)) parameters.push_back(input.name);
  }
  require(parameters.size() == arguments.size(), "a subgraph with ", parameters.size(), " inputs is given ",
          arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) bind(parameters[i], arguments[i]);
  for (size_t i = 0; i < captures.names.size(); ++i) {
    const std::string_view name = captures.names[i];
    const auto writes = [&](const NodeProto& node) { return std::ranges::count(node.outputs, name) != 0; };
    if (!has(name) && std::ranges::none_of(graph_.nodes, writes)) bind(name, captures.values[i]);
  }
  translateNodes();
  Values results;
  for (const ValueInfoProto& output : graph_.outputs) results.push_back(readNamed(output.name));
  return results;
}

/// An attribute whose argument the call does not supply is left out.
NodeProto GraphScope::withArguments(NodeProto node) const {
  for (AttributeProto& attribute : node.attributes) {
    const auto found = std::ranges::find(context_.arguments, attribute.reference, &AttributeProto::name);
    if (attribute.reference.empty() || found == context_.arguments.end()) continue;
    const std::string_view name = attribute.name;
    attribute = *found;
    attribute.name = name;
  }
  std::erase_if(node.attributes, [](const AttributeProto& attribute) { return !attribute.reference.empty(); });
  return node;
}

/// The names of this scope that the node's subgraphs read.
std::vector<std::string_view> GraphScope::capturedBy(const NodeProto& node) const {
  std::vector<std::string_view> names;
  const auto note = [&](std::string_view name) {
    if (has(name) && std::ranges::count(names, name) == 0) names.push_back(name);
  };
  forEachSubgraph(node, [&](const GraphProto& graph) {
    for (const NodeProto& inner : graph.nodes) std::ranges::for_each(inner.inputs, note);
    for (const ValueInfoProto& output : graph.outputs) note(output.name);
  });
  return names;
}

void GraphScope::translateNode(const NodeProto& stored) {
  NodeProto node = withArguments(stored);
  const std::vector<std::string_view> captured = capturedBy(node);
  std::vector<int32_t> inputs;
  std::vector<int32_t> outputs;
  for (const auto& names : {node.inputs, captured}) {
    for (const std::string_view name : names) inputs.push_back(numberOf(name));
  }
  outputs.reserve(node.outputs.size());
  for (const std::string_view name : node.outputs) outputs.push_back(add(name));
  const std::string_view name = node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
  translate({typeOf(node), std::string(name)}, outputs, [&] {
    for (const int32_t index : inputs) {
      if (index < 0 || index >= std::ssize(graph_.initializers) || graph_.initializers[index].isSparse) continue;
      const Initializer& initializer = graph_.initializers[index];
      const int64_t type = elementTypeOf(initializer.tensor);
      if (!narrowTypeOf(type)) continue;
      if (std::ranges::count(node.inputs, initializer.name) != 0) admitNarrowInput(node, type);
      forEachSubgraph(node, [&](const GraphProto& graph) {
        for (const NodeProto& inner : graph.nodes) {
          if (std::ranges::count(inner.inputs, initializer.name) != 0) admitNarrowCapture(inner);
        }
      });
    }
    return nowOrLater(
        inputs, outputs.size(), [&] { return resultsOf(node, captured, inputs); },
        [&] { return translatorFor(node, captured, inputs); });
  });
}

Values GraphScope::resultsOf(const NodeProto& node, std::span<const std::string_view> captured,
                             std::span<const int32_t> inputs) {
  if (const FunctionProto* function = functionFor(*context_.functions, node)) {
    return callFunction(*function, node, inputs.first(node.inputs.size()));
  }
  require(context_.opset != 0 || !isStandardDomain(node.domain),
          "the .onnx file is cut off or damaged: it has no standard opset");
  Captures captures{captured};
  for (const int32_t index : inputs.subspan(node.inputs.size())) captures.values.push_back(read(index));
  Op op(*this, inputs.first(node.inputs.size()), node, std::move(captures));
  Values results = translateWith(allTables(), std::string_view(typeOf(node)), op);
  op.rejectUnreadAttributes();
  return results;
}

Values GraphScope::callFunction(const FunctionProto& function, const NodeProto& node, std::span<const int32_t> inputs) {
  Context inner = context_;
  if (function.opset != 0) inner.opset = function.opset;
  inner.arguments = node.attributes;
  inner.arguments.insert(inner.arguments.end(), function.defaults.begin(), function.defaults.end());
  Values arguments(std::max(inputs.size(), function.graph.inputs.size()), kNone);
  for (size_t i = 0; i < inputs.size(); ++i) arguments[i] = read(inputs[i]);
  return GraphScope(this, builder(), inner, function.graph).call(arguments, {});
}

/// It copies the bytes of this one node, so that the file can be let go.
std::shared_ptr<const Translator> GraphScope::translatorFor(const NodeProto& node,
                                                            std::span<const std::string_view> captured,
                                                            std::span<const int32_t> inputs) const {
  const auto texts = std::make_shared<std::deque<std::string>>();
  const auto keep = [&](std::string_view view) -> std::string_view { return texts->emplace_back(view); };
  const auto keepAll = [&](const std::vector<AttributeProto>& attributes) {
    std::vector<AttributeProto> kept;
    for (const AttributeProto& attribute : attributes) {
      kept.push_back(parseAttribute(keep(attribute.encoded)));
      kept.back().name = keep(attribute.name);
    }
    return kept;
  };
  NodeProto kept{.type = keep(node.type),
                 .domain = keep(node.domain),
                 .attributes = keepAll(node.attributes),
                 .overload = keep(node.overload)};
  std::ranges::transform(node.inputs, std::back_inserter(kept.inputs), keep);
  std::ranges::transform(node.outputs, std::back_inserter(kept.outputs), keep);
  std::vector<std::string_view> names;
  std::ranges::transform(captured, std::back_inserter(names), keep);
  const bool mayLoadWeights = std::ranges::any_of(
      node.attributes, [](const AttributeProto& attribute) { return attribute.graph || attribute.tensor; });
  const Context context{context_.opset, context_.functions,
                        mayLoadWeights ? context_.weights : std::make_shared<const WeightFiles>(),
                        keepAll(context_.arguments)};
  std::vector<int32_t> numbers;
  for (const int32_t index : inputs) numbers.push_back(index == -1 ? -1 : static_cast<int32_t>(numbers.size()));

  return translatorOf([texts, kept, names, context, numbers](Builder& b, const Values& values) {
    const GraphProto none;
    GraphScope scope(nullptr, b, context, none);
    scope.setTensorCount(numbers.size());
    scope.defineAll(numbers, values);
    return scope.resultsOf(kept, names, numbers);
  });
}

}  // namespace ocellus::onnx
