#include "import/importer.h"

#include <algorithm>

#include "base/error.h"

namespace ocellus {
namespace {

/// An operator read the result of one that was refused.
struct Blocked {};

/// Users address tensors by name, and files do not promise that names differ.
std::string uniqueName(const std::string& name, const std::vector<TensorInfo>& earlier) {
  std::string unique = name;
  while (std::ranges::find(earlier, unique, &TensorInfo::name) != earlier.end()) unique += text(":", earlier.size());
  return unique;
}

}  // namespace

Importer::Importer(std::string_view format, const ImportOptions& options) : options_(options) {
  model_.format = format;
}

Importer::Slot& Importer::slot(int32_t index) {
  require(index >= 0 && static_cast<size_t>(index) < tensors_.size(), "there is no tensor number ", index);
  return tensors_[index];
}

ValueId Importer::read(int32_t index) {
  if (index == -1) return kNone;
  Slot& tensor = slot(index);
  if (tensor.state == Slot::State::Refused) throw Blocked();
  if (tensor.state == Slot::State::Omitted) unsupported("a further output of ", sources_[tensor.value].type);
  if (tensor.state == Slot::State::Undefined) {
    const ValueId constant = loadConstant(index);
    require(constant != kNone, "tensor number ", index, " is read before anything writes it");
    tensor = {Slot::State::Defined, constant};
  }
  return tensor.value;
}

void Importer::translate(SourceNode source, std::span<const int32_t> outputs, FunctionRef<Values()> body) {
  const auto origin = static_cast<uint32_t>(sources_.size());
  builder_.setOrigins({origin});
  sources_.push_back(std::move(source));
  std::optional<Values> results;
  try {
    results = body();
    for (const int32_t index : outputs)
      require(index == -1 || slot(index).state == Slot::State::Undefined,
              "it writes a tensor that already has a value");
  } catch (const Blocked&) {
    results.reset();
  } catch (const Error& error) {
    const SourceNode& node = sources_[origin];
    if (error.code() != ErrorCode::Unsupported) {
      // At import, even a bad index is the file's fault.
      fail(error.code() == ErrorCode::InvalidInput ? ErrorCode::InvalidModel : error.code(), node, ": ", error.what());
    }
    note(*error.what() == '\0' ? node.type : text(node.type, " with ", error.what()), node.name);
  }
  // An operator with no results is there for its effect.
  blocked_ = blocked_ || (!results && outputs.empty());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] == -1) continue;
    slot(outputs[i]) = !results              ? Slot{Slot::State::Refused}
                       : i < results->size() ? Slot{Slot::State::Defined, (*results)[i]}
                                             : Slot{Slot::State::Omitted, origin};
  }
}

void Importer::note(std::string what, const std::string& node) {
  const auto known = std::ranges::find(problems_, what, &Problem::what);
  if (known != problems_.end()) {
    ++known->count;
  } else {
    problems_.push_back({std::move(what), node, 1});
  }
}

ValueId Importer::addInput(TensorInfo info, bool resizable) {
  for (int64_t& size : info.shape) size = std::max(size, kUnknown);
  info.name = uniqueName(info.name, model_.inputs);
  const TensorInfo& added = model_.inputs.emplace_back(std::move(info));
  const bool open = resizable && !options_.fixedSizes;
  return builder_.input(Tensor(added.dtype, open ? Shape::filled(added.shape.size(), kUnknown) : added.shape));
}

void Importer::addOutput(TensorInfo info, int32_t index) {
  try {
    const ValueId value = read(index);
    info.dtype = builder_.dtype(value);
    info.name = uniqueName(info.name, model_.outputs);
    model_.graph.outputs.push_back(value);
    model_.outputs.push_back(std::move(info));
  } catch (const Blocked&) {
    blocked_ = true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Unsupported) fail(error.code(), "the output '", info.name, "': ", error.what());
    note(error.what(), info.name);
    blocked_ = true;
  }
}

void Importer::addMetadata(std::string_view key, std::string_view value) { model_.metadata.emplace_back(key, value); }

void Importer::rejectOutputName(std::string_view name) {
  fail(ErrorCode::InvalidInput, "the option 'outputs' names '", name, "', but the model has no such tensor");
}

Model Importer::finish() {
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
  model_.graph.sources = std::make_shared<const std::vector<SourceNode>>(std::move(sources_));
  return std::move(model_);
}

ValueId SourceOperator::input(size_t i) const {
  require(tensorIndex(i) != -1, "input ", i, " is missing");
  return optionalInput(i);
}

Values SourceOperator::inputs() const {
  Values all;
  for (size_t i = 0; i < inputCount(); ++i) all.push_back(input(i));
  return all;
}

Dims SourceOperator::constantList(size_t i, const char* what) const { return b.known(input(i), what).toDims(); }

int64_t SourceOperator::constantInteger(size_t i, const char* what) const {
  const Dims list = constantList(i, what);
  require(list.size() == 1, "input ", i, " must be one number");
  return list[0];
}

std::vector<int64_t> SourceOperator::constantIntegers(size_t i, const char* what) const {
  const Tensor& tensor = b.known(input(i), what);
  std::vector<int64_t> values(tensor.count());
  for (size_t k = 0; k < values.size(); ++k) values[k] = tensor.integer(k);
  return values;
}

ValueId SourceOperator::many(Values results) {
  many_ = std::move(results);
  return kNone;
}

void rejectOperator() { unsupported(""); }

}  // namespace ocellus
