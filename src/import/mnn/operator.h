// Every MNN tensor has a layout tag. NC4HW4 has the axes of NCHW and differs only in storage, so
// here it is plain NCHW, and the tag is kept for the few operators that look at it.
#pragma once

#include "import/importer.h"
#include "import/mnn/graph_scope.h"
#include "ops/indexing.h"
#include "ops/window.h"

namespace ocellus::mnn {

/// An offset into the weight file, and the sizes of the parts that follow each other there.
using External = flatbuffers::Vector<int64_t>;

struct Op : SourceOperator {
  const wire::Op& wire;
  GraphScope& scope;
  /// The tag of the results; that of input 0 unless the translation changes it.
  Layout resultLayout = Layout::NCHW;
  /// Those of the first results, where they differ from each other.
  std::vector<Layout> resultLayouts = {};

  /// For an input that exists.
  Layout layoutOf(size_t i) const;
  Tagged tagged(size_t i) const { return {input(i), layoutOf(i)}; }
  /// Gives the results the tag of input i, and returns `result`.
  ValueId taggedLike(size_t i, ValueId result);
  /// As `many`.
  ValueId manyTagged(std::span<const Tagged> results);
  /// Null unless the model is static.
  const wire::TensorNote* noteOfResult(size_t i) const;

  /// As `ModelAssembler::addState`.
  void addState(const Tensor& initial, FunctionRef<ValueId(ValueId)> update) const;

  size_t channelAxis() const;
  /// Applies `body` to input 0 with its channels last, whatever its tag.
  ValueId onChannelsLast(FunctionRef<ValueId(ValueId)> body) const;
  /// The same as [batch, height, width, channels], where missing axes count as 1.
  ValueId onImage(FunctionRef<ValueId(ValueId)> body) const;

  /// A part of the weight file if `external` has it, and otherwise `bytes`. It need not be aligned.
  Bytes stored(Bytes bytes, const External* external, uint32_t part) const;
  /// A constant vector, or kNone for an empty one.
  ValueId floats(const flatbuffers::Vector<float>* values, const External* external = nullptr, uint32_t part = 0) const;
};

using Table = std::span<const Translation<wire::OpType, Op>>;

Table arrayOperators();
Table controlOperators();
Table convolutionOperators();
Table detectionOperators();
Table imageOperators();
Table indexOperators();
Table linearAttentionOperators();
Table mathOperators();
Table normOperators();
Table quantizedOperators();
Table recurrentOperators();
Table regionOperators();
Table spatialOperators();
Table tensorOperators();
Table transformerOperators();
std::span<const Table> allTables();

/// The type that a tensor has when MNN runs: int64 and bool are int32, and all floats are float32.
DType dtypeOf(wire::ElementType type);
ValueId asInt32(Builder& b, ValueId x);
/// What ConvertTensor does.
ValueId convertLayout(Builder& b, ValueId x, Layout from, Layout to);

/// From the padding and strides of a table with two spatial axes.
template <class Geometry>
ops::Window planeWindow(const Geometry& geometry, wire::PadRule rule, const Dims& pads) {
  ops::Window window{.strides = {geometry.stride_y(), geometry.stride_x()}};
  if (rule == wire::PadRule::Same) window.padding = ops::Padding::SameUpper;
  if (rule != wire::PadRule::Explicit) return window;
  // `pads` is (top, left, bottom, right) and overrides the symmetric amounts.
  window.before = pads.size() >= 4 ? pads.slice(0, 2) : Dims{geometry.pad_y(), geometry.pad_x()};
  window.after = pads.size() >= 4 ? pads.slice(2, 4) : window.before;
  return window;
}

/// `pads` has one amount for each axis, or all amounts before and then all after.
ops::Window volumeWindow(const Dims& strides, wire::PadRule rule, const Dims& pads);

// Translations that several tables use.
ValueId applyUnary(Builder& b, int32_t code, ValueId x);
ValueId applyBinary(Builder& b, int32_t code, ValueId x, ValueId y);
/// From the code of a binary function, or -1.
ops::Update updateFor(int32_t code);
ops::Window convolutionWindow(const wire::ConvGeometry& geometry);
/// A convolution of [batch, height, width, channels] with the weights and the bias in `stored`.
ValueId convolve(const Op& op, const wire::Conv& stored, ValueId image);
/// With one scale for each position of the last axes, or with none.
ValueId normalizeLast(const Op& op, const wire::LayerNorm& stored, ValueId x, size_t axes);
ValueId reshapeTensor(Op& op);
/// The results of a While that is a recurrent layer as the converter writes one.
std::optional<Values> recurrentLoop(const Op& op, const wire::Subgraph& body);
/// A While without subgraphs.
ValueId regionLoop(Op& op);

}  // namespace ocellus::mnn
