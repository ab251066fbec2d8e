#pragma once

#include "ops/builder.h"
#include "postprocess/suppression.h"

namespace ocellus::ops {

extern const Operator kSuppress;

struct SuppressionOptions {
  /// The most boxes to keep for each class of each image.
  int64_t limit;
  /// Float32 tensors of one element, as in `postprocess::Suppression`. Without a score threshold, any
  /// number above -infinity passes. Without a sigma, or with 0, scores do not decay.
  ValueId iouThreshold;
  ValueId scoreThreshold = kNone;
  ValueId sigma = kNone;
  postprocess::BoxFormat format = postprocess::BoxFormat::Corners;
  /// Whether reaching a threshold counts as being above it.
  bool inclusiveIou = false;
  bool inclusiveScore = false;
};

/// There is room for batch * classes * min(limit, boxes) results, and what is left of it holds zeros.
struct Selection {
  /// Int64 [room, 3] of (image, class, box), ordered by image, then class, then best first.
  ValueId indices;
  /// [room]
  ValueId scores;
  /// Int64 [1]
  ValueId count;
};

/// Non-maximum suppression of boxes [batch, boxes, 4] with scores [batch, classes, boxes], class by class.
Selection suppress(Builder& b, ValueId boxes, ValueId scores, const SuppressionOptions& options);

}  // namespace ocellus::ops
