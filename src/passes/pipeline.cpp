#include "passes/passes.h"

namespace ocellus {

Graph simplifyModel(Graph graph) {
  removeDeadCode(graph);
  useIntegers(graph);
  graph = cancelTransposes(graph);
  foldPads(graph);
  foldScales(graph);
  return graph;
}

Graph optimizeForShapes(const Graph& graph) {
  Graph result = cancelTransposes(graph);
  foldPads(result);
  projectBeforeResizing(result);
  readHeadsInPlace(result);
  fuse(result);
  return result;
}

}  // namespace ocellus
