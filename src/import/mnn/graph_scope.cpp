#include "import/mnn/graph_scope.h"

#include <algorithm>
#include <utility>

#include "import/mnn/activation_ranges.h"
#include "import/mnn/operator.h"
#include "ops/view.h"

namespace ocellus::mnn {
namespace {

std::string typeName(const wire::Op& op) {
  if (op.type() == wire::OpType::Extra) return text("Extra:", viewOf(orDefaults(op.parameters_as_Foreign()).type()));
  const std::string_view name = wire::EnumNameOpType(op.type());
  return name.empty() ? text("operator ", static_cast<int>(op.type())) : std::string(name);
}

std::shared_ptr<std::vector<TensorFacts>> blankFacts(const GraphView& graph) {
  return std::make_shared<std::vector<TensorFacts>>(countOf(graph.names));
}

}  // namespace

int32_t positionOf(const Strings* names, std::string_view name) {
  for (uint32_t i = 0; i < countOf(names); ++i) {
    if (viewOf(names->Get(i)) == name) return static_cast<int32_t>(i);
  }
  return -1;
}

GraphScope::GraphScope(ModelAssembler& assembler, const wire::Net& net)
    : Scope(assembler),
      context_{net, assembler.options, blankFacts(GraphView::of(net))},
      isMain_(true),
      rounded_(context_.facts->size(), kNone) {
  setTensorCount(rounded_.size());
}

GraphScope::GraphScope(const Scope* outer, Builder& b, Context context)
    : Scope(outer, b), context_(std::move(context)), rounded_(context_.facts->size(), kNone) {
  setTensorCount(rounded_.size());
}

void GraphScope::readNotes(const GraphView& graph) {
  for (uint32_t i = 0; i < countOf(graph.notes); ++i) {
    const wire::TensorNote* note = graph.notes->Get(i);
    if (static_cast<size_t>(note->tensor()) >= rounded_.size()) continue;
    TensorFacts& facts = factsOf(note->tensor());
    if (orDefaults(note->range()).scale() != 0) facts.range = note->range();
    // Other models may have shapes there too, which are stale.
    if (context_.net.usage() == wire::Usage::INFERENCE_STATIC && note->blob()) facts.note = note;
  }
  spreadRanges(graph, *context_.facts);
}

void GraphScope::translateOps(const GraphView& graph) {
  if (graph.ops == nullptr) return;
  readNotes(graph);
  for (const wire::Op* op : *graph.ops) {
    // The inputs of a subgraph are its arguments.
    if (isMain_ || op->type() != wire::OpType::Input) translateOp(graph, *op);
  }
}

const wire::Subgraph& GraphScope::subgraph(const flatbuffers::String* name) const {
  const Tables<wire::Subgraph>* all = context_.net.subgraphs();
  for (uint32_t i = 0; i < countOf(all); ++i) {
    if (viewOf(all->Get(i)->name()) == viewOf(name)) return *all->Get(i);
  }
  fail(ErrorCode::InvalidModel, "there is no subgraph '", viewOf(name), "'");
}

std::vector<Tagged> GraphScope::call(const wire::Subgraph& graph, Builder& b, std::span<const Tagged> arguments) const {
  GraphScope inner(this, b, {context_.net, context_.options, blankFacts(GraphView::of(graph))});
  const std::span<const int32_t> inputs = viewOf(graph.inputs());
  require(inputs.size() == arguments.size(), "a subgraph with ", inputs.size(), " inputs is given ", arguments.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (arguments[i].value == kNone) continue;
    inner.define(inputs[i], arguments[i].value);
    inner.factsOf(inputs[i]).layout = arguments[i].layout;
  }
  inner.translateOps(GraphView::of(graph));
  std::vector<Tagged> results;
  for (const int32_t index : viewOf(graph.outputs())) {
    const ValueId value = inner.read(index);
    require(value != kNone, "a result of a subgraph is missing");
    results.push_back({value, inner.factsOf(index).layout});
  }
  return results;
}

void GraphScope::translateOp(const GraphView& graph, const wire::Op& stored) {
  const std::span<const int32_t> inputs = viewOf(stored.inputs());
  const std::span<const int32_t> outputs = viewOf(stored.outputs());
  const std::string_view name = outputs.empty() || stored.name() ? viewOf(stored.name()) : graph.nameOf(outputs[0]);
  const auto later = [&] {
    return translatorOf([context = context_, &stored](Builder& b, const Values& values) {
      GraphScope scope(nullptr, b, context);
      scope.defineAll(viewOf(stored.inputs()), values);
      return scope.roundedResultsOf(stored);
    });
  };
  const bool mayRewrite = context_.net.usage() == wire::Usage::INFERENCE_STATIC && stored.parameters_as_RegionLoop();
  std::vector<int32_t> fresh(outputs.begin(), outputs.end());
  for (int32_t& index : fresh) {
    if (mayRewrite && static_cast<size_t>(index) < rounded_.size() && factsOf(index).isPartlyWritten) index = -1;
  }
  translate({typeName(stored), std::string(name)}, fresh, [&] {
    for (const int32_t index : outputs) graph.nameOf(index);
    if (stored.type() == wire::OpType::Input) return Values{translateInput(graph, stored)};
    Values results = nowOrLater(inputs, outputs.size(), [&] { return roundedResultsOf(stored); }, later);
    for (size_t i = 0; mayRewrite && i < std::min(outputs.size(), results.size()); ++i) {
      if (std::exchange(factsOf(outputs[i]).isPartlyWritten, true)) define(outputs[i], results[i]);
    }
    return results;
  });
}

ValueId GraphScope::translateInput(const GraphView& graph, const wire::Op& stored) {
  require(countOf(stored.outputs()) == 1, "an input must be one tensor");
  const int32_t index = stored.outputs()->Get(0);
  const wire::Input& input = orDefaults(stored.parameters_as_Input());
  Shape shape = dimsOf(input.shape());
  // Converters write a size that is left open as 0 or as -1.
  std::ranges::replace(shape, 0, kUnknown);
  // MNN starts an open batch at 1, which lets every size be shown.
  if (context_.options.onlyToInspect && !shape.empty() && shape[0] < 0) shape[0] = 1;
  TensorFacts& facts = factsOf(index);
  facts.layout = input.layout();
  if (facts.note) shape = dimsOf(facts.note->blob()->shape());
  return assembler()->addInput({std::string(graph.nameOf(index)), dtypeOf(input.type()), shape}, !facts.note);
}

/// An operator that MNN runs in integers reads and writes its tensors rounded to their ranges.
Values GraphScope::roundedResultsOf(const wire::Op& stored) {
  if (!runsInIntegers(stored, *context_.facts)) return resultsOf(stored);
  const std::span<const int32_t> inputs = viewOf(stored.inputs());
  const Values exact = readAll(inputs);
  Values rounded;
  for (const int32_t index : inputs) {
    if (rounded_[index] == kNone) rounded_[index] = roundToRange(builder(), read(index), *factsOf(index).range);
    rounded.push_back(rounded_[index]);
  }
  defineAll(inputs, rounded);
  Values results = resultsOf(stored);
  defineAll(inputs, exact);
  const int32_t output = stored.outputs()->Get(0);
  rounded_[output] = results[0] = roundToRange(builder(), results[0], *factsOf(output).range);
  return results;
}

Values GraphScope::resultsOf(const wire::Op& stored) {
  const std::span<const int32_t> outputs = viewOf(stored.outputs());
  Op op{{*this, viewOf(stored.inputs()), outputs.size()}, stored, *this};
  if (op.tensorIndex(0) != -1) op.resultLayout = op.layoutOf(0);
  Values results = translateWith(allTables(), stored.type(), op);
  for (size_t i = 0; i < std::min(outputs.size(), results.size()); ++i) {
    TensorFacts& facts = factsOf(outputs[i]);
    facts.layout = i < op.resultLayouts.size() ? op.resultLayouts[i] : op.resultLayout;
    if (facts.note == nullptr) continue;
    facts.layout = facts.note->blob()->layout();
    results[i] = ops::reshapeTo(builder(), results[i], dimsOf(facts.note->blob()->shape()));
  }
  return results;
}

}  // namespace ocellus::mnn
