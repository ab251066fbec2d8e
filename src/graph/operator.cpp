#include "graph/operator.h"

#include <algorithm>

#include "base/error.h"

namespace ocellus {

struct Operator::Parsed {
  SchemaInfo schema;
  size_t tensorArguments;
  /// By the values of the flags for randomness and for writing, as bits.
  std::array<Effects, 4> effects;
};

namespace {

Effects ask(const SchemaInfo& schema, size_t tensorArguments) {
  Effects effects;
  effects.nondeterministic = schema.is_nondeterministic();
  for (size_t argument = 0; argument < tensorArguments; ++argument) {
    if (schema.is_mutable(Slot::input(argument))) effects.written |= 1U << argument;
    for (size_t output = 0; output < schema.signature().results.size(); ++output) {
      if (schema.may_contain_alias(Slot::input(argument), Slot::output(output))) {
        effects.aliased.at(output) |= 1U << argument;
      }
    }
  }
  return effects;
}

}  // namespace

const Operator::Parsed& Operator::parsed() const {
  if (!cache) {
    SchemaInfo info(Signature::parse(signature), effects);
    const size_t tensors = std::ranges::count(info.signature().arguments, false, &Argument::keywordOnly);
    std::array<Effects, 4> answers;
    const bool hasFlags = !effects.randomFlag.empty() || !effects.writeFlag.empty();
    for (size_t flags = 0; flags < (hasFlags ? answers.size() : 1); ++flags) {
      SchemaInfo bound = info;
      if (!effects.randomFlag.empty())
        bound.addArgumentValue(effects.randomFlag, ArgumentValue::boolean((flags & 1) != 0));
      if (!effects.writeFlag.empty())
        bound.addArgumentValue(effects.writeFlag, ArgumentValue::boolean((flags & 2) != 0));
      answers[flags] = ask(bound, tensors);
    }
    cache = std::make_shared<const Parsed>(Parsed{std::move(info), tensors, answers});
  }
  return *cache;
}

const SchemaInfo& Operator::schema() const { return parsed().schema; }

size_t Operator::argumentOfInput(size_t input) const { return std::min(input, parsed().tensorArguments - 1); }

std::optional<size_t> Operator::findAttribute(std::string_view attributeName) const {
  const std::optional<size_t> argument = schema().signature().findArgument(attributeName);
  if (!argument || *argument < parsed().tensorArguments) return std::nullopt;
  return *argument - parsed().tensorArguments;
}

Effects effectsOf(const Operator& op, const Attributes& attributes) {
  const auto isSet = [&](std::string_view flag) {
    return !flag.empty() && std::get<int64_t>(attributes[op.findAttribute(flag).value()]) != 0;
  };
  return op.parsed().effects[(isSet(op.effects.randomFlag) ? 1 : 0) | (isSet(op.effects.writeFlag) ? 2 : 0)];
}

const Attribute& Call::attribute(const char* name) const {
  const std::optional<size_t> index = op->findAttribute(name);
  if (!index) fail(ErrorCode::InvalidModel, op->name(), " has no attribute '", name, "'");
  return attributes->at(*index);
}

int64_t Call::integer(const char* name) const { return std::get<int64_t>(attribute(name)); }
double Call::real(const char* name) const { return std::get<double>(attribute(name)); }
const Dims& Call::dims(const char* name) const { return std::get<Dims>(attribute(name)); }
const Program& Call::program(const char* name) const { return std::get<Program>(attribute(name)); }

const Graph& Call::subgraph(const char* name) const { return *std::get<SharedGraph>(attribute(name)); }

bool keepsOrder(const Call& call) {
  if (call.op->regions == nullptr || elementCount(call.output().shape()) != elementCount(call.shape(0))) return false;
  const std::vector<Region> regions = call.op->regions(call, CallStrides::dense(call));
  return regions.size() == 1 && regions[0].input == 0 &&
         sameWalk(regions[0].extent, regions[0].source.strides, regions[0].target.strides);
}

CallStrides CallStrides::dense(const Call& call) {
  CallStrides strides{{}, denseStrides(call.output().shape())};
  for (const Tensor* input : call.inputs) strides.inputs.push_back(input ? denseStrides(input->shape()) : Dims());
  return strides;
}

}  // namespace ocellus
