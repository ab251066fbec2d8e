// Non-maximum suppression, alone and as the head of an SSD detector. Results have a fixed length, and
// zeros after the last box.
#include <algorithm>
#include <cmath>

#include "import/tflite/flex_options.h"
#include "import/tflite/operator.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/index_composites.h"
#include "ops/indexing.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/pad.h"
#include "ops/reduction.h"
#include "ops/search.h"
#include "ops/shape_composites.h"
#include "ops/suppression.h"
#include "ops/view.h"

namespace ocellus::tflite {
namespace {

using namespace ops;
using enum Function;

/// Cuts the axis to that length, or adds zeros.
ValueId fitted(Builder& b, ValueId x, int64_t axis, int64_t length) {
  const ValueId missing = apply(b, Subtract, {b.list({length}), sizeOfAxis(b, x, axis)});
  return pad(b, x, {axis}, b.list({0}), missing, PadMode::Constant, kNone);
}

/// Puts `other` in the rows from `count` on.
ValueId firstRows(Builder& b, ValueId x, ValueId count, double other = 0) {
  return apply(b, Select, {apply(b, Less, {coordinates(b, x, 0), count}), x, b.scalar(other)});
}

ValueId classesOf(Builder& b, const Selection& selection) { return unstack(b, selection.indices, 1, 3)[1]; }
ValueId boxesOf(Builder& b, const Selection& selection) { return unstack(b, selection.indices, 1, 3)[2]; }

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

class Detector {
 public:
  explicit Detector(const Op& op)
      : b_(op.b),
        options_(op.file().customOptionsOf(op.wire)),
        limit_(options_.integer("max_detections", 0)),
        classes_(options_.integer("num_classes", 1)),
        classesPerBox_(options_.integer("max_classes_per_detection", 1)),
        boxes_(decode(onlyImage(op.input(0), "the boxes"), op.input(2))),
        // The first class may be the background.
        scores_(sliceAxis(b_, onlyImage(op.input(1), "the scores"), 1, -classes_, INT64_MAX)) {
    requireShape(b_.tensor(scores_), {kUnknown, classes_}, "the scores");
  }

  Values results() const { return options_.real("use_regular_nms", 0) != 0 ? classByClass() : byBestClass(); }

 private:
  ValueId onlyImage(ValueId x, const char* what) const {
    requireShape(b_.tensor(x), {1, kUnknown, kUnknown}, what);
    return squeeze(b_, x, {0});
  }

  /// Both have (y, x, height, width) for each box, and the codes may have more. Gives corners.
  ValueId decode(ValueId codes, ValueId anchors) const {
    requireShape(b_.tensor(anchors), {kUnknown, 4}, "the anchors");
    const auto row = [&](ValueId x, int64_t i) { return sliceAxis(b_, swapLastAxes(b_, x), 0, i, i + 1); };
    const auto scaled = [&](int64_t i) {
      constexpr std::string_view kScales[] = {"y_scale", "x_scale", "h_scale", "w_scale"};
      return applyScalar(b_, Divide, row(codes, i), options_.real(kScales[i]));
    };
    Values corners(4);
    for (int64_t i = 0; i < 2; ++i) {
      const ValueId size = row(anchors, i + 2);
      const ValueId centre = apply(b_, Add, {apply(b_, Multiply, {scaled(i), size}), row(anchors, i)});
      const ValueId half = apply(b_, Multiply, {apply(b_, Exp, {scaled(i + 2)}), affine(b_, size, 0.5, 0)});
      corners[i] = apply(b_, Subtract, {centre, half});
      corners[i + 2] = apply(b_, Add, {centre, half});
    }
    return swapLastAxes(b_, concat(b_, corners, 0));
  }

  /// `scores` is [classes, boxes].
  Selection select(ValueId scores, int64_t limit) const {
    return suppress(b_, unsqueeze(b_, boxes_, {0}), unsqueeze(b_, scores, {0}),
                    {.limit = limit,
                     .iouThreshold = b_.scalar(options_.real("nms_iou_threshold")),
                     .scoreThreshold = b_.scalar(options_.real("nms_score_threshold")),
                     .inclusiveScore = true});
  }

  /// Each box competes with its best score, and is reported once for each of its best classes.
  Values byBestClass() const {
    const Selection kept = select(unsqueeze(b_, reduce(b_, scores_, Reduction::Max, {1}, false), {0}), limit_);
    const ValueId chosen = boxesOf(b_, kept);
    const int64_t count = std::min(classesPerBox_, classes_);
    const Ranking best = topK(b_, gather(b_, scores_, chosen, 0), b_.list({count}), 1);
    const ValueId boxes = tile(b_, unsqueeze(b_, gather(b_, boxes_, chosen, 0), {1}), b_.list({1, count, 1}));
    Values columns{boxes, best.positions, best.values};
    for (ValueId& column : columns) column = fitted(b_, column, 1, classesPerBox_);
    return finish(columns, kept.count, limit_);
  }

  Values classByClass() const {
    const Selection kept =
        select(swapLastAxes(b_, scores_), std::min(options_.integer("detections_per_class", 1, 100), limit_));
    const auto atMostLimit = [&](ValueId count) { return apply(b_, Minimum, {count, b_.list({limit_})}); };
    const Ranking best =
        topK(b_, firstRows(b_, kept.scores, kept.count, -INFINITY), atMostLimit(sizeOfAxis(b_, kept.scores, 0)), 0);
    const ValueId boxes = gather(b_, boxes_, gather(b_, boxesOf(b_, kept), best.positions, 0), 0);
    return finish({boxes, gather(b_, classesOf(b_, kept), best.positions, 0), best.values}, atMostLimit(kept.count),
                  limit_ * classesPerBox_);
  }

  /// From the boxes, classes and scores, of which `count` rows are valid, to the four results.
  Values finish(Values columns, ValueId count, int64_t rows) const {
    for (size_t i = 0; i < columns.size(); ++i) {
      Shape shape{1, limit_ * classesPerBox_};
      if (i == 0) shape.append(4);
      const ValueId valid = firstRows(b_, cast(b_, columns[i], DType::Float32), count);
      columns[i] = reshapeTo(b_, fitted(b_, valid, 0, rows), shape);
    }
    columns.push_back(cast(b_, count, DType::Float32));
    return columns;
  }

  Builder& b_;
  FlexOptions options_;
  int64_t limit_;
  int64_t classes_;
  int64_t classesPerBox_;
  /// [boxes, 4] and [boxes, classes].
  ValueId boxes_;
  ValueId scores_;
};

constexpr Translation<wire::Builtin, Op> kOperators[] = {
    {wire::Builtin::NON_MAX_SUPPRESSION_V4, suppressBoxes},
    {wire::Builtin::NON_MAX_SUPPRESSION_V5, suppressBoxes},
};

constexpr Translation<std::string_view, Op> kCustomOperators[] = {
    {kDetectionPostProcess, [](Op& op) { return op.many(Detector(op).results()); }},
};

}  // namespace

Table suppressionOperators() { return kOperators; }

CustomTable customSuppressionOperators() { return kCustomOperators; }

}  // namespace ocellus::tflite
