#pragma once

#include "import/importer.h"
#include "import/tflite/subgraph_scope.h"

namespace ocellus::tflite {

struct Op : SourceOperator {
  Op(SubgraphScope& scope, const wire::Operator& wire)
      : SourceOperator(scope, viewOf(wire.inputs()), countOf(wire.outputs())), scope(scope), wire(wire) {}

  SubgraphScope& scope;
  const wire::Operator& wire;

  ModelFile& file() const { return *scope.file; }
  wire::Builtin code() const { return file().codeOf(wire); }
  bool hasInput(size_t i) const { return tensorIndex(i) != -1; }
  const wire::Tensor& storedInput(size_t i) const { return scope.tensor(tensorIndex(i)); }
  const wire::Tensor& storedOutput(size_t i = 0) const;
  /// The sizes that the file records, which hold for the declared input sizes only.
  Shape declaredShape(size_t input) const { return dimsOf(storedInput(input).shape()); }
  /// Casts to the type that the file gives an output.
  ValueId asOutput(ValueId x, size_t i = 0) const;
  ValueId activate(ValueId x, wire::Activation activation) const { return activated(b, x, activation); }
  static ValueId activated(Builder& b, ValueId x, wire::Activation activation);
  /// If input i is a variable tensor, gives it this value, in any shape of its size. Must come last.
  void keep(size_t i, ValueId value);

  /// Looks the operator up in the tables.
  Values translate();
  /// The same, with other values for the inputs that are present.
  Values translateOn(const Values& inputs) const;
};

using Table = std::span<const Translation<wire::Builtin, Op>>;
using CustomTable = std::span<const Translation<std::string_view, Op>>;

Table controlOperators();
Table convolutionOperators();
Table indexOperators();
Table lstmOperators();
Table mathOperators();
Table neuralOperators();
Table recurrentOperators();
Table signalOperators();
Table stableHloOperators();
Table suppressionOperators();
Table tensorOperators();
std::span<const Table> builtinTables();

inline constexpr std::string_view kDetectionPostProcess = "TFLite_Detection_PostProcess";

CustomTable customSuppressionOperators();
CustomTable mediaPipeOperators();
std::span<const CustomTable> customTables();

}  // namespace ocellus::tflite
