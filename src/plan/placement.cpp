// Finds the copies that need not happen. Both cases are read off an operator's regions:
// an input can be produced inside the output, or the output can be a view of the input.
#include "graph/alias_analysis.h"
#include "plan/memory_plan.h"

namespace ocellus {
namespace {

class Placer {
 public:
  Placer(const Graph& graph, AcceptsPitch acceptsPitch)
      : graph_(graph), aliases_(graph), mayHavePitch_(graph.values.size(), true) {
    for (ValueId id = 0; id < graph.values.size(); ++id) placements_.push_back({id, 0, densePitch(graph.shape(id))});
    for (const ValueId output : graph.outputs) mayHavePitch_[output] = false;
    for (const Node& node : graph.nodes) {
      if (acceptsPitch(node)) continue;
      for (const ValueId output : node.outputs) mayHavePitch_[output] = false;
      for (const ValueId input : node.inputs) {
        if (input != kNone) mayHavePitch_[input] = false;
      }
    }
  }

  /// In these orders, the value that a placement refers to always has its final place already.
  std::vector<Placement> run() {
    for (size_t i = graph_.nodes.size(); i-- > 0;) embedInputs(graph_.nodes[i]);
    for (const Node& node : graph_.nodes) placeView(node);
    return std::move(placements_);
  }

 private:
  bool isUnplaced(ValueId value) const { return graph_.producer(value) && placements_[value].root == value; }

  static bool mayBeView(const Node& node) { return node.op->regions != nullptr && outputMayAlias(node, 0, 0); }

  std::vector<Region> regionsOf(const Node& node) const {
    return node.op->regions(graph_.call(node), stridesOf(graph_, placements_, node));
  }

  /// Puts `value` where `view` points inside `host`, if the strides are ones that it can have.
  void placeInside(ValueId value, ValueId host, const StridedView& view) {
    const Shape& shape = graph_.shape(value);
    const Placement& outer = placements_[host];
    int64_t pitch = densePitch(shape);
    if (!sameWalk(shape, view.strides, denseStrides(shape))) {
      pitch = outer.pitch;
      if (!mayHavePitch_[value] || pitch < shape.back() || !sameWalk(shape, view.strides, pitchedStrides(shape, pitch)))
        return;
    }
    const auto size = static_cast<int64_t>(elementSize(graph_.tensor(value).dtype()));
    placements_[value] = {outer.root, outer.offset + view.offset * size, pitch};
  }

  /// The value that this one is only a reshape of, whose producer does the writing.
  ValueId beneathReshapes(ValueId value) const {
    for (;;) {
      const Node& node = *graph_.producer(value);
      if (!mayBeView(node) || !isUnplaced(node.inputs[0]) || !keepsOrder(graph_.call(node))) return value;
      value = node.inputs[0];
    }
  }

  void embedInputs(const Node& node) {
    if (node.op->regions == nullptr || mayBeView(node) || aliases_.isPinned(node)) return;
    for (const Region& region : regionsOf(node)) {
      const ValueId input = node.inputs[region.input];
      const Shape& shape = graph_.shape(input);
      if (!isUnplaced(input) || shape.contains(0) || region.extent != shape || region.source.offset != 0 ||
          !sameWalk(shape, region.source.strides, denseStrides(shape))) {
        continue;
      }
      if (sameWalk(shape, region.target.strides, denseStrides(shape))) {
        const ValueId written = beneathReshapes(input);
        placeInside(written, node.output(), {region.target.offset, denseStrides(graph_.shape(written))});
      } else {
        placeInside(input, node.output(), region.target);
      }
    }
  }

  void placeView(const Node& node) {
    if (!mayBeView(node) || !isUnplaced(node.output()) || graph_.shape(node.output()).contains(0)) return;
    const std::vector<Region> regions = regionsOf(node);
    if (regions.size() == 1) placeInside(node.output(), node.inputs[0], regions[0].source);
  }

  const Graph& graph_;
  AliasAnalysis aliases_;
  std::vector<bool> mayHavePitch_;
  std::vector<Placement> placements_;
};

}  // namespace

CallStrides stridesOf(const Graph& graph, const std::vector<Placement>& placements, const Node& node) {
  const auto of = [&](ValueId id) {
    return id == kNone ? Dims() : pitchedStrides(graph.shape(id), placements[id].pitch);
  };
  CallStrides strides{{}, of(node.outputs.empty() ? kNone : node.output())};
  for (const ValueId input : node.inputs) strides.inputs.push_back(of(input));
  return strides;
}

std::vector<Region> regionsToCopy(const Graph& graph, const std::vector<Placement>& placements, const Node& node) {
  std::vector<Region> regions = node.op->regions(graph.call(node), stridesOf(graph, placements, node));
  const Placement& target = placements[node.output()];
  const auto size = static_cast<int64_t>(elementSize(graph.tensor(node.output()).dtype()));
  std::erase_if(regions, [&](const Region& region) {
    const Placement& source = placements[node.inputs[region.input]];
    return region.extent.contains(0) ||
           (source.root == target.root &&
            source.offset + region.source.offset * size == target.offset + region.target.offset * size &&
            sameWalk(region.extent, region.source.strides, region.target.strides));
  });
  return regions;
}

std::vector<Placement> placeValues(const Graph& graph, AcceptsPitch acceptsPitch) {
  return Placer(graph, acceptsPitch).run();
}

}  // namespace ocellus
