#pragma once

#include <climits>

#include "import/flatbuffer_views.h"
#include "import/importer.h"

// POSIX has a macro with the name of this operator.
#undef ARG_MAX
#include "tflite_generated.h"

namespace ocellus::tflite {

/// The model's resource variables. One takes its type and first value from its first assignment.
class Variables {
 public:
  /// A handle is a constant that holds the variable's number.
  ValueId handleFor(Builder& b, const std::string& name);
  ValueId read(Builder& b, ValueId handle, const Tensor& declared);
  void assign(Builder& b, ValueId handle, ValueId value, const Tensor& declared);

  /// While true, assignments set the values that `reset` returns to.
  bool initializing = false;

 private:
  std::shared_ptr<Variable>& storage(const Builder& b, ValueId handle);

  std::vector<std::pair<std::string, std::shared_ptr<Variable>>> variables_;
};

struct Op : SourceOperator {
  const wire::Operator& wire;
  const wire::Subgraph& subgraph;
  Variables& variables;

  /// The types and sizes that the file records, which hold for the declared input sizes only.
  Tensor declaredInput(size_t i) const;
  Tensor declaredOutput() const;
  ValueId activate(ValueId x, wire::Activation activation) const;
};

using Table = std::span<const Translation<wire::Builtin, Op>>;

Table neuralOperators();
Table mathOperators();
Table tensorOperators();
std::span<const Table> builtinTables();
std::span<const Translation<std::string_view, Op>> customOperators();

/// Throws UNSUPPORTED for a type that the engine lacks. 16-bit floats count as Float32.
DType dtypeOf(wire::ElementType type);

}  // namespace ocellus::tflite
