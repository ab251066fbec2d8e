#pragma once

#include <unordered_map>

#include "import/onnx/proto.h"
#include "import/scope.h"

namespace ocellus::onnx {

/// The model's own functions, in bytes of their own so that postponed operators can keep them.
struct Functions {
  std::deque<std::string> encoded;
  std::vector<FunctionProto> parsed;
};

/// All that the meaning of a node depends on, beside its inputs.
struct Context {
  int64_t opset = 0;
  std::shared_ptr<const Functions> functions;
  std::shared_ptr<const WeightFiles> weights;
  /// Inside a function, the attributes of the call.
  std::vector<AttributeProto> arguments;
};

/// The values that the subgraphs of a node read from the graphs around them.
struct Captures {
  std::span<const std::string_view> names;
  Values values;
};

/// One graph, subgraph or function body.
class GraphScope final : public Scope {
 public:
  GraphScope(ModelAssembler& assembler, const Context& context, const GraphProto& graph);
  GraphScope(const Scope* outer, Builder& b, const Context& context, const GraphProto& graph);

  const Context& context() const { return context_; }
  bool has(std::string_view name) const { return numbers_.contains(name); }
  ValueId readNamed(std::string_view name) { return read(numberOf(name)); }

  void translateInput(const ValueInfoProto& input);
  void translateNodes();
  /// Translates the whole graph, with these values for its inputs, and gives those of its outputs.
  Values call(const Values& arguments, const Captures& captures);

 private:
  void numberInitializers();
  int32_t add(std::string_view name);
  void bind(std::string_view name, ValueId value);
  int32_t numberOf(std::string_view name) const;
  ValueId loadConstant(size_t index) override;

  NodeProto withArguments(NodeProto node) const;
  std::vector<std::string_view> capturedBy(const NodeProto& node) const;
  void translateNode(const NodeProto& stored);
  Values resultsOf(const NodeProto& node, std::span<const std::string_view> captured, std::span<const int32_t> inputs);
  Values callFunction(const FunctionProto& function, const NodeProto& node, std::span<const int32_t> inputs);
  std::shared_ptr<const Translator> translatorFor(const NodeProto& node, std::span<const std::string_view> captured,
                                                  std::span<const int32_t> inputs) const;

  const Context& context_;
  const GraphProto& graph_;
  /// Initializers come first, so that a number tells whether it is one. An absent argument has -1.
  std::unordered_map<std::string_view, int32_t> numbers_;
  int32_t count_ = 0;
};

/// Visits the graph and, at any depth, the subgraphs of its nodes.
void forEachGraphProto(const GraphProto& graph, FunctionRef<void(const GraphProto&)> visit, size_t depth = 0);

}  // namespace ocellus::onnx
