#include "ops/detection.h"

#include <algorithm>
#include <cmath>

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
#include "ops/view.h"

namespace ocellus::ops {
namespace {

using enum Function;

class Detector {
 public:
  Detector(Builder& b, ValueId codes, ValueId scores, ValueId anchors, const DetectorOptions& options)
      : b_(b),
        options_(options),
        limit_(options.limit),
        classes_(options.classes),
        classesPerBox_(options.classesPerBox),
        boxes_(decode(onlyImage(codes, "the boxes"), anchors)),
        // The first class may be the background.
        scores_(sliceAxis(b_, onlyImage(scores, "the scores"), 1, -classes_, INT64_MAX)) {
    requireShape(b_.tensor(scores_), {kUnknown, classes_}, "the scores");
  }

  Values results() const { return options_.limitPerClass != 0 ? classByClass() : byBestClass(); }

 private:
  ValueId onlyImage(ValueId x, const char* what) const {
    requireShape(b_.tensor(x), {1, kUnknown, kUnknown}, what);
    return squeeze(b_, x, {0});
  }

  /// Both have (y, x, height, width) for each box, and the codes may have more. Gives corners.
  ValueId decode(ValueId codes, ValueId anchors) const {
    requireShape(b_.tensor(anchors), {kUnknown, 4}, "the anchors");
    const auto row = [&](ValueId x, int64_t i) { return sliceAxis(b_, swapLastAxes(b_, x), 0, i, i + 1); };
    const auto scaled = [&](int64_t i) { return applyScalar(b_, Divide, row(codes, i), options_.scales[i]); };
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
                     .iouThreshold = b_.scalar(options_.iouThreshold),
                     .scoreThreshold = b_.scalar(options_.scoreThreshold),
                     .inclusiveScore = options_.inclusiveScore});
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
    const Selection all = select(swapLastAxes(b_, scores_), std::min(options_.limitPerClass, limit_));
    const Selection best = bestOfAllClasses(b_, all, limit_);
    return finish({gather(b_, boxes_, boxesOf(b_, best), 0), classesOf(b_, best), best.scores}, best.count,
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
  const DetectorOptions& options_;
  int64_t limit_;
  int64_t classes_;
  int64_t classesPerBox_;
  /// [boxes, 4] and [boxes, classes].
  ValueId boxes_;
  ValueId scores_;
};

}  // namespace

ValueId fitted(Builder& b, ValueId x, int64_t axis, int64_t length) {
  const ValueId missing = apply(b, Subtract, {b.list({length}), sizeOfAxis(b, x, axis)});
  return pad(b, x, {axis}, b.list({0}), missing, PadMode::Constant, kNone);
}

ValueId firstRows(Builder& b, ValueId x, ValueId count, double other) {
  return apply(b, Select, {apply(b, Less, {coordinates(b, x, 0), count}), x, b.scalar(other, b.dtype(x))});
}

ValueId classesOf(Builder& b, const Selection& selection) { return unstack(b, selection.indices, 1, 3)[1]; }
ValueId boxesOf(Builder& b, const Selection& selection) { return unstack(b, selection.indices, 1, 3)[2]; }

Selection bestOfAllClasses(Builder& b, const Selection& all, int64_t limit) {
  const auto atMostLimit = [&](ValueId count) { return apply(b, Minimum, {count, b.list({limit})}); };
  const Ranking best = topK(b, firstRows(b, all.scores, all.count, -INFINITY), atMostLimit(shapeOf(b, all.scores)), 0);
  return {gather(b, all.indices, best.positions, 0), best.values, atMostLimit(all.count)};
}

Values detect(Builder& b, ValueId codes, ValueId scores, ValueId anchors, const DetectorOptions& options) {
  require(options.limit >= 0 && options.classes >= 1 && options.classesPerBox >= 1 && options.limitPerClass >= 0,
          "a number of boxes or of classes is not valid");
  return Detector(b, codes, scores, anchors, options).results();
}

}  // namespace ocellus::ops
