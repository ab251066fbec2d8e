#pragma once

#include "base/error.h"
#include "ops/twins.h"

namespace ocellus {

using Values = std::vector<ValueId>;

/// Building needs what only a plan or a run will tell. An importer then puts the operator off.
class NotYetKnown : public Error {
 public:
  /// `needed` is the value whose data are needed, or kNone if it is a size or a rank.
  explicit NotYetKnown(const char* what, ValueId needed = kNone)
      : Error(ErrorCode::Unsupported, text(what, " computed at run time")), needed(needed) {}

  ValueId needed;
};

/// Appends nodes to a graph. Each is checked against its signature and shape rule as it is added,
/// and becomes a constant at once if it is pure and its inputs are constants.
class Builder {
 public:
  explicit Builder(Graph& graph) : graph_(graph) {}

  Graph& graph() const { return graph_; }
  /// The origins of the nodes added from now on.
  void setOrigins(Origins origins) { origins_ = std::move(origins); }
  const Origins& origins() const { return origins_; }

  ValueId input(const Tensor& type);
  ValueId constant(Tensor tensor);
  ValueId scalar(double value, DType dtype = DType::Float32);
  /// A constant vector of Int64.
  ValueId list(const Dims& values);
  ValueId variable(const Tensor& initial);
  /// The same variable in this graph, which need not be the one that it was made in.
  ValueId variable(const std::shared_ptr<Variable>& state);

  /// For an operator with one output.
  ValueId emit(const Operator& op, Values inputs, Attributes attributes = {});
  /// The same for lists in braces, so that the code to make and free vectors is not at every caller.
  ValueId emit(const Operator& op, std::initializer_list<ValueId> inputs);
  ValueId emit(const Operator& op, std::initializer_list<ValueId> inputs, std::initializer_list<Attribute> attributes);
  Values emitAll(const Operator& op, Values inputs, Attributes attributes, bool mayFold = true);

  /// These throw INVALID_MODEL for an absent value, and NotYetKnown for an opaque one.
  const Tensor& tensor(ValueId id) const;
  const Shape& shape(ValueId id) const { return tensor(id).shape(); }
  size_t rank(ValueId id) const { return tensor(id).rank(); }
  DType dtype(ValueId id) const { return tensor(id).dtype(); }
  /// Throws NotYetKnown, naming `what`, unless the value is a constant.
  const Tensor& known(ValueId id, const char* what) const;

 private:
  Graph& graph_;
  Origins origins_;
  /// The nodes that were folded into large constants, so that a weight with many readers is laid out once.
  std::vector<Node> folded_;
  Twins twins_{graph_, folded_};
};

/// Runs an operator's reference code. All tensors of the call have data.
void evaluate(const Call& call);

}  // namespace ocellus
