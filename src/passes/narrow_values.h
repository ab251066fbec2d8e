// A dequantised value is not made but remembered, as its integers and their scaling. Data movement
// then works on the integers, and the floats are made only where an operator needs them.
#pragma once

#include "ops/packed_matrix.h"
#include "passes/rewriter.h"

namespace ocellus {

/// The steps of a tensor that has one constant scale and one constant zero point within its type.
struct Steps {
  DType dtype;
  float scale;
  int64_t zero;

  /// Nothing if the scaling is not of that kind, or the scale is not a positive number.
  static std::optional<Steps> of(const Graph& graph, DType dtype, ValueId scale, ValueId zero);
  bool operator==(const Steps&) const = default;
};

/// What an old value is the dequantised form of, in new values.
struct NarrowValue {
  ValueId integers = kNone;
  ops::Scaling scaling{kNone};
  bool perTensor = true;
  std::optional<Steps> steps = std::nullopt;
};

class NarrowValues {
 public:
  NarrowValues(const Graph& graph, Rewriter& rewriter);

  /// Whether the node's result is now remembered, or has been found from the integers.
  bool follow(const Node& node);
  /// Makes the floats of a remembered value.
  ValueId widen(ValueId old);

  /// Null for any other value.
  const NarrowValue* find(ValueId old) const;
  /// The same, for 8-bit integers that have Steps.
  const NarrowValue* findBytes(ValueId old) const;

  /// A constant weight whose only axes of a size other than 1 are `rowAxis` and `columnAxis`, as a
  /// packed matrix of those rows and columns, if it can be one.
  std::optional<ops::PackedMatrix> asPacked(ValueId old, size_t rowAxis, size_t columnAxis);

 private:
  /// A packed matrix under any shape that keeps its two axes apart.
  struct Packed {
    std::optional<ops::PackedMatrix> matrix;
    bool transposed = false;
  };

  bool followGather(const Node& node);
  bool followPacked(const Node& node);
  bool followMovement(const Node& node, NarrowValue value);
  ValueId paddingOf(const Node& pad, const NarrowValue& value);

  const Graph& graph_;
  Rewriter& rewriter_;
  Builder& b_;
  std::vector<NarrowValue> values_;
  std::vector<Packed> packed_;
};

}  // namespace ocellus
