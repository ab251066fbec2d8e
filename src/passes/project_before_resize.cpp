// Both are linear, and a resize's weights add up to one, so the two commute with the bias too.
#include <utility>

#include "graph/alias_analysis.h"
#include "ops/convolution.h"
#include "ops/resize.h"
#include "passes/passes.h"

namespace ocellus {
namespace {

bool isProjection(const Graph& graph, const Node& node) {
  if (node.op != &ops::kConv) return false;
  const Call call = graph.call(node);
  const auto isFixed = [&](ValueId id) { return id == kNone || graph.constant(id) || graph.values[id].prepared; };
  return call.shape(1).slice(1, 3) == Dims{1, 1} && call.dims("strides") == Dims{1, 1} &&
         call.program("epilogue").empty() && call.shape(0).slice(0, 3) == call.output().shape().slice(0, 3) &&
         isFixed(node.inputs[1]) && isFixed(node.inputs[2]);
}

bool gains(const Call& resize, const Call& projection) {
  // In multiplications, for one value: a resize, and the pass that an activation after it will need.
  constexpr double kResizeCost = 3;
  constexpr double kPassCost = 2;
  const double growth = static_cast<double>(resize.output().count()) / static_cast<double>(resize.input(0).count());
  const auto weights = static_cast<double>(projection.input(1).count());
  return weights / growth + static_cast<double>(projection.shape(1)[0]) * (kResizeCost + kPassCost) <
         weights + static_cast<double>(projection.shape(0)[3]) * kResizeCost;
}

}  // namespace

void projectBeforeResizing(Graph& graph) {
  const AliasAnalysis aliases(graph);
  const std::vector<uint32_t> uses = graph.countUses();
  for (Node& projection : graph.nodes) {
    if (!isProjection(graph, projection) || aliases.isPinned(projection)) continue;
    const ValueId between = projection.inputs[0];
    Node* resize = graph.producer(between);
    if (resize == nullptr || resize->op != &ops::kResize || uses[between] != 1 || aliases.isPinned(*resize)) continue;
    const Call call = graph.call(*resize);
    if (!ops::resizesPixelsOnly(call) || call.inputs[2] != nullptr || call.shape(0).contains(0) ||
        call.output().count() <= call.input(0).count() || !gains(call, graph.call(projection))) {
      continue;
    }
    Shape shape = call.shape(0);
    shape[3] = graph.shape(projection.output())[3];
    graph.values[between].tensor = Tensor(DType::Float32, shape);
    std::swap(projection, *resize);
    std::swap(projection.inputs[0], resize->inputs[0]);
    std::swap(projection.outputs, resize->outputs);
  }
}

}  // namespace ocellus
