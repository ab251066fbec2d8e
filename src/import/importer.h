// What the three importers share: a table of tensors, and the bookkeeping that lets one error
// list everything that a model needs and we lack.
#pragma once

#include <span>

#include "base/function_ref.h"
#include "import/model.h"
#include "ops/builder.h"

namespace ocellus {

class Importer {
 public:
  Importer(const Importer&) = delete;
  Importer& operator=(const Importer&) = delete;
  virtual ~Importer() = default;

  Builder& builder() { return builder_; }
  /// The value of a tensor of the file; kNone for the index -1.
  ValueId read(int32_t index);
  /// For a tensor that was read: later reads give `value`.
  void replace(int32_t index, ValueId value) { slot(index).value = value; }

 protected:
  Importer(std::string_view format, const ImportOptions& options);

  const ImportOptions& options() const { return options_; }
  void setTensorCount(size_t count) { tensors_.resize(count); }
  /// Makes a constant that no operator produces, when it is first read; kNone if there is none.
  virtual ValueId loadConstant(size_t /*index*/) { return kNone; }

  /// Runs `body` for one operator of the file, and gives its results to the tensors `outputs`. If it
  /// needs what we lack, that is noted and the import goes on.
  void translate(SourceNode source, std::span<const int32_t> outputs, FunctionRef<Values()> body);

  /// A resizable input takes any sizes of its rank.
  ValueId addInput(TensorInfo info, bool resizable);
  void addOutput(TensorInfo info, int32_t index);
  void addMetadata(std::string_view key, std::string_view value);
  [[noreturn]] static void rejectOutputName(std::string_view name);
  /// Throws UNSUPPORTED if an output depends on anything that was noted.
  Model finish();

 private:
  struct Slot {
    enum class State : uint8_t { Undefined, Defined, Refused, Omitted };
    State state = State::Undefined;
    /// For an omitted result, its operator's index in `sources_`.
    ValueId value = kNone;
  };

  struct Problem {
    std::string what;
    std::string firstNode;
    size_t count;
  };

  Slot& slot(int32_t index);
  void note(std::string what, const std::string& node);

  const ImportOptions& options_;
  Model model_;
  Builder builder_{model_.graph};
  std::vector<Slot> tensors_;
  std::vector<SourceNode> sources_;
  std::vector<Problem> problems_;
  bool blocked_ = false;
};

/// One operator of the file, as its translation sees it. A translation returns its first result.
class SourceOperator {
 public:
  SourceOperator(Importer& importer, std::span<const int32_t> inputs, size_t outputCount)
      : b(importer.builder()), importer_(importer), inputs_(inputs), outputCount_(outputCount) {}

  Builder& b;

  size_t inputCount() const { return inputs_.size(); }
  size_t outputCount() const { return outputCount_; }
  /// -1 for an input that is absent.
  int32_t tensorIndex(size_t i) const { return i < inputs_.size() ? inputs_[i] : -1; }
  ValueId optionalInput(size_t i) const { return importer_.read(tensorIndex(i)); }
  ValueId input(size_t i) const;
  Values inputs() const;
  /// For an operator that changes its input: the operators that follow read `value` in its place.
  void replaceInput(size_t i, ValueId value) { importer_.replace(tensorIndex(i), value); }
  /// The numbers in a constant input.
  Dims constantList(size_t i, const char* what) const;
  int64_t constantInteger(size_t i, const char* what) const;
  std::vector<int64_t> constantIntegers(size_t i, const char* what) const;

  /// For a translation with several results, or none: `return op.many(results)`.
  ValueId many(Values results);
  Values resultsFrom(ValueId returned) const { return returned == kNone ? many_ : Values{returned}; }

 private:
  Importer& importer_;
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

template <class Key, class Operator>
Values translateWith(std::initializer_list<std::span<const Translation<Key, Operator>>> tables, Key key, Operator& op) {
  for (const auto table : tables) {
    for (const auto& row : table) {
      if (row.key == key) return op.resultsFrom(row.translate(op));
    }
  }
  rejectOperator();
}

}  // namespace ocellus
