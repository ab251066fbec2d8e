#pragma once

#include "import/flatbuffer_views.h"
#include "import/scope.h"
#include "mnn_generated.h"

namespace ocellus::mnn {

using wire::Layout;

template <class Table>
using Tables = flatbuffers::Vector<flatbuffers::Offset<Table>>;
using Strings = Tables<flatbuffers::String>;

/// The position of a name in a list, or -1.
int32_t positionOf(const Strings* names, std::string_view name);

/// The parts of the main graph or of a subgraph.
struct GraphView {
  const Tables<wire::Op>* ops;
  const Strings* names;
  const Tables<wire::TensorNote>* notes;

  static GraphView of(const wire::Net& net) { return {net.oplists(), net.tensor_name(), net.extra_tensor_describe()}; }
  static GraphView of(const wire::Subgraph& graph) { return {graph.ops(), graph.tensor_names(), graph.notes()}; }

  std::string_view nameOf(int64_t tensor) const { return viewOf(&itemOf(names, tensor, "tensor")); }
};

/// What is known of a tensor beside its value.
struct TensorFacts {
  Layout layout = Layout::NCHW;
  /// The integers that stand for it where MNN computes in integers.
  const wire::ActivationRange* range = nullptr;
  /// Only in a static model, whose shapes and regions are binding.
  const wire::TensorNote* note = nullptr;
  /// There, a loop over regions has written it, and others may go on from that.
  bool isPartlyWritten = false;
};

/// All that the meaning of an operator depends on, beside its inputs. Postponed operators keep a copy.
struct Context {
  const wire::Net& net;
  ImportOptions options;
  /// For each tensor of the operator's graph.
  std::shared_ptr<std::vector<TensorFacts>> facts = nullptr;
};

struct Tagged {
  ValueId value;
  Layout layout;
};

/// The main graph, a subgraph, or the surroundings of one postponed operator.
class GraphScope final : public Scope {
 public:
  GraphScope(ModelAssembler& assembler, const wire::Net& net);

  const Context& context() const { return context_; }
  /// For a tensor that exists.
  TensorFacts& factsOf(int32_t tensor) const { return (*context_.facts)[tensor]; }
  /// Null for a subgraph and for a postponed operator.
  ModelAssembler* mainAssembler() const { return isMain_ ? assembler() : nullptr; }

  void translateOps(const GraphView& graph);
  const wire::Subgraph& subgraph(const flatbuffers::String* name) const;
  /// Translates a subgraph into `b`. An argument that it does not read may be absent.
  std::vector<Tagged> call(const wire::Subgraph& graph, Builder& b, std::span<const Tagged> arguments) const;

  /// The keys and values of an attention layer, for later layers that share them.
  struct SharedHeads {
    int32_t layer;
    ValueId keys;
    ValueId values;
  };
  std::vector<SharedHeads> sharedHeads;

 private:
  GraphScope(const Scope* outer, Builder& b, Context context);

  void readNotes(const GraphView& graph);
  void translateOp(const GraphView& graph, const wire::Op& stored);
  ValueId translateInput(const GraphView& graph, const wire::Op& stored);
  Values resultsOf(const wire::Op& stored);
  Values roundedResultsOf(const wire::Op& stored);

  Context context_;
  bool isMain_ = false;
  /// For each tensor, its value after rounding to its range, once that has been needed.
  Values rounded_;
};

}  // namespace ocellus::mnn
