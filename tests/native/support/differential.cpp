#include "support/differential.h"

#include "graph/printer.h"

namespace ocellus::test {

Kernels expectSameAsReference(const Tensors& inputs, GraphRecipe recipe, double tolerance) {
  const Graph graph = graphOf(inputs, recipe);
  const Tensors expected = runOn(*sessionOf(graph, referenceOptions()), inputs);
  const auto plain = sessionOf(graph, {.reuseBuffers = false});
  const Tensors actual = runOn(*plain, inputs);
  const Tensors threaded = runOn(*sessionOf(graph, {.cpu = {.threads = 3, .poisonDeadBuffers = true}}), inputs);
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_TRUE(isClose(actual[i], expected[i], tolerance))
        << printGraph(graph) << printGraph(plain->plans()[0]->graph);
    EXPECT_TRUE(hasSameBits(threaded[i], actual[i])) << printGraph(plain->plans()[0]->graph);
  }
  const std::vector<std::string> kernels = kernelsOf(*plain);
  return {kernels.begin(), kernels.end()};
}

}  // namespace ocellus::test
