#include "runtime/workload.h"

#include "base/error.h"
#include "ops/control.h"
#include "ops/elementwise.h"
#include "passes/passes.h"

namespace ocellus {
namespace {

/// About 7 ms on one core. A trip to the GPU takes a browser up to 4.
constexpr double kFewestMultiplications = 2e8;
/// For an open size other than a batch: the side of an image, or any other length.
constexpr int64_t kTypicalSide = 320;
constexpr int64_t kTypicalLength = 32;

double countOf(const Shape& shape) {
  double count = 1;
  for (const int64_t size : shape) count *= static_cast<double>(size == kUnknown ? 1 : size);
  return count;
}

/// What a loop does is left out, since each of its iterations would make the trip.
double multiplicationsOf(const Graph& graph) {
  double total = 0;
  for (const Node& node : graph.nodes) {
    const Call call = graph.call(node);
    if (node.op == &ops::kBranch) {
      total += std::min(multiplicationsOf(call.subgraph("then")), multiplicationsOf(call.subgraph("otherwise")));
    } else if (ops::isAnchor(&node) && call.output().rank() != 0) {
      const Shape& result = call.output().shape();
      const double depth = node.op->findAttribute("groups") ? countOf(call.shape(1)) / countOf({call.shape(1)[0]})
                                                            : countOf({densePitch(call.shape(0))});
      total += countOf(result) * depth;
    }
  }
  return total;
}

}  // namespace

bool isWorthGpu(const Graph& graph, std::vector<Tensor> inputs) {
  const std::vector<Tensor> declared = inputs;
  for (Tensor& input : inputs) {
    Shape shape = input.shape();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == kUnknown) shape[axis] = axis == 0 ? 1 : (shape.size() == 4 ? kTypicalSide : kTypicalLength);
    }
    input = Tensor(input.dtype(), shape);
  }
  try {
    return multiplicationsOf(bindInputs(graph, inputs, false)) >= kFewestMultiplications;
  } catch (const Error&) {
    // The guesses do not suit the model.
    return multiplicationsOf(bindInputs(graph, declared, false)) >= kFewestMultiplications;
  }
}

}  // namespace ocellus
