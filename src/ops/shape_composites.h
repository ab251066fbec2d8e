// Rearrangements that several formats have, written once in primitives. Sizes that are not yet
// known become shape arithmetic in the graph, which is folded when a plan binds the shapes.
#pragma once

#include "ops/builder.h"
#include "ops/pad.h"

namespace ocellus::ops {

/// The product of the sizes of the axes from `first` up to `last`, as a vector of one Int64.
ValueId sizeOfAxes(Builder& b, ValueId x, size_t first, size_t last);
ValueId sizeOfAxis(Builder& b, ValueId x, int64_t axis);
/// All elements, as a vector of Int64.
ValueId asInt64List(Builder& b, ValueId x);
/// The size of one axis, as a number. Throws NotYetKnown while it is open.
int64_t knownSize(Builder& b, ValueId x, size_t axis);
/// Element i of a vector, as a vector of one.
ValueId element(Builder& b, ValueId vector, int64_t i);

/// Axis 1 moves to the end, and back.
Dims channelsLastOrder(size_t rank);
ValueId toChannelsLast(Builder& b, ValueId x);
ValueId toChannelsFirst(Builder& b, ValueId x);
ValueId swapLastAxes(Builder& b, ValueId x);
/// To two dimensions, split before `axis`.
ValueId flatten(Builder& b, ValueId x, size_t axis);

/// The axes of size 1. Throws NotYetKnown unless all sizes are known.
Dims unitAxes(const Builder& b, ValueId x);
ValueId stack(Builder& b, const Values& parts, int64_t axis);
Values unstack(Builder& b, ValueId x, int64_t axis, size_t count);
/// Into parts of these lengths, one of which may be -1 for "the rest".
Values split(Builder& b, ValueId x, int64_t axis, std::span<const int64_t> lengths);
/// Into equal parts; the last is shorter if the size does not divide.
Values splitEvenly(Builder& b, ValueId x, int64_t axis, size_t count);

/// TensorFlow's slice, where a size of -1 means "to the end".
ValueId sliceBySize(Builder& b, ValueId x, ValueId begin, ValueId size);

/// One bit for each entry of the slice, as TensorFlow defines them.
struct SliceMasks {
  int32_t begin;
  int32_t end;
  int32_t ellipsis;
  int32_t newAxis;
  int32_t shrink;
  /// Each end counts from where its slice starts.
  bool endIsOffset = false;
};
ValueId stridedSlice(Builder& b, ValueId x, ValueId begin, ValueId end, ValueId steps, const SliceMasks& masks);

/// `pairs` has (before, after) for each axis.
ValueId padByPairs(Builder& b, ValueId x, ValueId pairs, PadMode mode, ValueId value);

/// Whether the channels are ordered (row, column, depth) or (depth, row, column).
enum class BlockOrder : uint8_t { DepthLast, DepthFirst };
/// These two take and give [batch, height, width, channels].
ValueId depthToSpace(Builder& b, ValueId x, int64_t block, BlockOrder order);
ValueId spaceToDepth(Builder& b, ValueId x, int64_t block, BlockOrder order = BlockOrder::DepthLast);

/// TensorFlow's pair, on [batch, one axis for each of `blocks`, ...]. `pairs` has (before, after) for each
/// of those axes: zeros to add first, or elements to remove last.
ValueId spaceToBatch(Builder& b, ValueId x, const Dims& blocks, ValueId pairs);
ValueId batchToSpace(Builder& b, ValueId x, const Dims& blocks, ValueId pairs);

}  // namespace ocellus::ops
