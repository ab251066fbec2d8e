// Non-maximum suppression, alone and as the head of an SSD detector. Results have a fixed length, and
// zeros after the last box.
#include "import/tflite/flex_options.h"
#include "import/tflite/operator.h"
#include "ops/detection.h"
#include "ops/elementwise.h"
#include "ops/view.h"

namespace ocellus::tflite {
namespace {

using namespace ops;

ValueId suppressBoxes(Op& op) {
  Builder& b = op.b;
  const bool isSoft = op.code() == wire::Builtin::NON_MAX_SUPPRESSION_V5;
  const int64_t limit = op.constantInteger(2, "a number of boxes");
  const Selection kept = suppress(b, unsqueeze(b, op.input(0), {0}), unsqueeze(b, op.input(1), {0, 1}),
                                  {.limit = limit,
                                   .iouThreshold = op.input(3),
                                   .scoreThreshold = op.input(4),
                                   .sigma = isSoft ? op.input(5) : kNone,
                                   .inclusiveIou = true});
  Values results{fitted(b, cast(b, boxesOf(b, kept), DType::Int32), 0, limit)};
  if (isSoft) results.push_back(fitted(b, kept.scores, 0, limit));
  results.push_back(reshapeTo(b, cast(b, kept.count, DType::Int32), {}));
  return op.many(results);
}

ValueId detectObjects(Op& op) {
  const FlexOptions options(op.file().customOptionsOf(op.wire));
  const DetectorOptions detector{
      .limit = options.integer("max_detections", 0),
      .classes = options.integer("num_classes", 1),
      .classesPerBox = options.integer("max_classes_per_detection", 1),
      .limitPerClass = options.real("use_regular_nms", 0) != 0 ? options.integer("detections_per_class", 1, 100) : 0,
      .scales = {options.real("y_scale"), options.real("x_scale"), options.real("h_scale"), options.real("w_scale")},
      .iouThreshold = options.real("nms_iou_threshold"),
      .scoreThreshold = options.real("nms_score_threshold"),
      .inclusiveScore = true};
  return op.many(detect(op.b, op.input(0), op.input(1), op.input(2), detector));
}

constexpr Translation<wire::Builtin, Op> kOperators[] = {
    {wire::Builtin::NON_MAX_SUPPRESSION_V4, suppressBoxes},
    {wire::Builtin::NON_MAX_SUPPRESSION_V5, suppressBoxes},
};

constexpr Translation<std::string_view, Op> kCustomOperators[] = {
    {kDetectionPostProcess, detectObjects},
};

}  // namespace

Table suppressionOperators() { return kOperators; }

CustomTable customSuppressionOperators() { return kCustomOperators; }

}  // namespace ocellus::tflite
