// MediaPipe's custom operators. Its matrices are [1, 4, 4], of which only a plane affine map is used.
#include <cstring>

#include "import/tflite/flex_options.h"
#include "import/tflite/operator.h"
#include "ops/checks.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/grid_sample.h"
#include "ops/index_composites.h"
#include "ops/indexing.h"
#include "ops/math_composites.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/patches.h"
#include "ops/pool.h"
#include "ops/reduction.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::tflite {
namespace {

using namespace ops;
using enum Function;

/// Options that are the bytes of a C struct.
struct StoredWindow {
  int32_t padding;
  int32_t strideX;
  int32_t strideY;

  Window window() const {
    constexpr int32_t kSame = 1;
    constexpr int32_t kValid = 2;
    require(padding == kSame || padding == kValid, "the padding rule is ", padding);
    return {.strides = {strideY, strideX}, .padding = padding == kSame ? Padding::SameUpper : Padding::Explicit};
  }
};

struct StoredPool : StoredWindow {
  int32_t kernelX;
  int32_t kernelY;
  int32_t activation;
};

template <class Stored>
Stored storedOptions(const Op& op) {
  Stored options{};
  const Bytes bytes = op.file().customOptionsOf(op.wire);
  require(bytes.size() >= sizeof options, "the options are missing");
  std::memcpy(&options, bytes.data(), sizeof options);
  return options;
}

ValueId spatialSizes(Builder& b, ValueId image) {
  requireRank(b.tensor(image), 4, "the input");
  return concat(b, {sizeOfAxis(b, image, 1), sizeOfAxis(b, image, 2)}, 0);
}

ValueId transposeConvWithBias(Op& op) {
  Builder& b = op.b;
  const Window window = storedOptions<StoredWindow>(op).window();
  ValueId size = kNone;
  if (window.padding != Padding::Explicit) {
    // It crops max(0, kernel - 1 - (input - 1) % stride), which is not TensorFlow's SAME.
    const ValueId strides = b.list(window.strides);
    const ValueId last = applyScalar(b, Subtract, spatialSizes(b, op.input(0)), 1);
    const ValueId kept =
        apply(b, Minimum, {spatialSizes(b, op.input(1)), applyScalar(b, Add, apply(b, Remainder, {last, strides}), 1)});
    size = apply(b, Add, {apply(b, Multiply, {last, strides}), kept});
  }
  return convTranspose(b, op.input(0), op.input(1), op.input(2), window, 1, size);
}

/// The row-major number of each tap of a window, as floats of that shape.
ValueId tapNumbers(Builder& b, const Shape& shape) {
  return reshapeTo(b, cast(b, iota(b, b.list({elementCount(shape)})), DType::Float32), shape);
}

/// x where the first two are equal, and `other` elsewhere.
ValueId whereEqual(Builder& b, ValueId first, ValueId second, ValueId x, double other) {
  return apply(b, Select, {apply(b, Equal, {first, second}), x, b.scalar(other)});
}

/// The second result is the number of the first tap that has the maximum, plus 0.1.
ValueId maxPoolWithArgmax(Op& op) {
  Builder& b = op.b;
  const auto options = storedOptions<StoredPool>(op);
  const PoolOptions pooling{PoolKind::Max, {options.kernelY, options.kernelX}, options.window()};
  const ValueId x = op.input(0);
  const ValueId maxima = pool(b, x, pooling);

  // Padding and taps below the maximum get numbers beyond the last.
  const auto taps = [&](ValueId image) { return imageToColumns(b, image, pooling.kernel, pooling.window); };
  const ValueId ones = expand(b, b.scalar(1), concat(b, {b.list({1}), spatialSizes(b, x), b.list({1})}, 0));
  const auto count = static_cast<double>(elementCount(pooling.kernel));
  const ValueId numbers =
      apply(b, Add, {tapNumbers(b, {options.kernelY, options.kernelX, 1}), affine(b, taps(ones), -count, count)});
  const ValueId winners = whereEqual(b, taps(x), unsqueeze(b, maxima, {3, 4}), numbers, count);
  const ValueId first = reduce(b, winners, Reduction::Min, {3, 4}, false);
  require(options.activation >= 0 && options.activation <= INT8_MAX, "the activation is ", options.activation);
  return op.many({op.activate(maxima, static_cast<wire::Activation>(options.activation)), affine(b, first, 1, 0.1)});
}

ValueId maxUnpool(Op& op) {
  Builder& b = op.b;
  const auto options = storedOptions<StoredPool>(op);
  const Dims kernel{options.kernelY, options.kernelX};
  options.window().check(2);
  if (kernel != options.window().strides) unsupported("strides that differ from its kernel");
  const ValueId x = op.input(0);
  const ValueId sizes = apply(b, Multiply, {spatialSizes(b, x), b.list(kernel)});
  requireShape(b.tensor(op.input(1)), b.shape(x), "the indices");
  // As [batch, height, tap row, width, tap column, channels].
  const ValueId chosen = unsqueeze(b, apply(b, Floor, {op.input(1)}), {2, 4});
  const ValueId spread = whereEqual(b, chosen, tapNumbers(b, {kernel[0], 1, kernel[1], 1}), unsqueeze(b, x, {2, 4}), 0);
  return reshape(b, spread, concat(b, {sizeOfAxis(b, x, 0), sizes, sizeOfAxis(b, x, 3)}, 0));
}

/// (width, height), as floats.
ValueId extentOf(Builder& b, ValueId image) { return cast(b, reverse(b, spatialSizes(b, image), {0}), DType::Float32); }

/// The points are (x, y), with the centres of pixels at whole numbers.
ValueId sampleAt(Builder& b, ValueId image, ValueId points) {
  const ValueId grid = apply(b, Divide, {applyScalar(b, Add, points, 0.5), extentOf(b, image)});
  return gridSample(b, image, grid, {GridFilter::Linear, GridBorder::Zeros, GridRange::UnitEdges});
}

/// The first versions took other options and measured otherwise. MediaPipe no longer runs them.
void requireSecondVersion(const Op& op) {
  const int32_t version = op.file().kindOf(op.wire).version();
  if (version != 2) unsupported("version ", version);
}

/// Applies the matrix to points (x, y).
ValueId mapPoints(Builder& b, ValueId points, ValueId matrix) {
  const ValueId rows = sliceAxis(b, reshapeTo(b, matrix, {4, 4}), 0, 0, 2);
  return apply(
      b, Add,
      {matMul(b, points, sliceAxis(b, rows, 1, 0, 2), kNone, true), reshapeTo(b, sliceAxis(b, rows, 1, 3, 4), {2})});
}

/// A pixel whose centre maps beyond the centres of the outer pixels is zero.
ValueId transformTensor(Op& op) {
  requireSecondVersion(op);
  Builder& b = op.b;
  const FlexOptions options(op.file().customOptionsOf(op.wire));
  const ValueId shape = b.list({1, options.integer("output_height", 1), options.integer("output_width", 1)});
  Values axes;
  for (const int64_t axis : {2, 1}) {
    const ValueId line = cast(b, iota(b, element(b, shape, axis), axis, 3), DType::Float32);
    axes.push_back(expand(b, applyScalar(b, Add, line, 0.5), shape));
  }
  const ValueId points = applyScalar(b, Subtract, mapPoints(b, stack(b, axes, -1), op.input(1)), 0.5);
  const ValueId last = applyScalar(b, Subtract, extentOf(b, op.input(0)), 1);
  // Two pixels before the first, all is zero.
  return sampleAt(b, op.input(0), whereEqual(b, points, apply(b, Minimum, {relu(b, points), last}), points, -2));
}

/// A third coordinate stays as it is.
ValueId transformLandmarks(Op& op) {
  requireSecondVersion(op);
  Builder& b = op.b;
  const ValueId x = op.input(0);
  requireRank(b.tensor(x), 3, "the landmarks");
  return concat(b, {mapPoints(b, sliceAxis(b, x, 2, 0, 2), op.input(1)), sliceAxis(b, x, 2, 2, INT64_MAX)}, 2);
}

/// The matrix that maps an upright crop onto the box around some landmarks, which is turned so that
/// the line between two of them has a given angle in the crop.
ValueId landmarksToMatrix(Op& op) {
  requireSecondVersion(op);
  Builder& b = op.b;
  const FlexOptions options(op.file().customOptionsOf(op.wire));
  const auto pair = [&](double x, double y) { return stack(b, {b.scalar(x), b.scalar(y)}, 0); };
  const ValueId points = sliceAxis(b, reshapeTo(b, op.input(0), {-1, 3}), 1, 0, 2);
  const auto point = [&](std::string_view key) {
    return gather(b, points, b.scalar(static_cast<double>(options.integer(key, 0)), DType::Int64), 0);
  };
  const Values line = unstack(b, apply(b, Subtract, {point("right_rotation_idx"), point("left_rotation_idx")}), 0, 2);
  const ValueId angle = affine(b, apply(b, Atan2, {line[1], line[0]}), 1, -options.real("target_rotation_radians", 0));
  const ValueId cosine = apply(b, Cos, {angle});
  const ValueId sine = apply(b, Sin, {angle});
  // Its columns are the crop's axes.
  const ValueId turn = reshapeTo(b, stack(b, {cosine, apply(b, Negate, {sine}), sine, cosine}, 0), {2, 2});

  const ValueId upright = matMul(b, gather(b, points, b.constant(options.integers("subset_idxs")), 0), turn);
  const ValueId low = reduce(b, upright, Reduction::Min, {0}, false);
  const ValueId high = reduce(b, upright, Reduction::Max, {0}, false);
  const ValueId size =
      apply(b, Multiply, {apply(b, Subtract, {high, low}), pair(options.real("scale_x"), options.real("scale_y"))});
  const ValueId corner = affine(b, apply(b, Subtract, {apply(b, Add, {low, high}), size}), 0.5, 0);
  const ValueId pixel = apply(b, Divide,
                              {size, pair(static_cast<double>(options.integer("output_width", 1)),
                                          static_cast<double>(options.integer("output_height", 1)))});

  const ValueId identity = diagonalMatrix(b, expand(b, b.scalar(1), b.list({4})));
  const ValueId upper = concat(b,
                               {apply(b, Multiply, {turn, pixel}), b.constant(Tensor::zeros(DType::Float32, {2, 1})),
                                matMul(b, turn, unsqueeze(b, corner, {1}))},
                               1);
  return unsqueeze(b, concat(b, {upper, sliceAxis(b, identity, 0, 2, 4)}, 0), {0});
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"Convolution2DTransposeBias", transposeConvWithBias},
    {"Landmarks2TransformMatrix", landmarksToMatrix},
    {"MaxPoolingWithArgmax2D", maxPoolWithArgmax},
    {"MaxUnpooling2D", maxUnpool},
    {"Resampler", [](Op& op) { return sampleAt(op.b, op.input(0), op.input(1)); }},
    {"TransformLandmarks", transformLandmarks},
    {"TransformTensorBilinear", transformTensor},
};

}  // namespace

CustomTable mediaPipeOperators() { return kOperators; }

}  // namespace ocellus::tflite
