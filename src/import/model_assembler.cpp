#include "import/model_assembler.h"

#include <algorithm>

#include "ops/control.h"

namespace ocellus {
namespace {

/// Those of a function or subgraph count once for each place that calls it.
constexpr size_t kMaxOperators = 200'000;
constexpr size_t kMaxPorts = 10'000;

/// Users address tensors by name, and files do not promise that names differ.
std::string uniqueName(const std::string& name, const std::vector<TensorInfo>& earlier) {
  if (earlier.size() == kMaxPorts) {
    fail(ErrorCode::LimitExceeded, "a model may have at most ", kMaxPorts, " inputs, and as many outputs");
  }
  std::string unique = name;
  while (std::ranges::find(earlier, unique, &TensorInfo::name) != earlier.end()) unique += text(":", earlier.size());
  return unique;
}

}  // namespace

ModelAssembler::ModelAssembler(std::string_view format, const ImportOptions& options) : options(options) {
  model_.format = format;
  model_.graph.sources = sources_;
}

ValueId ModelAssembler::addInput(TensorInfo info, bool resizable) {
  for (int64_t& size : info.shape) size = std::max(size, kUnknown);
  info.name = uniqueName(info.name, model_.inputs);
  const TensorInfo& added = model_.inputs.emplace_back(std::move(info));
  return builder_.input(Tensor(added.dtype, resizable ? Shape::filled(added.shape.size(), kUnknown) : added.shape));
}

void ModelAssembler::addOutput(TensorInfo info, FunctionRef<ValueId(TensorInfo&)> read) {
  try {
    const ValueId value = read(info);
    require(value != kNone, "it is no tensor");
    if (!model_.graph.tensor(value).isOpaque()) info.dtype = builder_.dtype(value);
    info.name = uniqueName(info.name, model_.outputs);
    model_.graph.outputs.push_back(value);
    model_.outputs.push_back(std::move(info));
  } catch (const ops::Blocked&) {
    block();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Unsupported) fail(error.code(), "the output '", info.name, "': ", error.what());
    noteUnsupported(error.what(), info.name);
    block();
  }
}

void ModelAssembler::addState(const Tensor& initial, FunctionRef<ValueId(ValueId)> update) {
  const ValueId last = model_.graph.add({Tensor(initial.dtype(), Shape::filled(initial.rank(), kUnknown))});
  stateOutputs_.push_back(update(last));
  stateInputs_.push_back(last);
  model_.states.push_back(initial);
}

void ModelAssembler::addMetadata(std::string_view key, std::string_view value) {
  model_.metadata.emplace_back(key, value);
}

uint32_t ModelAssembler::addSource(SourceNode source) {
  if (sources_->size() == kMaxOperators) {
    fail(ErrorCode::LimitExceeded, "a model may have at most ", kMaxOperators, " operators");
  }
  sources_->push_back(std::move(source));
  return static_cast<uint32_t>(sources_->size() - 1);
}

void ModelAssembler::noteUnsupported(std::string what, const std::string& node) {
  const auto known = std::ranges::find(problems_, what, &Problem::what);
  if (known != problems_.end()) {
    ++known->count;
  } else {
    problems_.push_back({std::move(what), node, 1});
  }
}

void ModelAssembler::rejectOutputName(std::string_view name) {
  fail(ErrorCode::InvalidInput, "the option 'outputs' names '", name, "', but the model has no such tensor");
}

Model ModelAssembler::finish() {
  if (blocked_) {
    std::string list;
    for (const Problem& problem : problems_) {
      appendItem(list,
                 text(problem.what, " (at '", problem.firstNode, "'",
                      problem.count > 1 ? text(" and ", problem.count - 1, " more") : "", ")"),
                 "; ");
    }
    unsupported("this model needs what Ocellus does not support: ", list);
  }
  require(!model_.outputs.empty(), "the model has no outputs");
  Graph& graph = model_.graph;
  graph.inputs.insert(graph.inputs.end(), stateInputs_.begin(), stateInputs_.end());
  graph.outputs.insert(graph.outputs.end(), stateOutputs_.begin(), stateOutputs_.end());
  return std::move(model_);
}

}  // namespace ocellus
