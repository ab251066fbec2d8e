#include "import/scope.h"

#include <algorithm>
#include <utility>

#include "ops/control.h"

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
  if (tensor.state == Slot::State::Refused) {
    if (!attempt_ || tensor.value == kNone) throw ops::Blocked();
    attempt_->readStandIn = true;
  }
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

void Scope::define(int32_t index, ValueId value) {
  const bool guessed = attempt_ && attempt_->readStandIn && slot(index).state != Slot::State::Undefined;
  slot(index) = {guessed ? Slot::State::Refused : Slot::State::Defined, value};
}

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

std::optional<Values> Scope::attempt(const SourceNode& source, std::span<const int32_t> outputs,
                                     FunctionRef<Values()> body) {
  try {
    Values results = body();
    for (const int32_t index : outputs) {
      require(index == -1 || slot(index).state == Slot::State::Undefined,
              "it writes a tensor that already has a value");
    }
    return results;
  } catch (const ops::Blocked&) {
    return std::nullopt;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::Unsupported) {
      const std::string what = *error.what() == '\0' ? source.type : text(source.type, " with ", error.what());
      if (assembler_ == nullptr) unsupported(what);
      assembler_->noteUnsupported(what, source.name);
    } else if (!attempt_.value().readStandIn) {
      // At import, even a bad index is the file's fault.
      const bool isIndex = error.code() == ErrorCode::InvalidInput;
      fail(isIndex ? ErrorCode::InvalidModel : error.code(), source, ": ", error.what());
    }
    return std::nullopt;
  }
}

ValueId Scope::standInLike(ValueId value) {
  if (value == kNone) return kNone;
  const Tensor& like = builder_.graph().tensor(value);
  return like.isOpaque() ? kNone : builder_.graph().add({Tensor(like.dtype(), Shape::filled(like.rank(), kUnknown))});
}

void Scope::translate(const SourceNode& source, std::span<const int32_t> outputs, FunctionRef<Values()> body) {
  const Origins outer = builder_.origins();
  if (assembler_) builder_.setOrigins({assembler_->addSource(source)});
  const uint32_t origin = builder_.origins().at(0);
  const size_t earlierNodes = builder_.graph().nodes.size();
  attempt_ = Attempt();
  const std::optional<Values> results = attempt(source, outputs, body);
  const Attempt made = std::exchange(attempt_, std::nullopt).value();
  builder_.setOrigins(outer);

  const bool refused = !results || made.readStandIn;
  // An operator with no results is there for its effect, and a write is never dead code.
  const auto writes = [](const Node& node) { return node.effects().written != 0; };
  if (refused &&
      (outputs.empty() || std::ranges::any_of(std::span(builder_.graph().nodes).subspan(earlierNodes), writes))) {
    assembler_->block();
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] == -1) continue;
    const bool given = results && i < results->size();
    if (refused) {
      slot(outputs[i]) = {Slot::State::Refused, given ? (*results)[i] : standInLike(i == 0 ? made.firstInput : kNone)};
    } else {
      slot(outputs[i]) = given ? Slot{Slot::State::Defined, (*results)[i]} : Slot{Slot::State::Omitted, origin};
    }
  }
}

Values Scope::nowOrLater(std::span<const int32_t> inputs, size_t outputs, FunctionRef<Values()> body, Later later) {
  if (attempt_ && !inputs.empty() && inputs[0] != -1 && slot(inputs[0]).state != Slot::State::Omitted) {
    attempt_->firstInput = slot(inputs[0]).value;
  }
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
