// Arithmetic that several formats have, written once in primitives.
#pragma once

#include "ops/builder.h"
#include "ops/reduction.h"

namespace ocellus::ops {

/// Folds a binary function over one or more values.
ValueId applyToAll(Builder& b, Function function, const Values& values);
ValueId square(Builder& b, ValueId x);
ValueId reciprocal(Builder& b, ValueId x);
/// x * scale + shift.
ValueId affine(Builder& b, ValueId x, double scale, double shift);
ValueId hardSigmoid(Builder& b, ValueId x, double alpha, double beta);
/// x where positive, else alpha * (exp(x * rate) - 1).
ValueId elu(Builder& b, ValueId x, double alpha, double rate = 1);
ValueId logSoftmax(Builder& b, ValueId x, int64_t axis);
ValueId logSumExp(Builder& b, ValueId x, const Dims& axes, bool keepAxes);
ValueId sumOfSquares(Builder& b, ValueId x, const Dims& axes, bool keepAxes);

/// Shapes a vector so that it broadcasts along one axis of a tensor of that rank.
ValueId alongAxis(Builder& b, ValueId vector, size_t axis, size_t rank);
/// x * scale + shift with one pair for each position of the axis. `shift` may be absent.
ValueId scaleChannels(Builder& b, ValueId x, size_t axis, ValueId scale, ValueId shift);
ValueId batchNorm(Builder& b, ValueId x, size_t axis, ValueId scale, ValueId shift, ValueId mean, ValueId variance,
                  double epsilon);
/// (x - mean) / sqrt(variance + epsilon) over the axes. Without `centre`, the mean counts as zero.
ValueId standardize(Builder& b, ValueId x, const Dims& axes, double epsilon, bool centre = true);

/// x / (bias + alpha * m) ^ beta, where m is the mean square of `size` neighbours along the axis.
/// Those outside count as zero, and an even size has one more after x than before it.
struct LocalResponse {
  int64_t size;
  double alpha;
  double beta;
  double bias;
};
ValueId normalizeLocally(Builder& b, ValueId x, size_t axis, const LocalResponse& response);

}  // namespace ocellus::ops
