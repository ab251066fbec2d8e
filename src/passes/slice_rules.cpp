#include "passes/slice_rules.h"

#include <algorithm>

#include "base/error.h"
#include "ops/addressing.h"
#include "ops/checks.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/view.h"
#include "passes/local_rules.h"

namespace ocellus {
namespace {

/// Where a slice with unit steps starts along `axis`, if it keeps all of every other axis.
std::optional<int64_t> startAlong(const Graph& graph, const Node* node, size_t axis) {
  if (node == nullptr || node->op != &ops::kSlice || !hasStaticShapes(graph, *node)) return std::nullopt;
  const Call call = graph.call(*node);
  const CallStrides strides = CallStrides::dense(call);
  Region region = node->op->regions(call, strides)[0];
  if (region.source.strides != strides.inputs[0] || region.extent.contains(0)) return std::nullopt;
  region.extent[axis] = call.shape(0)[axis];
  if (region.extent != call.shape(0)) return std::nullopt;
  return region.source.offset / strides.inputs[0][axis];
}

/// Values that, joined along the axis, are x from `start` up to `end`. It sees through a concatenation.
Values piecesOf(Builder& b, ValueId x, size_t axis, int64_t start, int64_t end) {
  const Node* producer = b.graph().producer(x);
  const bool isJoined =
      producer != nullptr && producer->op == &ops::kConcat && ops::axisOf(b.graph().call(*producer)) == axis;
  Values pieces;
  for (const ValueId part : isJoined ? Values(producer->inputs) : Values{x}) {
    const int64_t size = b.shape(part)[axis];
    const int64_t first = std::max<int64_t>(start, 0);
    const int64_t last = std::min(end, size);
    if (first < last)
      pieces.push_back(last - first == size ? part : ops::sliceAxis(b, part, static_cast<int64_t>(axis), first, last));
    start -= size;
    end -= size;
  }
  return pieces;
}

struct Block {
  Dims start;
  Shape extent;
};

/// The block that the updates of a scatter fill in row-major order, if there is one.
std::optional<Block> blockOf(const Call& call) {
  const ops::SliceWalk walk = ops::walkOf(call);
  const auto slices = static_cast<size_t>(elementCount(walk.extent));
  const Shape& shape = call.shape(0);
  const Dims strides = denseStrides(shape);
  const int64_t first = ops::offsetOfSlice(walk, call.input(1), 0);
  const int64_t last = ops::offsetOfSlice(walk, call.input(1), slices - 1) + static_cast<int64_t>(walk.sliceLength) - 1;
  Block block;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    block.start.append(first / strides[axis] % shape[axis]);
    block.extent.append(std::max<int64_t>(last / strides[axis] % shape[axis] - block.start[axis] + 1, 0));
  }
  if (elementCount(block.extent) != elementCount(call.shape(2))) return std::nullopt;
  for (size_t i = 1; i < slices; ++i) {
    const int64_t place = first + offsetOfOrdinal(i * walk.sliceLength, block.extent, strides, shape.size());
    if (ops::offsetOfSlice(walk, call.input(1), i) != place) return std::nullopt;
  }
  return block;
}

/// x with the block replaced. Along the axes before `axis`, x is already no larger than the block.
ValueId withBlock(Builder& b, ValueId x, ValueId updates, const Block& block, size_t axis) {
  if (b.shape(x) == block.extent) return updates;
  const int64_t start = block.start[axis];
  const int64_t end = start + block.extent[axis];
  const int64_t size = b.shape(x)[axis];
  if (end - start == size) return withBlock(b, x, updates, block, axis + 1);
  Values parts = piecesOf(b, x, axis, 0, start);
  parts.push_back(withBlock(b, ops::sliceAxis(b, x, static_cast<int64_t>(axis), start, end), updates, block, axis + 1));
  for (const ValueId piece : piecesOf(b, x, axis, end, size)) parts.push_back(piece);
  return ops::concat(b, parts, static_cast<int64_t>(axis));
}

}  // namespace

ValueId gatherAsSlice(Builder& b, const Node& node) {
  const Graph& graph = b.graph();
  if (!ops::isPlainGather(graph.call(node)) || !hasStaticShapes(graph, node)) return kNone;
  const Tensor* indices = graph.constant(node.inputs[1]);
  if (indices == nullptr || indices->count() != 1) return kNone;
  const size_t axis = ops::axisOf(graph.call(node));
  const int64_t size = graph.shape(node.inputs[0])[axis];
  const int64_t index = indices->integer(0) + (indices->integer(0) < 0 ? size : 0);
  if (index < 0 || index >= size) return kNone;
  return ops::reshapeTo(b, ops::sliceAxis(b, node.inputs[0], static_cast<int64_t>(axis), index, index + 1),
                        graph.shape(node.output()));
}

ValueId scatterAsConcat(Builder& b, const Node& node) {
  if (node.op != &ops::kScatter || !hasStaticShapes(b.graph(), node)) return kNone;
  const Call call = b.graph().call(node);
  if (call.choice<ops::Update>("update") != ops::Update::Replace || !call.input(1).hasData() ||
      elementCount(call.shape(2)) <= 0)
    return kNone;
  try {
    const std::optional<Block> block = blockOf(call);
    return block ? withBlock(b, node.inputs[0], ops::reshapeTo(b, node.inputs[2], block->extent), *block, 0) : kNone;
  } catch (const Error& error) {
    // A bad index is for the run to report, should it get that far.
    if (error.code() != ErrorCode::InvalidInput) throw;
    return kNone;
  }
}

ValueId sliceOfPart(Builder& b, const Node& node) {
  const Graph& graph = b.graph();
  const Node* whole = node.op == &ops::kSlice ? graph.producer(node.inputs[0]) : nullptr;
  if (whole == nullptr || whole->op != &ops::kConcat) return kNone;
  const size_t axis = ops::axisOf(graph.call(*whole));
  const std::optional<int64_t> start = startAlong(graph, &node, axis);
  if (!start) return kNone;
  const Values pieces = piecesOf(b, node.inputs[0], axis, *start, *start + graph.shape(node.output())[axis]);
  return pieces.size() == 1 ? pieces[0] : kNone;
}

ValueId rejoinSlices(Builder& b, const Node& node) {
  const Graph& graph = b.graph();
  if (node.op != &ops::kConcat) return kNone;
  const size_t axis = ops::axisOf(graph.call(node));
  Values parts;
  for (size_t first = 0; first < node.inputs.size();) {
    ValueId whole = kNone;
    int64_t covered = 0;
    size_t last = first;
    for (; last < node.inputs.size(); ++last) {
      const Node* slice = graph.producer(node.inputs[last]);
      if (startAlong(graph, slice, axis) != covered || (whole != kNone && slice->inputs[0] != whole)) break;
      whole = slice->inputs[0];
      covered += graph.shape(slice->output())[axis];
    }
    const bool complete = whole != kNone && covered == graph.shape(whole)[axis];
    parts.push_back(complete ? whole : node.inputs[first]);
    first = complete ? last : first + 1;
  }
  return parts == node.inputs ? kNone : ops::concat(b, parts, static_cast<int64_t>(axis));
}

}  // namespace ocellus
