// Everything is derived at each query, so that rebinding a value leaves nothing stale.
#include "signature/schema_info.h"

#include <algorithm>

#include "base/error.h"
#include "signature/aten.h"

namespace ocellus {
namespace {

bool anyBelow(size_t count, const auto& holds) {
  for (size_t i = 0; i < count; ++i) {
    if (holds(i)) return true;
  }
  return false;
}

size_t usesOfSet(const std::vector<Argument>& slots, const std::string& set) {
  return std::ranges::count_if(slots, [&](const Argument& slot) {
    return slot.alias && std::ranges::find(slot.alias->sets, set) != slot.alias->sets.end();
  });
}

}  // namespace

SchemaInfo::SchemaInfo(Signature signature, const ConditionalEffects& effects)
    : signature_(std::move(signature)), effects_(effects), values_(signature_.arguments.size()) {}

SchemaInfo SchemaInfo::parse(std::string_view source) {
  Signature signature = Signature::parse(source);
  const ConditionalEffects effects = atenEffects(signature);
  return {std::move(signature), effects};
}

size_t SchemaInfo::indexOf(std::string_view name) const {
  const std::optional<size_t> index = signature_.findArgument(name);
  if (!index) fail(ErrorCode::InvalidInput, signature_.name, " has no argument named '", name, "'");
  return *index;
}

void SchemaInfo::addArgumentValue(std::string_view name, ArgumentValue value) {
  values_[indexOf(name)] = std::move(value);
}

void SchemaInfo::addArgumentValues(std::span<const std::optional<ArgumentValue>> byPosition) {
  requireInput(byPosition.size() <= values_.size(), signature_.name, " has ", values_.size(), " arguments, not ",
               byPosition.size());
  for (size_t i = 0; i < byPosition.size(); ++i) {
    if (const auto& value = byPosition[i]) values_[i] = *value;
  }
}

void SchemaInfo::addArgumentValues(std::span<const std::pair<std::string, ArgumentValue>> byName) {
  for (const auto& entry : byName) indexOf(entry.first);
  for (const auto& [name, value] : byName) addArgumentValue(name, value);
}

bool SchemaInfo::has_argument(std::string_view name) const { return signature_.findArgument(name).has_value(); }

bool SchemaInfo::mayBeSet(std::string_view flag) const {
  return flag.empty() || values_[indexOf(flag)].flag.value_or(true);
}

bool SchemaInfo::is_nondeterministic() const { return effects_.random && mayBeSet(effects_.randomFlag); }

bool SchemaInfo::arePeers(size_t a, size_t b) const {
  return a == b || (values_[a].storage != 0 && values_[a].storage == values_[b].storage);
}

bool SchemaInfo::comesFrom(Slot slot, size_t input) const {
  if (!slot.isOutput) return arePeers(slot.index, input);
  return anyBelow(values_.size(),
                  [&](size_t peer) { return arePeers(peer, input) && signature_.may_alias(Slot::input(peer), slot); });
}

bool SchemaInfo::is_mutable() const {
  return anyBelow(values_.size(), [&](size_t i) { return is_mutable(Slot::input(i)); });
}

bool SchemaInfo::is_mutable(std::string_view name) const { return is_mutable(Slot::input(indexOf(name))); }

bool SchemaInfo::is_mutable(Slot slot) const {
  signature_.at(slot);
  return anyBelow(values_.size(), [&](size_t i) {
    const std::string& name = signature_.arguments[i].name;
    const bool conditional = name == effects_.writes[0] || name == effects_.writes[1];
    return (conditional ? mayBeSet(effects_.writeFlag) : signature_.is_mutable(Slot::input(i))) && comesFrom(slot, i);
  });
}

/// A set that two inputs or two outputs share says nothing definite, so it counts as the wildcard.
bool SchemaInfo::isDeclaredWildcard(Slot slot) const {
  const auto& alias = signature_.at(slot).alias;
  return alias && std::ranges::any_of(alias->sets, [&](const std::string& set) {
           return set == "*" || usesOfSet(signature_.arguments, set) > 1 || usesOfSet(signature_.results, set) > 1;
         });
}

bool SchemaInfo::isWildcard(Slot slot) const {
  if (isDeclaredWildcard(slot)) return true;
  return anyBelow(values_.size(), [&](size_t i) {
    if (slot.isOutput) return signature_.may_alias(Slot::input(i), slot) && isWildcard(Slot::input(i));
    const std::vector<uint64_t>& contents = values_[i].contents;
    return (arePeers(i, slot.index) && isDeclaredWildcard(Slot::input(i))) ||
           (i != slot.index && std::ranges::find(contents, values_[slot.index].storage) != contents.end());
  });
}

bool SchemaInfo::may_alias(Slot a, Slot b) const {
  if (signature_.may_alias(a, b)) return true;
  if (!signature_.typesMayAlias(a, b)) return false;
  if (isWildcard(a) && isWildcard(b)) return true;
  return anyBelow(values_.size(), [&](size_t input) { return comesFrom(a, input) && comesFrom(b, input); });
}

bool SchemaInfo::may_contain_alias(Slot a, Slot b, bool bidirectional) const {
  const auto holdsWildcard = [this](Slot outer, Slot inner) {
    return signature_.typeMayHold(outer, inner) && isWildcard(inner);
  };
  return signature_.may_contain_alias(a, b, bidirectional) || may_alias(a, b) || holdsWildcard(a, b) ||
         (bidirectional && holdsWildcard(b, a));
}

}  // namespace ocellus
