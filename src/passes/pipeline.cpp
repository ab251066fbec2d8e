#include "passes/passes.h"
#include "passes/rewriter.h"

namespace ocellus {

Graph simplifyModel(Graph graph) {
  removeDeadCode(graph);
  graph = cancelTransposes(graph);
  foldPads(graph);
  foldScales(graph);
  return graph;
}

Graph optimizeForShapes(const Graph& graph) {
  Graph result = cancelTransposes(graph);
  foldPads(result);
  readHeadsInPlace(result);
  fuse(result);
  return result;
}

Graph bindShapes(const Graph& graph, std::span<const Shape> inputShapes, bool simplify) {
  Rewriter rewriter(graph, inputShapes, simplify);
  return rewriter.run([&](const Node& node) { rewriter.copy(node); });
}

}  // namespace ocellus
