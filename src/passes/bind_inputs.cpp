#include <algorithm>

#include "ops/control.h"
#include "ops/postponed.h"
#include "ops/sequence.h"
#include "ops/shape_composites.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace ocellus {
namespace {

constexpr int64_t kMaxUnrolledIterations = 10'000;

bool hasPending(const Graph& graph, const Values& values) {
  return std::ranges::any_of(values,
                             [&](ValueId id) { return graph.tensor(id).isOpaque() && !ops::sequenceKind(graph, id); });
}

/// Sequences do not exist at run time, so a loop that has any is written out once it can be.
bool isUnrollable(const Graph& graph, const Operator* op, const Values& inputs) {
  const auto isSequence = [&](ValueId input) { return ops::sequenceKind(graph, input).has_value(); };
  return op == &ops::kLoop && std::ranges::any_of(inputs, isSequence) && graph.constant(inputs[0]) &&
         graph.constant(inputs[1]) && !hasPending(graph, inputs);
}

class Binder {
 public:
  explicit Binder(Rewriter& rewriter) : rewriter_(rewriter), b_(rewriter.builder()) {}

  void operator()(const Node& node) const {
    if (!node.op->isControl) return rewriter_.copy(node);
    Values inputs;
    for (const ValueId input : node.inputs) inputs.push_back(rewriter_.mapped(input));
    const std::optional<Values> results = resolve(node, inputs);
    if (!results) return rewriter_.copy(node);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (i < results->size()) {
        rewriter_.map(node.outputs[i], (*results)[i]);
      } else if (rewriter_.source().countUses()[node.outputs[i]] != 0) {
        unsupported("its output number ", i, " is not supported");
      }
    }
  }

 private:
  std::optional<Values> resolve(const Node& node, const Values& inputs) const {
    const Call call = rewriter_.source().call(node);
    if (node.op == &ops::kPostponed) return translate(call, inputs);
    if (isUnrollable(b_.graph(), node.op, inputs)) return unroll(call, inputs);
    const Tensor* condition = node.op == &ops::kBranch ? b_.graph().constant(inputs[0]) : nullptr;
    if (condition == nullptr) return std::nullopt;
    return insert(call.subgraph(ops::holds(*condition) ? "then" : "otherwise"), {inputs.begin() + 1, inputs.end()});
  }

  Values insert(const Graph& subgraph, const Values& arguments) const {
    Rewriter nested(subgraph, rewriter_, arguments);
    return nested.runNested(Binder(nested));
  }

  Values translate(const Call& call, Values inputs) const {
    const auto& translator = std::get<std::shared_ptr<const Translator>>(call.attribute("translator"));
    inputs.resize(static_cast<size_t>(call.integer("given")));
    if (hasPending(b_.graph(), inputs)) {
      return ops::postpone(b_, translator, inputs, call.outputs.size(), nullptr);
    }
    try {
      return translator->translate(b_, inputs);
    } catch (const NotYetKnown& obstacle) {
      return ops::postpone(b_, translator, inputs, call.outputs.size(), &obstacle);
    }
  }

  Values unroll(const Call& call, const Values& inputs) const {
    const Graph& graph = b_.graph();
    const auto carried = static_cast<size_t>(call.integer("carried"));
    const Origins origins = b_.origins();
    require(graph.tensor(inputs[0]).count() == 1, "the number of iterations is ", graph.tensor(inputs[0]));
    const int64_t limit = graph.tensor(inputs[0]).integer(0);
    // The place of the condition is that of the body's first argument, the number.
    Values arguments(inputs.begin() + 1, inputs.end());
    std::vector<Values> scanned(call.outputs.size() - carried);
    for (int64_t number = 0; number < limit; ++number) {
      if (!graph.constant(arguments[0])) unsupported("a loop over sequences that ends by its data is not supported");
      if (!ops::holds(graph.tensor(arguments[0]))) break;
      if (number == kMaxUnrolledIterations) {
        fail(ErrorCode::LimitExceeded, "a loop over sequences may have at most ", number, " iterations");
      }
      arguments[0] = b_.scalar(static_cast<double>(number), DType::Int64);
      const Values results = insert(call.subgraph("body"), arguments);
      std::copy_n(results.begin(), 1 + carried, arguments.begin());
      for (size_t i = 0; i < scanned.size(); ++i) scanned[i].push_back(results[1 + carried + i]);
    }
    b_.setOrigins(origins);
    Values results(arguments.begin() + 1, arguments.begin() + 1 + static_cast<ptrdiff_t>(carried));
    for (const Values& slices : scanned) {
      results.push_back(slices.empty() ? b_.constant(ops::emptyScan(call.outputs[results.size()]))
                                       : ops::stack(b_, slices, 0));
    }
    return results;
  }

  Rewriter& rewriter_;
  Builder& b_;
};

}  // namespace

Graph bindInputs(const Graph& graph, std::span<const Tensor> inputs, bool simplify) {
  Rewriter rewriter(graph, inputs, simplify);
  Graph bound = rewriter.run(Binder(rewriter));
  // A postponed operator may have turned into such a loop.
  const auto isLeft = [&](const Node& node) { return isUnrollable(bound, node.op, node.inputs); };
  if (std::ranges::any_of(bound.nodes, isLeft)) return bindInputs(bound, {}, simplify);
  return bound;
}

}  // namespace ocellus
