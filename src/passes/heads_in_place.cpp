// Exporters arrange heads with any mix of reshapes, transposes, slices and expansions. Each of those is
// a strided region, so a strided view of its result is usually one of its input too.
#include <cmath>

#include "graph/alias_analysis.h"
#include "ops/attention.h"
#include "passes/passes.h"
#include "passes/patterns.h"

namespace ocellus {
namespace {

/// A view of a region's dense target as one of its source. There is none if a walk along one axis of
/// the view would carry from one axis of the region into the next.
std::optional<StridedView> viewOfSource(Region region, const Shape& extent, const StridedView& view) {
  mergeAxes(region.extent, {&region.source.strides, 1}, 1);
  Dims reached = Dims::filled(region.extent.size(), 0);
  const auto translate = [&](int64_t distance, int64_t steps) {
    int64_t translated = 0;
    for (size_t axis = reached.size(); axis-- > 0 && steps != 0; distance /= region.extent[axis]) {
      const int64_t digit = distance % region.extent[axis];
      reached[axis] += digit * steps;
      translated += digit * region.source.strides[axis];
    }
    return translated;
  };
  StridedView result{region.source.offset + translate(view.offset, 1), {}};
  for (size_t axis = 0; axis < extent.size(); ++axis)
    result.strides.append(translate(view.strides[axis], extent[axis] - 1));
  for (size_t axis = 0; axis < reached.size(); ++axis) {
    if (reached[axis] >= region.extent[axis] || region.source.strides[axis] < 0) return std::nullopt;
  }
  return result;
}

/// The heads in the input of a node that only moves data. `shape` is [batch, heads, sequence, depth].
std::optional<ops::HeadView> viewOfInput(const Call& call, const Shape& shape, const ops::HeadView& view) {
  if (call.op->regions == nullptr) return std::nullopt;
  const std::vector<Region> regions = call.op->regions(call, CallStrides::dense(call));
  if (regions.size() != 1 || regions[0].input != 0 ||
      elementCount(regions[0].extent) != elementCount(call.output().shape()) ||
      !sameWalk(regions[0].extent, regions[0].target.strides, denseStrides(regions[0].extent))) {
    return std::nullopt;
  }
  // Where an expansion repeats each head, the repeats become a group. They are the walk's last axis.
  const int64_t stored = shape[1] / view.group;
  for (const int64_t repeats : {int64_t{1}, elementCount(call.output().shape()) / elementCount(call.shape(0))}) {
    if (repeats == 0 || stored % repeats != 0) continue;
    Dims strides = view.strides;
    strides.append(strides[1]);
    strides[1] *= repeats;
    const auto source =
        viewOfSource(regions[0], {shape[0], stored / repeats, shape[2], shape[3], repeats}, {view.offset, strides});
    if (source && source->strides[4] == 0) return {{source->offset, source->strides.slice(0, 4), view.group * repeats}};
  }
  return std::nullopt;
}

void readInPlace(Graph& graph, const AliasAnalysis& aliases, Node& node) {
  ops::AttentionGeometry geometry(graph.call(node));
  if (geometry.keys == 0 || graph.shape(node.output()).contains(0)) return;
  for (const ops::AttentionInput input : {ops::kQuery, ops::kKey, ops::kValue}) {
    const Shape shape{geometry.batch, geometry.heads, input == ops::kQuery ? geometry.queries : geometry.keys,
                      input == ops::kValue ? geometry.valueDepth : geometry.depth};
    ValueId& value = node.inputs[input];
    for (const Node* producer; (producer = graph.producer(value)) != nullptr && !aliases.isPinned(*producer);) {
      if (const auto scaled = asScaled(graph, value); scaled && input != ops::kValue) {
        if (!std::isnormal(static_cast<float>(geometry.scale * scaled->number))) break;
        geometry.scale *= scaled->number;
        value = scaled->value;
      } else if (const auto view = viewOfInput(graph.call(*producer), shape, geometry.views[input])) {
        geometry.views[input] = *view;
        value = producer->inputs[0];
      } else {
        break;
      }
    }
  }
  geometry.storeIn(node);
}

}  // namespace

void readHeadsInPlace(Graph& graph) {
  const AliasAnalysis aliases(graph);
  for (Node& node : graph.nodes) {
    if (node.op == &ops::kAttention) readInPlace(graph, aliases, node);
  }
  removeDeadCode(graph);
}

}  // namespace ocellus
