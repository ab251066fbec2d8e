#include "ops/grid_sample.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "ops/checks.h"
#include "ops/resize.h"

namespace ocellus::ops {
namespace {

/// Checks an image against the call's grid, and gives the shape of their samples.
Shape sampledShape(const Call& call, const Shape& image) {
  requireFloat32(call, 2);
  Shape shape = call.shape(1);
  const bool cube = call.choice<GridBorder>("border") == GridBorder::Cube;
  require(image.size() == 5 || (image.size() == 4 && !cube), "an image of shape ", image, " cannot be sampled",
          cube ? " as a cube" : "");
  requireRank(call.input(1), cube ? 4 : image.size(), "the grid");
  if (cube) agreedSize(image[1], 6, "the faces of the image and of a cube");
  agreedSize(shape.back(), static_cast<int64_t>(image.size()) - 2, "the coordinates of a point and the image's axes");
  for (const int64_t size : image.slice(1, image.size() - 1)) {
    require(size != 0, "an empty image cannot be sampled");
    if (static_cast<float>(size) > GridGeometry::kFarthest / 2)
      fail(ErrorCode::LimitExceeded, "an axis of ", size, " pixels is too long to sample");
  }
  shape[0] = agreedSize(image[0], shape[0], "the batches of the image and the grid");
  shape[shape.size() - 1] = image.back();
  return shape;
}

void inferScatter(Call& call) {
  const size_t rank = listLength(call.input(2), "the image's shape");
  const std::optional<Dims> stated = integerList(call.input(2), rank, "the image's shape");
  require(!stated || std::ranges::all_of(*stated, [](int64_t size) { return size >= 0; }), "a size is negative");
  const Shape image = stated.value_or(Shape::filled(rank, kUnknown));
  const Shape samples = sampledShape(call, image);
  requireRank(call.input(0), samples.size(), "the gradient");
  for (size_t i = 0; i < samples.size(); ++i) {
    agreedSize(call.shape(0)[i], samples[i], "the sizes of the gradient and of the samples");
  }
  call.outputs.emplace_back(DType::Float32, image);
}

const Tensor& imageOf(const Call& call) { return call.op == &kGridSample ? call.input(0) : call.output(); }

struct Tap {
  int64_t pixel;
  double weight;
};

float fold(float position, const GridAxis& axis, GridBorder border) {
  if (border == GridBorder::Zeros) return position;
  if (border == GridBorder::Reflect) {
    const float rest = std::fmod(std::abs(position - axis.offset), 2 * axis.span);
    position = std::min(rest, 2 * axis.span - rest) + axis.offset;
  }
  return std::clamp(position, 0.0F, axis.last);
}

/// Positions are floats, as in the native runtimes, so that a tie is a tie here too.
std::vector<Tap> spreadAlong(const GridGeometry& geometry, const GridAxis& axis, float value,
                             const std::vector<Tap>& taps) {
  const bool cubic = geometry.filter == GridFilter::Cubic;
  const float scaled = (value + axis.shift) * axis.scale;
  float position = std::min(std::max(-GridGeometry::kFarthest, scaled + axis.offset), GridGeometry::kFarthest);
  if (!cubic) position = fold(position, axis, geometry.border);
  if (geometry.filter == GridFilter::RoundHalfEven) position = std::nearbyint(position);
  if (geometry.filter == GridFilter::RoundHalfUp) position = std::floor(position + 0.5F);

  std::vector<Tap> spread;
  for (size_t neighbour = 0; neighbour < geometry.tapsPerAxis(); ++neighbour) {
    const float at = std::floor(position) + static_cast<float>(neighbour) - (cubic ? 1.0F : 0.0F);
    const double distance = std::abs(at - position);
    const double weight = cubic ? cubicWeight(distance, GridGeometry::kCubicCoefficient) : 1 - distance;
    const float pixel = cubic ? fold(at, axis, geometry.border) : at;
    if (pixel < 0 || pixel > axis.last || weight == 0) continue;
    for (const Tap& tap : taps) {
      spread.push_back({tap.pixel + static_cast<int64_t>(pixel) * axis.stride, tap.weight * weight});
    }
  }
  return spread;
}

std::vector<Tap> tapsOf(const GridGeometry& geometry, const float* point) {
  std::vector<Tap> taps{{0, 1}};
  std::array<float, 2> onFace{};
  if (geometry.border == GridBorder::Cube) {
    const float x = point[0];
    const float y = point[1];
    const float z = point[2];
    size_t major = std::abs(y) > std::abs(x) ? 1 : 0;
    if (std::abs(z) > std::abs(point[major])) major = 2;
    const size_t face = 2 * major + (point[major] < 0 ? 1 : 0);
    const float acrossAndDown[6][2] = {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}};
    for (const size_t i : {0, 1}) {
      onFace[i] = acrossAndDown[face][i] / std::abs(point[major]) / 2 + 0.5F;
      if (std::isnan(onFace[i])) return {};
    }
    taps[0].pixel = static_cast<int64_t>(face) * geometry.facePixels;
    point = onFace.data();
  }
  for (size_t i = 0; i < geometry.axisCount; ++i) taps = spreadAlong(geometry, geometry.axes[i], point[i], taps);
  return taps;
}

/// Both operators add along the same taps, in opposite directions.
void evaluateEither(const Call& call) {
  const Shape& shape = imageOf(call).shape();
  const AxisSplit image(shape, 1, shape.size() - 1);
  const AxisSplit grid(call.shape(1), 1, call.input(1).rank() - 1);
  const float* input = call.input(0).floats();
  float* output = call.output().floats();
  std::fill_n(output, call.output().count(), 0.0F);
  if (call.output().count() == 0) return;
  const GridGeometry geometry = gridGeometry(call);
  for (size_t point = 0; point < grid.outer * grid.size; ++point) {
    for (const Tap& tap : tapsOf(geometry, call.input(1).floats() + point * grid.inner)) {
      const size_t pixel = point / grid.size * image.size + static_cast<size_t>(tap.pixel);
      const float* from = input + (call.op == &kGridSample ? pixel : point) * image.inner;
      float* to = output + (call.op == &kGridSample ? point : pixel) * image.inner;
      for (size_t i = 0; i < image.inner; ++i) to[i] += static_cast<float>(tap.weight * from[i]);
    }
  }
}

Attributes attributesOf(const GridOptions& options) {
  const GridRange range = options.border == GridBorder::Cube ? GridRange::UnitEdges : options.range;
  return {attribute(options.filter), attribute(options.border), attribute(range)};
}

}  // namespace

const Operator kGridSample{
    .signature =
        "grid_sample(Tensor image, Tensor grid, *, GridFilter filter, GridBorder border, GridRange range) -> Tensor",
    .infer = [](Call& call) { call.outputs.emplace_back(DType::Float32, sampledShape(call, call.shape(0))); },
    .evaluate = evaluateEither,
};

const Operator kGridScatter{
    .signature =
        "grid_scatter(Tensor samples, Tensor grid, Tensor shape, *, GridFilter filter, GridBorder border, "
        "GridRange range) -> Tensor",
    .infer = inferScatter,
    .evaluate = evaluateEither,
};

ValueId gridSample(Builder& b, ValueId image, ValueId grid, const GridOptions& options) {
  return b.emit(kGridSample, {image, grid}, attributesOf(options));
}

ValueId gridScatter(Builder& b, ValueId samples, ValueId grid, ValueId imageShape, const GridOptions& options) {
  return b.emit(kGridScatter, {samples, grid, imageShape}, attributesOf(options));
}

GridGeometry gridGeometry(const Call& call) {
  const Shape& shape = imageOf(call).shape();
  const auto border = call.choice<GridBorder>("border");
  const auto range = call.choice<GridRange>("range");
  GridGeometry geometry{
      call.choice<GridFilter>("filter"), border, border == GridBorder::Cube ? 2 : shape.size() - 2, {}, 0};
  int32_t stride = 1;
  for (size_t i = 0; i < geometry.axisCount; ++i) {
    const auto size = static_cast<int32_t>(shape[shape.size() - 2 - i]);
    const auto span = static_cast<float>(range == GridRange::Centres ? size - 1 : size);
    const bool unit = range == GridRange::UnitEdges;
    geometry.axes[i] = {.shift = unit ? 0.0F : 1.0F,
                        .scale = unit ? span : span / 2,
                        .offset = range == GridRange::Centres ? 0 : -0.5F,
                        .last = static_cast<float>(size - 1),
                        .span = std::max(span, 1.0F),
                        .stride = stride};
    stride *= size;
  }
  geometry.facePixels = stride;
  return geometry;
}

}  // namespace ocellus::ops
