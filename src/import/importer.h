// What the tables of the three importers share.
#pragma once

#include "import/scope.h"

namespace ocellus {

/// One operator of the file, as its translation sees it. A translation returns its first result.
class SourceOperator {
 public:
  SourceOperator(Scope& scope, std::span<const int32_t> inputs, size_t outputCount)
      : b(scope.builder()), scope_(scope), inputs_(inputs), outputCount_(outputCount) {}

  Builder& b;

  size_t inputCount() const { return inputs_.size(); }
  size_t outputCount() const { return outputCount_; }
  /// -1 for an input that is absent.
  int32_t tensorIndex(size_t i) const { return i < inputs_.size() ? inputs_[i] : -1; }
  ValueId optionalInput(size_t i) const { return scope_.read(tensorIndex(i)); }
  ValueId input(size_t i) const;
  Values inputs() const;
  /// For an operator that changes its input: the operators that follow read `value` in its place.
  void replaceInput(size_t i, ValueId value) { scope_.define(tensorIndex(i), value); }
  /// The numbers in an input. If it is not a constant, the operator is postponed until they are known.
  Dims constantList(size_t i, const char* what) const;
  int64_t constantInteger(size_t i, const char* what) const;
  std::vector<int64_t> constantIntegers(size_t i, const char* what) const;

  /// For a translation with several results, or none: `return op.many(results)`.
  ValueId many(Values results);
  Values resultsFrom(ValueId returned) const { return returned == kNone ? many_ : Values{returned}; }

 private:
  Scope& scope_;
  std::span<const int32_t> inputs_;
  size_t outputCount_;
  Values many_;
};

/// A row of an importer's table.
template <class Key, class Operator>
struct Translation {
  Key key;
  ValueId (*translate)(Operator& op);
};

/// Throws UNSUPPORTED, with no detail, for a key that no table has.
[[noreturn]] void rejectOperator();

/// The keys of all rows, each as `name` spells it.
template <class Tables, class Name>
std::vector<std::string_view> namesIn(const Tables& tables, Name name) {
  std::vector<std::string_view> names;
  for (const auto table : tables) {
    for (const auto& row : table) names.emplace_back(name(row.key));
  }
  return names;
}

template <class Tables, class Key, class Operator>
Values translateWith(const Tables& tables, Key key, Operator& op) {
  for (const auto table : tables) {
    for (const auto& row : table) {
      if (row.key == key) return op.resultsFrom(row.translate(op));
    }
  }
  rejectOperator();
}

}  // namespace ocellus
