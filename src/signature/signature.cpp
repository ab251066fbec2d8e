#include "signature/signature.h"

#include <algorithm>

#include "base/error.h"

namespace ocellus {
namespace {

using Kind = ArgumentType::Kind;
using TypeSet = std::vector<ArgumentType>;

template <class T>
bool intersects(const std::vector<T>& a, const std::vector<T>& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

/// The types under which a value of `type` can share storage. Numbers and strings have none.
TypeSet aliasTypes(const ArgumentType& type) {
  if (type.kind == Kind::Plain) return {};
  if (type.kind != Kind::Optional && type.kind != Kind::Union && type.kind != Kind::Tuple) return {type};
  TypeSet members;
  for (const ArgumentType& member : type.members) {
    for (ArgumentType& inner : aliasTypes(member)) members.push_back(std::move(inner));
  }
  if (type.kind != Kind::Tuple || members.empty()) return members;
  return {ArgumentType{Kind::Tuple, "", members}};
}

void collectNested(const ArgumentType& type, TypeSet& nested) {
  for (const ArgumentType& member : type.members) {
    nested.push_back(member);
    collectNested(member, nested);
  }
}

TypeSet nestedTypes(const ArgumentType& type) {
  TypeSet nested;
  for (const ArgumentType& outer : aliasTypes(type)) collectNested(outer, nested);
  return nested;
}

}  // namespace

bool ArgumentType::operator==(const ArgumentType& other) const {
  return kind == other.kind && name == other.name && members == other.members;
}

bool Argument::isWildcard() const { return alias && std::ranges::find(alias->sets, "*") != alias->sets.end(); }

const Argument& Signature::at(Slot slot) const {
  const std::vector<Argument>& list = slot.isOutput ? results : arguments;
  requireInput(slot.index < list.size(), name, " has no ", slot.isOutput ? "output " : "input ", slot.index);
  return list[slot.index];
}

std::optional<size_t> Signature::findArgument(std::string_view argumentName) const {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].name == argumentName) return i;
  }
  return std::nullopt;
}

bool Signature::is_mutable(Slot slot) const {
  const auto& alias = at(slot).alias;
  return alias && alias->written;
}

bool Signature::may_alias(Slot a, Slot b) const {
  const auto& first = at(a).alias;
  const auto& second = at(b).alias;
  return first && second && intersects(first->sets, second->sets) && typesMayAlias(a, b);
}

bool Signature::may_contain_alias(Slot a, Slot b, bool bidirectional) const {
  const auto holdsWildcard = [this](Slot outer, Slot inner) {
    return at(inner).isWildcard() && typeMayHold(outer, inner);
  };
  return may_alias(a, b) || intersects(nestedTypes(at(a).type), nestedTypes(at(b).type)) || holdsWildcard(a, b) ||
         (bidirectional && holdsWildcard(b, a));
}

bool Signature::typesMayAlias(Slot a, Slot b) const {
  return intersects(aliasTypes(at(a).type), aliasTypes(at(b).type));
}

bool Signature::typeMayHold(Slot container, Slot element) const {
  return intersects(nestedTypes(at(container).type), aliasTypes(at(element).type));
}

}  // namespace ocellus
