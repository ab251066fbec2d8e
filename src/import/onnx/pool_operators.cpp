// Pools over windows and over boxes, and the suppression of boxes.
#include "base/arithmetic.h"
#include "import/onnx/window.h"
#include "ops/checks.h"
#include "ops/crop.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/shape_composites.h"
#include "ops/spatial.h"
#include "ops/suppression.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;

ValueId averagePool(Op& op) {
  const PoolOptions options =
      poolOptions(op, op.flag("count_include_pad") ? PoolKind::AverageWithPadding : PoolKind::Average);
  return toChannelsFirst(op.b, spatialPool(op.b, toChannelsLast(op.b, op.input(0)), options));
}

ValueId maxPool(Op& op) {
  Builder& b = op.b;
  const PoolOptions options = poolOptions(op, PoolKind::Max);
  const bool columnMajor = op.flag("storage_order");
  const ValueId x = toChannelsLast(b, op.input(0));
  const ValueId maxima = toChannelsFirst(b, spatialPool(b, x, options));
  if (op.outputCount() < 2) return maxima;

  // The indices count through the whole input.
  const size_t rank = b.rank(x);
  const ValueId inPlane = toChannelsFirst(b, spatialLabelOfMax(b, x, pixelPositions(b, x, columnMajor), options));
  const ValueId planes =
      range(b, b.scalar(0, DType::Int64), sizeOfAxes(b, op.input(0), 0, 2), b.scalar(1, DType::Int64));
  const ValueId starts = apply(b, Function::Multiply, {planes, sizeOfAxes(b, op.input(0), 2, rank)});
  const ValueId shape =
      concat(b, {sliceAxis(b, shapeOf(b, op.input(0)), 0, 0, 2), b.list(Dims::filled(rank - 2, 1))}, 0);
  return op.many({maxima, apply(b, Function::Add, {inPlane, reshape(b, starts, shape)})});
}

bool comesFromPool(const Graph& graph, ValueId indices) {
  const Node* node = graph.producer(indices);
  while (node != nullptr && node->op != &kLabelOfMax && !node->inputs.empty() && node->inputs[0] != kNone) {
    node = graph.producer(node->inputs[0]);
  }
  return node != nullptr && node->op == &kLabelOfMax;
}

ValueId maxUnpool(Op& op) {
  Builder& b = op.b;
  const PoolOptions options = poolOptions(op, PoolKind::Max);
  const Window& window = options.window;
  require(options.kernel.size() == window.strides.size(), "the kernel size ", options.kernel, " is not valid");
  Dims factors{1, 1};
  Dims terms{0, 0};
  for (size_t i = 0; i < options.kernel.size(); ++i) {
    factors.append(window.strides[i]);
    terms.append(checkedAdd(options.kernel[i], -window.strides[i] - window.before[i] - window.after[i]));
  }
  const ValueId implied = apply(
      b, Function::Add, {apply(b, Function::Multiply, {shapeOf(b, op.input(0)), b.list(factors)}), b.list(terms)});
  const ValueId stated = op.optionalInput(2);
  // Releases of ONNX disagree on which of the two shapes the indices count through. Only a pool settles it.
  if (stated != kNone && !comesFromPool(b.graph(), op.input(1)) &&
      op.constantList(2, "the output shape") != b.known(implied, "the input's shape").toDims()) {
    unsupported("an output_shape that the kernel does not imply, with indices that are not those of a MaxPool");
  }
  return unpool(b, op.input(0), op.input(1), stated != kNone ? stated : implied);
}

template <bool Global>
ValueId normPool(Op& op) {
  const auto options = Global ? std::nullopt : std::optional(poolOptions(op, PoolKind::Sum));
  return toChannelsFirst(
      op.b, lpPool(op.b, toChannelsLast(op.b, op.input(0)), static_cast<double>(op.integer("p", 2)), options));
}

template <Reduction Kind>
ValueId globalPool(Op& op) {
  return reduce(op.b, op.input(0), Kind, Dims::range(2, op.b.rank(op.input(0))), true);
}

ValueId roiAlign(Op& op) {
  const bool halfPixel =
      op.opset >= 16 && op.choice("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}) == 0;
  const CropOptions options{op.choice("mode", {"avg", "max"}) == 0 ? CropRule::AlignMean : CropRule::AlignMaxTerm,
                            {op.integer("output_height", 1), op.integer("output_width", 1)},
                            op.real("spatial_scale", 1),
                            op.integer("sampling_ratio", 0),
                            halfPixel};
  return toChannelsFirst(op.b, crop(op.b, toChannelsLast(op.b, op.input(0)), op.input(1), op.input(2), options));
}

ValueId maxRoiPool(Op& op) {
  Builder& b = op.b;
  requireShape(b.tensor(op.input(1)), {kUnknown, 5}, "the boxes");
  const Values columns = split(b, op.input(1), 1, Dims{1, 4});
  return toChannelsFirst(b, crop(b, toChannelsLast(b, op.input(0)), columns[1], squeeze(b, columns[0], {1}),
                                 {CropRule::PoolMax, op.dims("pooled_shape"), op.real("spatial_scale", 1)}));
}

ValueId nonMaxSuppression(Op& op) {
  using enum postprocess::BoxFormat;
  Builder& b = op.b;
  const SuppressionOptions options{
      .limit = op.optionalInput(2) == kNone ? 0 : std::max<int64_t>(op.constantInteger(2, "the number of boxes"), 0),
      .iouThreshold = op.optionalInput(3) == kNone ? b.scalar(0) : op.input(3),
      .scoreThreshold = op.optionalInput(4),
      .format = op.flag("center_point_box") ? CentreAndSize : Corners};
  const Selection kept = suppress(b, op.input(0), op.input(1), options);
  return slice(b, kept.indices, {0}, b.list({0}), kept.count);
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"AveragePool", averagePool},
    {"GlobalAveragePool", globalPool<Reduction::Mean>},
    {"GlobalLpPool", normPool<true>},
    {"GlobalMaxPool", globalPool<Reduction::Max>},
    {"LpPool", normPool<false>},
    {"MaxPool", maxPool},
    {"MaxRoiPool", maxRoiPool},
    {"MaxUnpool", maxUnpool},
    {"NonMaxSuppression", nonMaxSuppression},
    {"RoiAlign", roiAlign},
};

}  // namespace

Table poolOperators() { return kOperators; }

}  // namespace ocellus::onnx
