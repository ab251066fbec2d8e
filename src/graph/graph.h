// One single-assignment graph for all formats, with its nodes in execution order.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "graph/operator.h"

namespace ocellus {

using ValueId = uint32_t;
/// An optional input that is absent, or the producer of a value that no node computes.
inline constexpr uint32_t kNone = UINT32_MAX;

/// A constant in the form that one backend wants. It takes the place of the constant's data.
class PreparedWeight {
 public:
  virtual ~PreparedWeight() = default;
};

/// State that outlives a run. All plans of a session share it.
struct Variable {
  Tensor initial;
  Tensor current;

  static std::shared_ptr<Variable> startingAt(const Tensor& initial);
};

struct Value {
  /// It has data only for a constant.
  Tensor tensor;
  std::shared_ptr<PreparedWeight> prepared = nullptr;
  std::shared_ptr<Variable> variable = nullptr;
  /// An index into Graph::nodes.
  uint32_t producer = kNone;
  /// Memory outside the arena, through which one plan hands the value to those that follow it.
  std::shared_ptr<const Tensor> storage = nullptr;
};

/// The operators of the model file that a node stands for, as sorted indices into Graph::sources.
using Origins = std::vector<uint32_t>;
void mergeOrigins(Origins& into, const Origins& more);

struct Node {
  /// Null once a pass has dropped the node, until `removeDeadCode`.
  const Operator* op;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  Attributes attributes;
  Origins origins;

  ValueId output() const { return outputs[0]; }
  Effects effects() const { return effectsOf(*op, attributes); }
  /// Null when the operator has no such attribute.
  Attribute* findAttribute(std::string_view name);
};

struct SourceNode {
  std::string type;
  std::string name;
};

struct Graph {
  /// A deque, so that references stay good while values are added.
  std::deque<Value> values;
  std::vector<Node> nodes;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::shared_ptr<const std::vector<SourceNode>> sources;
  /// It has been through the passes that change weights.
  bool isSimplified = false;

  ValueId add(Value value);
  const Tensor& tensor(ValueId id) const { return values[id].tensor; }
  const Shape& shape(ValueId id) const { return tensor(id).shape(); }
  /// These two give null for a value that is not a constant, or not computed.
  const Tensor* constant(ValueId id) const;
  const Node* producer(ValueId id) const;
  Node* producer(ValueId id);

  /// The node as its operator's rules see it. It borrows from both the graph and the node.
  Call call(const Node& node) const;
  /// Per value, its uses as a node's input or a graph output.
  std::vector<uint32_t> countUses() const;
  /// Such as "Conv 'stem'", for messages.
  std::string describe(const Origins& origins) const;
};

/// Visits the graph and then, at any depth, the subgraphs of its nodes.
void forEachGraph(Graph& graph, FunctionRef<void(Graph&)> visit);

void appendText(std::string& out, const SourceNode& source);

}  // namespace ocellus
