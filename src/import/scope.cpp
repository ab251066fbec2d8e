#include "import/scope.h"

#include <algorithm>

namespace ocellus {

void Scope::checkDepth(size_t depth) {
  constexpr size_t kMaxDepth = 32;
  if (depth > kMaxDepth) fail(ErrorCode::LimitExceeded, "subgraphs may be nested at most ", kMaxDepth, " deep");
}

Scope::Scope(const Scope* outer, Builder& b)
    : builder_(b), assembler_(outer ? outer->assembler_ : nullptr), depth_(outer ? outer->depth_ + 1 : 0) {
  checkDepth(depth_);
}

Scope::Slot& Scope::slot(int32_t index) {
  require(index >= 0 && static_cast<size_t>(index) < tensors_.size(), "there is no tensor number ", index);
  return tensors_[index];
}

ValueId Scope::read(int32_t index) {
  if (index == -1) return kNone;
  const Slot& tensor = slot(index);
  if (tensor.state == Slot::State::Refused) throw Blocked();
  if (tensor.state == Slot::State::Omitted) {
    unsupported("a further output of ", builder_.graph().sources->at(tensor.value).type);
  }
  if (tensor.state == Slot::State::Undefined) {
    const ValueId constant = loadConstant(index);
    require(constant != kNone, "tensor number ", index, " is read before anything writes it");
    define(index, constant);
  }
  return slot(index).value;
}

void Scope::define(int32_t index, ValueId value) { slot(index) = {Slot::State::Defined, value}; }

void Scope::defineAll(std::span<const int32_t> indices, const Values& values) {
  const auto count = std::ssize(indices) - std::ranges::count(indices, -1);
  require(count == std::ssize(values), "a subgraph with ", count, " inputs is given ", values.size());
  auto value = values.begin();
  for (const int32_t index : indices) {
    if (index != -1) define(index, *value++);
  }
}

Values Scope::readAll(std::span<const int32_t> indices) {
  Values values;
  for (const int32_t index : indices) {
    if (index != -1) values.push_back(read(index));
  }
  return values;
}

void Scope::translate(const SourceNode& source, std::span<const int32_t> outputs, FunctionRef<Values()> body) {
  const Origins outer = builder_.origins();
  if (assembler_) builder_.setOrigins({assembler_->addSource(source)});
  const uint32_t origin = builder_.origins().at(0);
  std::optional<Values> results;
  try {
    results = body();
    for (const int32_t index : outputs) {
      require(index == -1 || slot(index).state == Slot::State::Undefined,
              "it writes a tensor that already has a value");
    }
  } catch (const Blocked&) {
    results.reset();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Unsupported) {
      // At import, even a bad index is the file's fault.
      fail(error.code() == ErrorCode::InvalidInput ? ErrorCode::InvalidModel : error.code(), source, ": ",
           error.what());
    }
    const std::string what = *error.what() == '\0' ? source.type : text(source.type, " with ", error.what());
    if (assembler_ == nullptr) unsupported(what);
    assembler_->noteUnsupported(what, source.name);
  }
  builder_.setOrigins(outer);
  // An operator with no results is there for its effect.
  if (!results && outputs.empty()) assembler_->block();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] == -1) continue;
    slot(outputs[i]) = !results              ? Slot{Slot::State::Refused}
                       : i < results->size() ? Slot{Slot::State::Defined, (*results)[i]}
                                             : Slot{Slot::State::Omitted, origin};
  }
}

Values Scope::nowOrLater(std::span<const int32_t> inputs, size_t outputs, FunctionRef<Values()> body, Later later) {
  try {
    return body();
  } catch (const NotYetKnown& obstacle) {
    return ops::postpone(builder_, later(), readAll(inputs), outputs, &obstacle);
  }
}

Values translateLate(FunctionRef<Values()> translate) {
  try {
    return translate();
  } catch (const NotYetKnown&) {
    throw;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Unsupported) throw;
    unsupported("Ocellus does not support ", error.what());
  }
}

}  // namespace ocellus
