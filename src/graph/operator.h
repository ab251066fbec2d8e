// The record that defines a primitive. The records themselves are in ops/.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "graph/program.h"
#include "signature/schema_info.h"
#include "tensor/strides.h"
#include "tensor/tensor.h"

namespace ocellus {

struct Graph;
class Translator;

using SharedGraph = std::shared_ptr<Graph>;

/// Booleans and enumerations are integers.
using Attribute = std::variant<int64_t, double, Dims, Program, SharedGraph, std::shared_ptr<const Translator>>;
/// One for each keyword-only argument of the signature, in its order.
using Attributes = std::vector<Attribute>;

template <class T>
  requires std::is_enum_v<T> || std::is_integral_v<T>
Attribute attribute(T value) {
  return static_cast<int64_t>(value);
}

struct Operator;

/// One use of an operator, as its rules see it.
struct Call {
  const Operator* op;
  const Attributes* attributes;
  /// Null for an optional input that is absent. For shape rules, only constants have data.
  std::vector<const Tensor*> inputs;
  std::vector<Tensor> outputs;

  const Tensor& input(size_t i) const { return *inputs[i]; }
  const Shape& shape(size_t i) const { return inputs[i]->shape(); }
  const Tensor& output() const { return outputs[0]; }

  const Attribute& attribute(const char* name) const;
  int64_t integer(const char* name) const;
  double real(const char* name) const;
  const Dims& dims(const char* name) const;
  const Program& program(const char* name) const;
  const Graph& subgraph(const char* name) const;

  template <class Enum>
  Enum choice(const char* name) const {
    return static_cast<Enum>(integer(name));
  }
};

/// How the tensors of a call lie in memory.
struct CallStrides {
  std::vector<Dims> inputs;
  Dims output;

  static CallStrides dense(const Call& call);
};

struct Operator {
  /// Tensors come first, and a last `Tensor[]` takes all remaining inputs. Attributes follow `*`.
  std::string_view signature;
  /// Checks the call and appends the outputs' types. Sizes may be unknown. An output's shape may
  /// be static only if every input that determines it is constant.
  void (*infer)(Call& call) = nullptr;
  /// Plain reference code: the constant folder, the oracle of the tests, and the fallback.
  void (*evaluate)(const Call& call) = nullptr;
  /// In place of `evaluate`, for operators that only move data.
  std::vector<Region> (*regions)(const Call& call, const CallStrides& strides) = nullptr;
  ConditionalEffects effects = {};
  /// The result depends on the inputs' shapes and not on their data.
  bool readsOnlyShapes = false;
  /// Transposing the first argument, and renaming the attribute "axis" or "axes" to match,
  /// transposes the result in the same way.
  bool permutable = false;
  /// The arguments whose data set the shape of a result. A plan ends where one is not a constant.
  std::array<std::string_view, 3> sizing = {};
  /// No backend sees such a node: planning resolves it. Its inputs and outputs may be opaque.
  bool isControl = false;

  /// The parsed signature, with nothing bound.
  const SchemaInfo& schema() const;
  std::string_view name() const { return schema().signature().name; }
  /// The argument of the signature that a node's input belongs to.
  size_t argumentOfInput(size_t input) const;
  /// The position in Attributes of the attribute with this name, if the operator has one.
  std::optional<size_t> findAttribute(std::string_view attributeName) const;

  struct Parsed;
  const Parsed& parsed() const;
  mutable std::shared_ptr<const Parsed> cache = nullptr;
};

/// Whether the result is the first input's elements in the same order. Shapes must be static.
bool keepsOrder(const Call& call);

/// What passes and the planner may assume of a node. All of it comes from SchemaInfo.
struct Effects {
  bool nondeterministic = false;
  /// Sets of arguments, one bit each: those written, and per output those that it may alias.
  uint32_t written = 0;
  std::array<uint32_t, 4> aliased{};

  /// Such a node may be folded, merged with its twin or dropped when unused.
  bool isPure() const { return !nondeterministic && written == 0; }
};

Effects effectsOf(const Operator& op, const Attributes& attributes);

}  // namespace ocellus
