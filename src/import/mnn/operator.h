// Every MNN tensor has a layout tag. NC4HW4 has the axes of NCHW and differs only in storage, so
// here it is plain NCHW, and the tag is kept for the few operators that look at it.
#pragma once

#include "import/flatbuffer_views.h"
#include "import/importer.h"
#include "mnn_generated.h"

namespace ocellus::mnn {

using wire::Layout;

struct Op : SourceOperator {
  const wire::Op& wire;
  const std::vector<Layout>& layouts;
  /// The tag of the results; that of input 0 unless the translation changes it.
  Layout resultLayout;

  /// For an input that exists.
  Layout layoutOf(size_t i) const;
  /// Gives the results the tag of input i, and returns `result`.
  ValueId taggedLike(size_t i, ValueId result);
  size_t channelAxis() const;
  /// Applies `body` to input 0 as [batch, height, width, channels], whatever its tag and rank.
  ValueId onImage(FunctionRef<ValueId(ValueId)> body) const;
  /// A constant vector, or kNone for an empty one.
  ValueId floats(const flatbuffers::Vector<float>* values) const;
};

using Table = std::span<const Translation<wire::OpType, Op>>;

Table neuralOperators();
Table mathOperators();
Table tensorOperators();
Table imageOperators();
std::span<const Table> allTables();

/// The type that a tensor has when MNN runs: int64 and bool are int32, and all floats are float32.
DType dtypeOf(wire::ElementType type);
/// What ConvertTensor does.
ValueId convertLayout(Builder& b, ValueId x, Layout from, Layout to);
void rejectExternalWeights(const flatbuffers::Vector<int64_t>* external);

}  // namespace ocellus::mnn
