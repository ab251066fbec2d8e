#include "passes/convolution_rules.h"

#include <algorithm>

#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/pad.h"
#include "ops/view.h"
#include "passes/local_rules.h"

namespace ocellus {
namespace {

/// Whether the value comes from a convolution, through no more elementwise work than an epilogue holds.
bool followsConvolution(const Graph& graph, ValueId value) {
  const Node* node = graph.producer(value);
  for (size_t depth = 0; depth < kMaxProgramSize && node != nullptr && node->op == &ops::kElementwise; ++depth) {
    const Node* latest = nullptr;
    for (const ValueId input : node->inputs) {
      const Node* producer = graph.producer(input);
      if (producer == nullptr || ops::isReshaping(*producer) || graph.shape(input) != graph.shape(value)) continue;
      if (latest == nullptr || producer > latest) latest = producer;
    }
    node = latest;
  }
  return node != nullptr && (node->op == &ops::kConv || node->op == &ops::kConvTranspose);
}

ValueId simplified(Builder& b, ValueId value) { return b.graph().producer(value) ? applyLocalRules(b, value) : value; }

/// Puts stride - 1 zeros after each pixel, along the height and the width.
ValueId spreadOut(Builder& b, ValueId x, const Dims& strides) {
  if (strides == Dims{1, 1}) return x;
  const ValueId shape = ops::apply(b, Function::Multiply, {ops::shapeOf(b, x), b.list({1, strides[0], strides[1], 1})});
  const ValueId padded = ops::pad(b, ops::unsqueeze(b, x, {2, 4}), {2, 4}, b.list({0, 0}),
                                  b.list({strides[0] - 1, strides[1] - 1}), ops::PadMode::Constant, kNone);
  return ops::reshape(b, padded, shape);
}

}  // namespace

ValueId finishBeforeReshape(Builder& b, const Node& node) {
  if (node.op != &ops::kElementwise) return kNone;
  const Graph& graph = b.graph();
  const Shape& shape = graph.shape(node.output());
  if (shape.empty() || !isStatic(shape)) return kNone;
  Shape inner;
  for (const ValueId input : node.inputs) {
    const Shape& operand = graph.shape(input);
    const int64_t count = elementCount(operand);
    if (operand != shape && count != 1 && (count != shape.back() || operand.back() != count)) return kNone;
    // The node is where it should be. This also ends the recursion below.
    if (operand == shape && followsConvolution(graph, input)) return kNone;
    const Node* reshape = graph.producer(input);
    if (operand == shape && reshape && ops::isReshaping(*reshape) && followsConvolution(graph, reshape->inputs[0])) {
      inner = graph.shape(reshape->inputs[0]);
    }
  }
  if (inner.empty() || !isStatic(inner) || inner.back() != shape.back()) return kNone;
  Values operands;
  for (const ValueId input : node.inputs) {
    operands.push_back(simplified(b, ops::reshapeTo(b, input, graph.shape(input) == shape ? inner : Shape{-1})));
  }
  return ops::reshapeTo(b, simplified(b, b.emit(ops::kElementwise, operands, node.attributes)), shape);
}

ValueId singleOutputAsDepthwise(Builder& b, const Node& node) {
  if (node.op != &ops::kConv) return kNone;
  const Call call = b.graph().call(node);
  const Shape weight = call.shape(1);
  if (!call.input(1).hasData() || !call.program("epilogue").empty() || weight[0] != 1 || weight[1] * weight[2] < 4 ||
      weight[3] < 4) {
    return kNone;
  }
  Node depthwise = node;
  *depthwise.findAttribute("groups") = weight[3];
  const ValueId taps = ops::transpose(b, node.inputs[1], {3, 1, 2, 0});
  const ValueId channels = b.emit(ops::kConv, Values{node.inputs[0], taps, kNone}, depthwise.attributes);
  return ops::conv(b, channels, ops::expand(b, b.scalar(1), b.list({1, 1, 1, weight[3]})), node.inputs[2], {}, 1);
}

ValueId multiplierAsRepeats(Builder& b, const Node& node) {
  constexpr int64_t kMaxMultiplier = 7;
  if (node.op != &ops::kConv) return kNone;
  const Call call = b.graph().call(node);
  const int64_t outputs = call.shape(1)[0];
  const int64_t groups = call.integer("groups");
  const int64_t multiplier = outputs / groups;
  if (!call.input(1).hasData() || call.shape(1)[3] != 1 || outputs < 4 || multiplier < 2 || multiplier > kMaxMultiplier)
    return kNone;
  const Tensor sources = Tensor::allocate(DType::Int32, {outputs});
  for (int64_t i = 0; i < outputs; ++i) sources.store(static_cast<size_t>(i), {.integer = i / multiplier});
  Node depthwise = node;
  ValueId x = node.inputs[0];
  // The gather would take any number of channels.
  if (call.shape(0)[3] == kUnknown) x = ops::reshape(b, x, b.list({0, 0, 0, groups}), ops::ZeroSize::CopiesInput);
  depthwise.inputs[0] = ops::gather(b, x, b.constant(sources), 3);
  *depthwise.findAttribute("groups") = outputs;
  return b.emit(ops::kConv, depthwise.inputs, depthwise.attributes);
}

ValueId transposedAsConvolution(Builder& b, const Node& node) {
  if (node.op != &ops::kConvTranspose) return kNone;
  const Call call = b.graph().call(node);
  const Shape& weight = call.shape(1);
  const Dims& strides = call.dims("strides");
  const int64_t groups = call.integer("groups");
  // Each inserted zero is work too, but with this many channels less than a product for each channel is.
  const bool depthwise = weight[3] == 1 && weight[0] == groups && groups >= 4 && strides[0] * strides[1] <= 16;
  if (!call.input(1).hasData() || call.inputs[3] != nullptr || !call.program("epilogue").empty() ||
      call.choice<ops::Padding>("padding") != ops::Padding::Explicit || (strides != Dims{1, 1} && !depthwise)) {
    return kNone;
  }
  ops::Window window{.dilations = call.dims("dilations")};
  for (size_t i = 0; i < 2; ++i) {
    const int64_t reach = (weight[i + 1] - 1) * window.dilations[i];
    window.before[i] = reach - call.dims("before")[i];
    window.after[i] = reach - call.dims("after")[i] + call.dims("extra")[i] - (strides[i] - 1);
    if (std::min(window.before[i], window.after[i]) < 0) return kNone;
  }
  const ValueId reversed =
      ops::slice(b, node.inputs[1], {1, 2}, b.list({-1, -1}), b.list({INT64_MIN, INT64_MIN}), b.list({-1, -1}));
  return ops::conv(b, spreadOut(b, node.inputs[0], strides), reversed, node.inputs[2], window, groups);
}

}  // namespace ocellus
