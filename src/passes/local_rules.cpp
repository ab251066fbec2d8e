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

namespace ocellus {
namespace {

bool hasStaticShapes(const Graph& graph, const Node& node) {
  return isStatic(graph.shape(node.output())) && isStatic(graph.shape(node.inputs[0]));
}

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

/// A tensor that is split and then concatenated in order can go in whole, which needs no copy.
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

ValueId applyLocalRules(Builder& b, ValueId value) {
  // A copy, since a rule that adds nodes moves the graph's own.
  const Node node = *b.graph().producer(value);
  for (const auto rule : {asReshape, gatherAsSlice, poolAsReduction, rejoinSlices, productAsSilu, powerAsProduct,
                          recognizeLayerNorm, recognizeGelu, recognizeAttention, ops::resizeAxisByAxis, reduceInStages,
                          rankAsFloats, transposedAsConvolution, finishBeforeReshape}) {
    if (const ValueId replacement = rule(b, node); replacement != kNone) return replacement;
  }
  return value;
}

}  // namespace ocellus
