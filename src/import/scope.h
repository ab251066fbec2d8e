#pragma once

#include <span>

#include "import/model_assembler.h"
#include "ops/postponed.h"

namespace ocellus {

/// The tensors of one graph or subgraph of a file, by number, while its operators are translated.
class Scope {
 public:
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  virtual ~Scope() = default;

  Builder& builder() const { return builder_; }
  /// Null once the import is over, while a postponed operator is translated.
  ModelAssembler* assembler() const { return assembler_; }

  /// The value of a tensor; kNone for the index -1.
  ValueId read(int32_t index);
  /// Later reads give `value`.
  void define(int32_t index, ValueId value);
  /// Refuses subgraphs that are nested very deeply, or that call themselves.
  static void checkDepth(size_t depth);

 protected:
  /// Translates an operator again, in a new scope, given the values of the inputs that are not -1.
  using Later = FunctionRef<std::shared_ptr<const Translator>()>;

  /// For the main graph.
  explicit Scope(ModelAssembler& assembler) : builder_(assembler.builder()), assembler_(&assembler) {}
  /// For a subgraph of `outer`, or with null for a postponed operator.
  Scope(const Scope* outer, Builder& b);

  void setTensorCount(size_t count) { tensors_.resize(count); }
  /// One value for each index that is not -1.
  void defineAll(std::span<const int32_t> indices, const Values& values);
  Values readAll(std::span<const int32_t> indices);
  /// Makes a constant that no operator produces, when it is first read; kNone if there is none.
  virtual ValueId loadConstant(size_t /*index*/) { return kNone; }

  /// Runs `body` for one operator of the file, and gives its results to the tensors `outputs`. If it
  /// needs what we lack, that is noted and the import goes on.
  void translate(const SourceNode& source, std::span<const int32_t> outputs, FunctionRef<Values()> body);
  /// The results of `body` or, if that needs what is not known yet, of a postponed node.
  Values nowOrLater(std::span<const int32_t> inputs, size_t outputs, FunctionRef<Values()> body, Later later);

 private:
  struct Slot {
    enum class State : uint8_t { Undefined, Defined, Refused, Omitted };

    State state = State::Undefined;
    /// For an omitted result, its operator's origin. For a refused one, a stand-in or kNone.
    ValueId value = kNone;
  };

  /// The operator that is being translated. One that reads the result of a refused operator is
  /// still tried, on a guess at that result's type, to find what else the model lacks.
  struct Attempt {
    ValueId firstInput = kNone;
    bool readStandIn = false;
  };

  Slot& slot(int32_t index);
  std::optional<Values> attempt(const SourceNode& source, std::span<const int32_t> outputs, FunctionRef<Values()> body);
  ValueId standInLike(ValueId value);

  Builder& builder_;
  ModelAssembler* assembler_;
  size_t depth_ = 0;
  std::optional<Attempt> attempt_;
  std::vector<Slot> tensors_;
};

/// Calls `translate`, which UNSUPPORTED leaves with no more than the name of what is missing.
Values translateLate(FunctionRef<Values()> translate);

/// From a function of a Builder and the inputs, which must own all that it refers to.
template <class Function>
std::shared_ptr<const Translator> translatorOf(Function function) {
  struct Wrapper final : Translator {
    explicit Wrapper(Function&& moved) : function(std::move(moved)) {}
    Values translate(Builder& b, const Values& inputs) const override {
      return translateLate([&] { return function(b, inputs); });
    }
    Function function;
  };
  return std::make_shared<const Wrapper>(std::move(function));
}

/// `function(b, x)`, put off while x is opaque. A translation needs it for the results of its own
/// subgraphs, which no wait for its inputs would clear up.
template <class Function>
ValueId onceKnown(Builder& b, ValueId x, Function function) {
  if (!b.graph().tensor(x).isOpaque()) return function(b, x);
  const auto later = [function](Builder& target, const Values& inputs) { return Values{function(target, inputs[0])}; };
  return ops::postpone(b, translatorOf(later), {x}, 1, nullptr)[0];
}

}  // namespace ocellus
