// The heads of object detectors, written once in primitives. Results have a fixed number of rows, and a count.
#pragma once

#include "ops/suppression.h"

namespace ocellus::ops {

/// Cuts the axis to that length, or adds zeros.
ValueId fitted(Builder& b, ValueId x, int64_t axis, int64_t length);
/// Puts `other` in the rows from `count` on.
ValueId firstRows(Builder& b, ValueId x, ValueId count, double other = 0);

ValueId classesOf(Builder& b, const Selection& selection);
ValueId boxesOf(Builder& b, const Selection& selection);
/// At most `limit` boxes of one image, best first whatever their class. Rows past the count mean nothing.
Selection bestOfAllClasses(Builder& b, const Selection& all, int64_t limit);

struct DetectorOptions {
  int64_t limit;
  /// Without the background.
  int64_t classes;
  int64_t classesPerBox;
  /// Unless it is 0, each class is suppressed on its own.
  int64_t limitPerClass;
  /// What the four codes of a box are divided by.
  std::array<double, 4> scales;
  double iouThreshold;
  double scoreThreshold;
  bool inclusiveScore;
};

/// The head of TensorFlow's SSD, for one image. Gives boxes, classes, scores and their count, all as floats.
Values detect(Builder& b, ValueId codes, ValueId scores, ValueId anchors, const DetectorOptions& options);

}  // namespace ocellus::ops
