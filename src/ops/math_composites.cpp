#include "ops/math_composites.h"

#include <algorithm>

#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/layer_norm.h"
#include "ops/movement.h"
#include "ops/pool.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::ops {

using enum Function;

ValueId applyToAll(Builder& b, Function function, const Values& values) {
  require(!values.empty(), "an input is missing");
  ValueId result = values[0];
  for (size_t i = 1; i < values.size(); ++i) result = apply(b, function, {result, values[i]});
  return result;
}

ValueId square(Builder& b, ValueId x) { return apply(b, Multiply, {x, x}); }

ValueId reciprocal(Builder& b, ValueId x) { return apply(b, Divide, {b.scalar(1, b.dtype(x)), x}); }

ValueId affine(Builder& b, ValueId x, double scale, double shift) {
  if (scale != 1) x = applyScalar(b, Multiply, x, scale);
  return shift != 0 ? applyScalar(b, Add, x, shift) : x;
}

ValueId hardSigmoid(Builder& b, ValueId x, double alpha, double beta) {
  return clamp(b, affine(b, x, alpha, beta), 0, 1);
}

ValueId elu(Builder& b, ValueId x, double alpha, double rate) {
  const ValueId negative = affine(b, apply(b, Exp, {affine(b, applyScalar(b, Minimum, x, 0), rate, 0)}), alpha, -alpha);
  return apply(b, Add, {relu(b, x), negative});
}

ValueId logSoftmax(Builder& b, ValueId x, int64_t axis) {
  const ValueId shifted = apply(b, Subtract, {x, reduce(b, x, Reduction::Max, {axis}, true)});
  const ValueId sum = reduce(b, apply(b, Exp, {shifted}), Reduction::Sum, {axis}, true);
  return apply(b, Subtract, {shifted, apply(b, Log, {sum})});
}

ValueId logSumExp(Builder& b, ValueId x, const Dims& axes, bool keepAxes) {
  // Taking out the largest keeps the sum in range, unless that is itself infinite.
  const ValueId largest = reduce(b, x, Reduction::Max, axes, true);
  const ValueId shift = apply(b, Select, {apply(b, IsInf, {largest}), b.scalar(0, b.dtype(x)), largest});
  const ValueId sum = reduce(b, apply(b, Exp, {apply(b, Subtract, {x, shift})}), Reduction::Sum, axes, true);
  const ValueId result = apply(b, Add, {apply(b, Log, {sum}), shift});
  return keepAxes ? result : squeeze(b, result, axes);
}

ValueId sumOfSquares(Builder& b, ValueId x, const Dims& axes, bool keepAxes) {
  return reduce(b, square(b, x), Reduction::Sum, axes, keepAxes);
}

ValueId alongAxis(Builder& b, ValueId vector, size_t axis, size_t rank) {
  require(axis < rank, "a tensor of rank ", rank, " has no channel axis");
  Dims shape = Dims::filled(rank - axis, 1);
  shape[0] = -1;
  return reshapeTo(b, vector, shape);
}

ValueId scaleChannels(Builder& b, ValueId x, size_t axis, ValueId scale, ValueId shift) {
  const size_t rank = b.rank(x);
  const ValueId scaled = apply(b, Multiply, {x, alongAxis(b, scale, axis, rank)});
  return shift == kNone ? scaled : apply(b, Add, {scaled, alongAxis(b, shift, axis, rank)});
}

ValueId batchNorm(Builder& b, ValueId x, size_t axis, ValueId scale, ValueId shift, ValueId mean, ValueId variance,
                  double epsilon) {
  const ValueId factor = apply(b, Divide, {scale, apply(b, Sqrt, {applyScalar(b, Add, variance, epsilon)})});
  return scaleChannels(b, x, axis, factor, apply(b, Subtract, {shift, apply(b, Multiply, {mean, factor})}));
}

ValueId standardize(Builder& b, ValueId x, const Dims& axes, double epsilon, bool centre) {
  const Dims reduced = normalizeAxes(axes, b.rank(x));
  if (const auto first = static_cast<int64_t>(b.rank(x) - axes.size());
      b.dtype(x) == DType::Float32 && !axes.empty() && std::ranges::min(reduced) == first) {
    return b.emit(kLayerNorm, {x, kNone, kNone}, {first, epsilon, attribute(centre)});
  }
  if (centre) x = apply(b, Subtract, {x, reduce(b, x, Reduction::Mean, axes, true)});
  const ValueId variance = reduce(b, square(b, x), Reduction::Mean, axes, true);
  return apply(b, Multiply, {x, apply(b, Rsqrt, {applyScalar(b, Add, variance, epsilon)})});
}

ValueId normalizeLocally(Builder& b, ValueId x, size_t axis, const LocalResponse& response) {
  require(axis < b.rank(x) && response.size >= 1, "cannot normalise ", b.tensor(x), " over ", response.size,
          " channels");
  // The axis becomes the width of an image, over which a pool takes the mean.
  const ValueId image = reshape(b, square(b, x),
                                concat(b,
                                       {sizeOfAxes(b, x, 0, axis), b.list({1}), sizeOfAxes(b, x, axis, axis + 1),
                                        sizeOfAxes(b, x, axis + 1, b.rank(x))},
                                       0));
  const Window window{.before = {0, (response.size - 1) / 2}, .after = {0, response.size / 2}};
  const ValueId mean =
      reshape(b, pool(b, image, {PoolKind::AverageWithPadding, {1, response.size}, window}), shapeOf(b, x));
  return apply(b, Multiply, {x, applyScalar(b, Power, affine(b, mean, response.alpha, response.bias), -response.beta)});
}

}  // namespace ocellus::ops
