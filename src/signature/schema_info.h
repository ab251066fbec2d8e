// What is known about a call from its signature and from the values bound so far.
#pragma once

#include <array>
#include <span>
#include <utility>

#include "signature/signature.h"

namespace ocellus {

/// As much of a value as the queries need.
struct ArgumentValue {
  /// Set for booleans.
  std::optional<bool> flag;
  /// Identifies the storage of a tensor or list; 0 for anything that has none.
  uint64_t storage = 0;
  /// The storages inside a container, at any depth.
  std::vector<uint64_t> contents;

  static ArgumentValue boolean(bool value) { return {value, 0, {}}; }
  static ArgumentValue tensor(uint64_t storage) { return {std::nullopt, storage, {}}; }
};

/// Effects that annotations cannot express. A flag names a boolean argument that switches the
/// effect off when it is bound to false; with no flag the effect always applies.
struct ConditionalEffects {
  bool random = false;
  std::string_view randomFlag;
  /// Arguments that are written although they have no `!`.
  std::array<std::string_view, 2> writes;
  std::string_view writeFlag;
};

class SchemaInfo {
 public:
  SchemaInfo(Signature signature, const ConditionalEffects& effects);

  /// Parses, and gives PyTorch's own `aten::` operators the effects that they have there.
  static SchemaInfo parse(std::string_view source);

  const Signature& signature() const { return signature_; }

  /// Binding again replaces a value. An unknown name or too many values is INVALID_INPUT, and
  /// then nothing is bound.
  void addArgumentValue(std::string_view name, ArgumentValue value);
  void addArgumentValues(std::span<const std::optional<ArgumentValue>> byPosition);
  void addArgumentValues(std::span<const std::pair<std::string, ArgumentValue>> byName);

  bool is_mutable() const;
  bool is_mutable(Slot slot) const;
  bool is_mutable(std::string_view name) const;
  bool may_alias(Slot a, Slot b) const;
  bool may_contain_alias(Slot a, Slot b, bool bidirectional = true) const;
  bool is_nondeterministic() const;
  bool has_argument(std::string_view name) const;
  bool hasInputArgumentNamed(std::string_view name) const { return has_argument(name); }

 private:
  size_t indexOf(std::string_view name) const;
  bool mayBeSet(std::string_view flag) const;
  bool arePeers(size_t a, size_t b) const;
  /// Whether the slot may be that input: as a peer of it, or as an output that comes from a peer.
  bool comesFrom(Slot slot, size_t input) const;
  bool isDeclaredWildcard(Slot slot) const;
  bool isWildcard(Slot slot) const;

  Signature signature_;
  ConditionalEffects effects_;
  std::vector<ArgumentValue> values_;
};

}  // namespace ocellus
