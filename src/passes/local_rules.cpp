// Each rule looks at one node and its producers, and gives a replacement or kNone.
#include "passes/local_rules.h"

#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/pool.h"
#include "ops/reduction.h"
#include "ops/resize.h"
#include "ops/view.h"
#include "passes/convolution_rules.h"
#include "passes/recognition.h"
#include "passes/reduction_rules.h"
#include "passes/slice_rules.h"

namespace ocellus {
namespace {

/// Data movement that leaves all elements in order is a reshape, or nothing; so is a chain of them.
ValueId asReshape(Builder& b, const Node& node) {
  const Graph& graph = b.graph();
  if (!hasStaticShapes(graph, node)) return kNone;
  const Shape& shape = graph.shape(node.output());
  ValueId source = node.inputs[0];
  if (!keepsOrder(graph.call(node))) return kNone;
  if (const Node* before = graph.producer(source); before && ops::isReshaping(*before)) source = before->inputs[0];
  if (graph.shape(source) == shape) return source;
  return source == node.inputs[0] && ops::isReshaping(node) ? kNone : ops::reshapeTo(b, source, shape);
}

ValueId poolAsReduction(Builder& b, const Node& node) {
  if (node.op != &ops::kPool || !hasStaticShapes(b.graph(), node)) return kNone;
  const Call call = b.graph().call(node);
  for (const ops::WindowAxis& axis : ops::poolWindow(call)) {
    if (axis.output != 1 || axis.kernel != axis.input || axis.span() != axis.input || axis.before != 0) return kNone;
  }
  if (call.choice<ops::PoolKind>("kind") == ops::PoolKind::Sum) return kNone;
  const bool largest = call.choice<ops::PoolKind>("kind") == ops::PoolKind::Max;
  return ops::reduce(b, node.inputs[0], largest ? ops::Reduction::Max : ops::Reduction::Mean, {1, 2}, true);
}

ValueId productAsSilu(Builder& b, const Node& node) {
  if (ops::soleFunction(&node) != Function::Multiply) return kNone;
  for (const size_t side : {0, 1}) {
    const Node* gate = b.graph().producer(node.inputs[side]);
    if (ops::soleFunction(gate) == Function::Sigmoid && gate->inputs[0] == node.inputs[1 - side]) {
      return ops::apply(b, Function::Silu, {gate->inputs[0]});
    }
  }
  return kNone;
}

ValueId powerAsProduct(Builder& b, const Node& node) {
  if (ops::soleFunction(&node) != Function::Power) return kNone;
  const ValueId x = node.inputs[0];
  const Tensor* exponent = b.graph().constant(node.inputs[1]);
  if (exponent == nullptr || exponent->count() != 1 || exponent->rank() > b.rank(x)) return kNone;
  if (exponent->real(0) != 2 && exponent->real(0) != 3) return kNone;
  const ValueId square = ops::apply(b, Function::Multiply, {x, x});
  return exponent->real(0) == 2 ? square : ops::apply(b, Function::Multiply, {square, x});
}

}  // namespace

bool hasStaticShapes(const Graph& graph, const Node& node) {
  return isStatic(graph.shape(node.output())) && isStatic(graph.shape(node.inputs[0]));
}

ValueId applyLocalRules(Builder& b, ValueId value) {
  // A copy, since a rule that adds nodes moves the graph's own.
  const Node node = *b.graph().producer(value);
  for (const auto rule : {asReshape, gatherAsSlice, scatterAsConcat, sliceOfPart, poolAsReduction, rejoinSlices,
                          productAsSilu, powerAsProduct, recognizeLayerNorm, recognizeGelu, recognizeHardSwish,
                          recognizeAttention, ops::resizeAxisByAxis, reduceInStages, rankAsFloats,
                          transposedAsConvolution, singleOutputAsDepthwise, multiplierAsRepeats, finishBeforeReshape}) {
    if (const ValueId replacement = rule(b, node); replacement != kNone) return replacement;
  }
  return value;
}

}  // namespace ocellus
