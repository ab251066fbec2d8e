#include "passes/reduction_rules.h"

#include <algorithm>

#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/reduction.h"
#include "ops/search.h"

namespace ocellus {

using ops::Reduction;

ValueId reduceInStages(Builder& b, const Node& node) {
  ValueId x = node.inputs[0];
  if (node.op != &ops::kReduce || elementCount(b.shape(x)) <= 0) return kNone;
  const Call call = b.graph().call(node);
  const auto kind = call.choice<Reduction>("kind");
  if (kind == Reduction::Mean && !isFloat(b.dtype(x))) return kNone;
  const Shape shape = b.shape(x);
  const Dims axes = ops::axesOf(call);
  std::vector<Dims> groups;
  bool apart = true;
  for (const int64_t axis : Dims::range(0, shape.size())) {
    if (shape[axis] == 1) continue;
    if (axes.contains(axis)) (apart ? groups.emplace_back() : groups.back()).append(axis);
    apart = !axes.contains(axis);
  }
  if (groups.size() < 2) return kNone;
  // The largest goes first, and so leaves the least for the others.
  while (!groups.empty()) {
    const auto largest =
        std::ranges::max_element(groups, {}, [&](const Dims& group) { return elementCount(shape.permuted(group)); });
    x = ops::reduce(b, x, kind, *largest, true);
    groups.erase(largest);
  }
  return x;
}

ValueId rankAsFloats(Builder& b, const Node& node) {
  const ValueId x = node.inputs[0];
  const bool givesValues = node.op == &ops::kReduce;
  if (!givesValues && node.op != &ops::kArgReduce && node.op != &ops::kTopK) return kNone;
  // The extreme of no elements depends on the type.
  if (elementSize(b.dtype(x)) > 2 || elementCount(b.shape(x)) <= 0) return kNone;
  if (givesValues) {
    const auto kind = b.graph().call(node).choice<Reduction>("kind");
    if (kind != Reduction::Max && kind != Reduction::Min) return kNone;
  }
  Values inputs = node.inputs;
  inputs[0] = ops::cast(b, x, DType::Float32);
  return ops::cast(b, b.emit(*node.op, inputs, node.attributes), b.dtype(node.output()));
}

}  // namespace ocellus
