#pragma once

#include "base/error.h"
#include "import/importer.h"
#include "import/onnx/graph_scope.h"

namespace ocellus::onnx {

/// Remembers which attributes were asked for, so that one that we do not know is never ignored.
class Op : public SourceOperator {
 public:
  Op(GraphScope& scope, std::span<const int32_t> inputs, const NodeProto& node, Captures captures)
      : SourceOperator(scope, inputs, node.outputs.size()),
        opset(scope.context().opset),
        scope(scope),
        captures(std::move(captures)),
        node_(node),
        asked_(node.attributes.size()) {}

  const int64_t opset;
  const GraphScope& scope;
  const Captures captures;

  const AttributeProto* find(const char* name);
  int64_t integer(const char* name, int64_t absent);
  int64_t requiredInteger(const char* name);
  bool flag(const char* name, bool absent = false) { return integer(name, absent ? 1 : 0) != 0; }
  double real(const char* name, double absent);
  std::string_view string(const char* name, std::string_view absent);
  Dims dims(const char* name, const Dims& absent = {});
  /// The position of the attribute's value among `values`; the first is the default.
  size_t choice(const char* name, std::initializer_list<std::string_view> values);
  /// The attribute "axes", which newer opsets moved to an input.
  Dims axes(size_t input);
  /// A tensor attribute, dense or sparse.
  std::optional<Tensor> tensor(const char* name);
  GraphProto graph(const char* name);
  /// Translates a subgraph into `target`. `captured` stands for the values of `captures` there.
  Values call(const GraphProto& graph, Builder& target, const Values& arguments, const Values& captured) const;
  /// Refuses any value but the default.
  void requireDefault(const char* name, int64_t value);

  /// An empty name leaves an output out.
  bool namesFurtherOutputs() const;

  void rejectUnreadAttributes() const;

 private:
  const NodeProto& node_;
  std::vector<bool> asked_;
};

using Table = std::span<const Translation<std::string_view, Op>>;

Table convolutionOperators();
Table poolOperators();
Table recurrentOperators();
Table resizeOperators();
Table signalOperators();
Table neuralOperators();
Table normOperators();
Table attentionOperators();
Table microsoftAttentionOperators();
Table mathOperators();
Table reductionOperators();
Table controlOperators();
Table sequenceOperators();
Table tensorOperators();
Table indexOperators();
Table randomOperators();
Table quantizedOperators();
Table lowBitOperators();

std::span<const Table> allTables();

Tensor floatList(std::span<const float> values);

}  // namespace ocellus::onnx
