// Anchors, box decoding, suppression, and crops of boxes.
#include <algorithm>
#include <cmath>

#include "import/mnn/operator.h"
#include "ops/checks.h"
#include "ops/crop.h"
#include "ops/detection.h"
#include "ops/elementwise.h"
#include "ops/index_composites.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/search.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using Type = wire::OpType;
using enum Function;

ValueId column(Builder& b, ValueId rows, int64_t i) {
  return gather(b, rows, b.scalar(static_cast<double>(i), DType::Int32), 1);
}

Selection suppressOneClass(Builder& b, ValueId boxes, ValueId scores, const SuppressionOptions& options) {
  return suppress(b, reshapeTo(b, boxes, {1, -1, 4}), reshapeTo(b, scores, {1, 1, -1}), options);
}

ValueId suppressBoxes(Op& op) {
  Builder& b = op.b;
  const SuppressionOptions options{std::max<int64_t>(op.constantInteger(2, "a limit"), 0),
                                   op.inputCount() > 3 ? op.input(3) : b.scalar(0), op.optionalInput(4)};
  const Selection kept = suppressOneClass(b, op.input(0), op.input(1), options);
  return slice(b, asInt32(b, boxesOf(b, kept)), {0}, b.list({0}), kept.count);
}

/// Both are [boxes, 4]: corners, and a shift in units of the size with the logarithm of a growth.
ValueId moveBoxes(Builder& b, ValueId corners, ValueId changes) {
  const Values ends = splitEvenly(b, corners, 1, 2);
  const Values change = splitEvenly(b, changes, 1, 2);
  const ValueId size = apply(b, Subtract, {ends[1], ends[0]});
  const ValueId centre = apply(b, Add, {ends[0], apply(b, Multiply, {size, applyScalar(b, Add, change[0], 0.5)})});
  const ValueId half = apply(b, Multiply, {applyScalar(b, Multiply, size, 0.5), apply(b, Exp, {change[1]})});
  return concat(b, {apply(b, Subtract, {centre, half}), apply(b, Add, {centre, half})}, 1);
}

/// The corners [height * width * shapes, 4] of boxes of these (width, height) around each pixel of a
/// channels-first map. Pixel i has its centre at (i + offset) * step, with a step for x and one for y.
ValueId anchorsOn(Builder& b, ValueId map, std::span<const float> sizes, ValueId steps, double offset) {
  requireRank(b.tensor(map), 4, "the feature map");
  const auto count = std::ssize(sizes) / 2;
  const Bytes bytes(reinterpret_cast<const uint8_t*>(sizes.data()), sizes.size_bytes());
  const ValueId halves = applyScalar(b, Multiply, b.constant(Tensor::copyOf(DType::Float32, {count, 2}, bytes)), 0.5);
  const ValueId plane = sliceAxis(b, shapeOf(b, map), 0, 2, 4);
  const auto along = [&](size_t axis) {
    return expand(b, iota(b, sizeOfAxes(b, map, 2 + axis, 3 + axis), axis, 2), plane);
  };
  const ValueId pixels = reshapeTo(b, cast(b, stack(b, {along(1), along(0)}, 2), DType::Float32), {-1, 1, 2});
  const ValueId centres = apply(b, Multiply, {applyScalar(b, Add, pixels, offset), steps});
  return reshapeTo(b, concat(b, {apply(b, Subtract, {centres, halves}), apply(b, Add, {centres, halves})}, 2), {-1, 4});
}

std::vector<float> priorSizes(const wire::PriorBox& stored) {
  std::vector<float> ratios{1};
  for (const float ratio : viewOf(stored.ratios())) {
    if (std::ranges::any_of(ratios, [&](float known) { return std::abs(known - ratio) < 1e-6F; })) continue;
    ratios.push_back(ratio);
    if (stored.flip()) ratios.push_back(1 / ratio);
  }
  const std::span<const float> least = viewOf(stored.min_sizes());
  const std::span<const float> most = viewOf(stored.max_sizes());
  require(most.empty() || most.size() == least.size(), "it has ", most.size(), " largest sizes for ", least.size());
  std::vector<float> sizes;
  for (size_t i = 0; i < least.size(); ++i) {
    for (const float& ratio : ratios) {
      sizes.insert(sizes.end(), {least[i] * std::sqrt(ratio), least[i] / std::sqrt(ratio)});
      if (&ratio == ratios.data() && !most.empty()) sizes.insert(sizes.end(), 2, std::sqrt(least[i] * most[i]));
    }
  }
  return sizes;
}

/// Gives [1, 2, 4 * boxes, 1]: the corners as fractions of the image, and then the variances.
ValueId priorBoxes(Op& op) {
  Builder& b = op.b;
  const wire::PriorBox& stored = orDefaults(op.wire.parameters_as_PriorBox());
  const auto sizeOf = [&](size_t input, int64_t axis) {
    return cast(b, sizeOfAxis(b, op.input(input), axis), DType::Float32);
  };
  Values image;
  Values steps;
  for (const int64_t axis : {3, 2}) {
    const int32_t size = axis == 3 ? stored.image_width() : stored.image_height();
    const int32_t step = axis == 3 ? stored.step_x() : stored.step_y();
    image.push_back(size > 0 ? cast(b, b.list({size}), DType::Float32) : sizeOf(1, axis));
    steps.push_back(step > 0 ? cast(b, b.list({step}), DType::Float32)
                             : apply(b, Divide, {image.back(), sizeOf(0, axis)}));
  }
  ValueId boxes = apply(b, Divide,
                        {anchorsOn(b, op.input(0), priorSizes(stored), concat(b, steps, 0), stored.offset()),
                         concat(b, {image[0], image[1], image[0], image[1]}, 0)});
  if (stored.clip()) boxes = clamp(b, boxes, 0, 1);
  op.resultLayout = Layout::NC4HW4;
  return reshapeTo(b, stack(b, {boxes, expand(b, op.floats(stored.variances()), shapeOf(b, boxes))}, 0), {1, 2, -1, 1});
}

/// SSD's, for one image. Its inputs are offsets, scores and priors; RefineDet adds the scores and offsets
/// of its first stage. It gives [1, 1, detections, 6] of (class, score, corners), best first.
ValueId detectionOutput(Op& op) {
  constexpr int32_t kCentreAndSize = 2;
  Builder& b = op.b;
  const wire::DetectionOutput& stored = orDefaults(op.wire.parameters_as_DetectionOutput());
  if (stored.background() != 0 || stored.variance_in_offsets() != 0 || stored.box_code() != kCentreAndSize)
    unsupported("another background class or box code than SSD's");
  require(stored.limit() > 0 && stored.classes() > 1, "it keeps ", stored.limit(), " boxes of ", stored.classes(),
          " classes");
  const Values priors = unstack(b, reshapeTo(b, op.input(2), {2, -1, 4}), 0, 2);
  const auto moved = [&](ValueId boxes, size_t input) {
    return moveBoxes(b, boxes, apply(b, Multiply, {reshapeTo(b, op.input(input), {-1, 4}), priors[1]}));
  };
  const bool refines = op.inputCount() >= 5;
  const ValueId boxes = moved(refines ? moved(priors[0], 4) : priors[0], 0);
  ValueId scores = swapLastAxes(b, sliceAxis(b, reshapeTo(b, op.input(1), {1, -1, stored.classes()}), 2, 1, INT32_MAX));
  if (refines) {
    const ValueId objectness = column(b, reshapeTo(b, op.input(3), {-1, 2}), 1);
    scores = apply(b, Select, {applyScalar(b, Less, objectness, stored.objectness()), b.scalar(0), scores});
  }
  const Selection kept =
      suppress(b, unsqueeze(b, boxes, {0}), scores,
               {stored.limit(), b.scalar(stored.iou_threshold()), b.scalar(stored.score_threshold())});
  const Selection best = bestOfAllClasses(b, kept, stored.limit());
  const ValueId classes = applyScalar(b, Add, cast(b, classesOf(b, best), DType::Float32), 1);
  const ValueId rows = concat(b, {stack(b, {classes, best.scores}, 1), gather(b, boxes, boxesOf(b, best), 0)}, 1);
  return slice(b, unsqueeze(b, rows, {0, 1}), {2}, b.list({0}), best.count);
}

ValueId detectObjects(Op& op) {
  const wire::DetectionPostProcess& stored = orDefaults(op.wire.parameters_as_DetectionPostProcess());
  const std::span<const float> scales = viewOf(stored.scales());
  require(scales.size() == 4, "it has ", scales.size(), " scales for a box");
  const DetectorOptions options{.limit = stored.limit(),
                                .classes = stored.classes(),
                                .classesPerBox = stored.classes_per_box(),
                                .limitPerClass = stored.class_by_class() ? std::max(stored.limit_per_class(), 1) : 0,
                                .scales = {scales[0], scales[1], scales[2], scales[3]},
                                .iouThreshold = stored.iou_threshold(),
                                .scoreThreshold = stored.score_threshold(),
                                .inclusiveScore = false};
  return op.many(detect(op.b, op.input(0), op.input(1), op.input(2), options));
}

std::vector<float> proposalSizes(const wire::Proposal& stored) {
  std::vector<float> sizes;
  for (const float ratio : viewOf(orDefaults(stored.ratios()).floats())) {
    const float width = std::round(static_cast<float>(stored.base_size()) / std::sqrt(ratio));
    for (const float scale : viewOf(orDefaults(stored.scales()).floats()))
      sizes.insert(sizes.end(), {width * scale, std::round(width * ratio) * scale});
  }
  return sizes;
}

/// Faster R-CNN's, for one image. Its inputs are scores, offsets and the image's (height, width, scale).
/// It gives [limit, 5, 1, 1] of (0, corners) and their scores, with zeros after the last.
ValueId proposals(Op& op) {
  Builder& b = op.b;
  const wire::Proposal& stored = orDefaults(op.wire.parameters_as_Proposal());
  require(stored.stride() > 0 && stored.limit() > 0, "it has no stride or no limit");
  const ValueId anchors = anchorsOn(b, op.input(0), proposalSizes(stored), b.scalar(stored.stride()),
                                    0.5 * stored.base_size() / stored.stride());
  const ValueId image = reshapeTo(b, op.input(2), {-1});
  const ValueId last = applyScalar(b, Subtract, gather(b, image, b.list({1, 0, 1, 0}), 0), 1);
  const ValueId moved = moveBoxes(b, anchors, reshapeTo(b, toChannelsLast(b, op.input(1)), {-1, 4}));
  ValueId boxes = relu(b, apply(b, Minimum, {moved, last}));

  const Values ends = splitEvenly(b, boxes, 1, 2);
  const ValueId side =
      reduce(b, applyScalar(b, Add, apply(b, Subtract, {ends[1], ends[0]}), 1), Reduction::Min, {1}, false);
  const ValueId tooSmall = apply(b, Less, {side, applyScalar(b, Multiply, element(b, image, 2), stored.min_size())});
  const ValueId foreground = reshapeTo(b, toChannelsLast(b, splitEvenly(b, op.input(0), 1, 2)[1]), {-1});
  ValueId scores = apply(b, Select, {tooSmall, b.scalar(-INFINITY), foreground});
  if (stored.candidates() > 0) {
    const Ranking best = topK(b, scores, applyScalar(b, Minimum, shapeOf(b, scores), stored.candidates()), 0);
    scores = best.values;
    boxes = gather(b, boxes, best.positions, 0);
  }
  const Selection kept = suppressOneClass(b, boxes, scores, {stored.limit(), b.scalar(stored.iou_threshold())});
  const auto finished = [&](ValueId rows) {
    return unsqueeze(b, fitted(b, firstRows(b, rows, kept.count), 0, stored.limit()), {2, 3});
  };
  const ValueId rows =
      pad(b, gather(b, boxes, boxesOf(b, kept), 0), {1}, b.list({1}), b.list({0}), PadMode::Constant, kNone);
  return op.many({finished(rows), finished(unsqueeze(b, kept.scores, {1}))});
}

/// Boxes are (image, corners), unless a third input has their images.
ValueId poolBoxes(Op& op) {
  Builder& b = op.b;
  const wire::Roi& stored = orDefaults(op.wire.parameters_as_Roi());
  if (stored.backward()) unsupported("outputGrad");
  const CropRule aligned = stored.kind() == wire::PoolKind::Max ? CropRule::AlignMax : CropRule::AlignMean;
  const CropOptions options{op.wire.type() == Type::ROIPooling ? CropRule::PoolMax : aligned,
                            {stored.height(), stored.width()},
                            stored.scale(),
                            std::max(stored.samples(), 0),
                            stored.half_pixel()};
  const ValueId rows = flatten(b, op.input(1), 1);
  const ValueId images = op.inputCount() > 2 ? op.input(2) : column(b, rows, 0);
  return op.onImage([&](ValueId x) { return crop(b, x, sliceAxis(b, rows, 1, -4, INT32_MAX), images, options); });
}

/// TensorFlow's, whose boxes have y before x.
ValueId cropAndResize(Op& op) {
  Builder& b = op.b;
  const wire::CropAndResize& stored = orDefaults(op.wire.parameters_as_CropAndResize());
  const CropOptions options{.rule = stored.nearest() ? CropRule::Nearest : CropRule::Linear,
                            .size = op.constantList(3, "a size"),
                            .fill = stored.fill()};
  return crop(b, op.input(0), gather(b, op.input(1), b.list({1, 0, 3, 2}), 1), op.input(2), options);
}

constexpr Translation<Type, Op> kOperators[] = {
    {Type::CropAndResize, cropAndResize},
    {Type::DetectionOutput, detectionOutput},
    {Type::DetectionPostProcess, detectObjects},
    {Type::NonMaxSuppressionV2, suppressBoxes},
    {Type::PriorBox, priorBoxes},
    {Type::Proposal, proposals},
    {Type::ROIAlign, poolBoxes},
    {Type::ROIPooling, poolBoxes},
};

}  // namespace

Table detectionOperators() { return kOperators; }

}  // namespace ocellus::mnn
