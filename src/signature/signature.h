// Operator signatures in PyTorch's notation, such as `sub_(Tensor(a!) self, Tensor other) -> Tensor(a!)`,
// and the questions that a signature answers by itself. docs/architecture.md has the grammar.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ocellus {

struct ArgumentType {
  enum class Kind : uint8_t { Plain, Tensor, List, Dict, Class, Any, Optional, Union, Tuple };

  Kind kind = Kind::Plain;
  /// The name of a Plain or Class type.
  std::string name;
  std::vector<ArgumentType> members;

  bool operator==(const ArgumentType& other) const;
};

struct AliasAnnotation {
  /// The sets after the call, which are the only ones that queries read. "*" is the wildcard.
  std::vector<std::string> sets;
  bool written = false;

  bool operator==(const AliasAnnotation&) const = default;
};

struct Argument {
  std::string name;
  ArgumentType type;
  std::optional<AliasAnnotation> alias;
  bool keywordOnly = false;

  bool isWildcard() const;
  bool operator==(const Argument&) const = default;
};

/// An argument or a result, by position.
struct Slot {
  bool isOutput;
  size_t index;

  static Slot input(size_t index) { return {false, index}; }
  static Slot output(size_t index) { return {true, index}; }
};

struct Signature {
  /// With its namespace, such as "aten::sub".
  std::string name;
  std::string overload;
  std::vector<Argument> arguments;
  std::vector<Argument> results;

  /// Throws INVALID_INPUT, with the position of the fault.
  static Signature parse(std::string_view source);

  /// Throws INVALID_INPUT for a slot that does not exist, as all queries do.
  const Argument& at(Slot slot) const;
  std::optional<size_t> findArgument(std::string_view argumentName) const;

  bool is_aliasing(Slot slot) const { return at(slot).alias.has_value(); }
  bool is_mutable(Slot slot) const;
  bool may_alias(Slot a, Slot b) const;
  bool may_contain_alias(Slot a, Slot b, bool bidirectional = true) const;

  /// Whether the types allow the two to be one object.
  bool typesMayAlias(Slot a, Slot b) const;
  /// Whether the type of `element` occurs, at any depth, inside that of `container`.
  bool typeMayHold(Slot container, Slot element) const;

  bool operator==(const Signature&) const = default;
};

}  // namespace ocellus
