// Positions are floats, as in the native runtimes, so that they fall on the same side of an edge.
#include "ops/crop.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "ops/checks.h"

namespace ocellus::ops {
namespace {

bool isAlign(CropRule rule) { return rule <= CropRule::AlignMaxTerm; }

void infer(Call& call) {
  requireFloat32(call, 2);
  requireRank(call.input(0), 4, "the input");
  requireRank(call.input(2), 1, "the image indices");
  requireShape(call.input(1), {call.shape(2)[0], 4}, "the boxes");
  const Dims& size = call.dims("size");
  require(size.size() == 2 && size[0] >= 1 && size[1] >= 1, "the size ", size, " of the crops is not valid");
  require(!call.shape(0).slice(1, 3).contains(0), "an empty image cannot be sampled");
  require(call.integer("samples") >= 0, "the number of samples is negative");
  call.outputs.emplace_back(DType::Float32, Shape{call.shape(1)[0], size[0], size[1], call.shape(0)[3]});
}

void evaluate(const Call& call) {
  const Cropper cropper(call, call.input(1).floats(), call.input(2));
  cropper.check();
  const auto channels = static_cast<size_t>(call.shape(0)[3]);
  for (size_t i = 0; i < call.output().count(); ++i) {
    std::optional<double> result;
    cropper.forEachSample(i / channels, [&](const kernels::PixelSample& sample) {
      double value = 0;
      for (size_t tap = 0; tap < sample.taps; ++tap) {
        value += static_cast<double>(sample.weights[tap]) *
                 call.input(0).floats()[sample.pixels[tap] * channels + i % channels];
      }
      result = !result ? value : (cropper.takesMax() ? std::max(*result, value) : *result + value);
    });
    call.output().setReal(i, result.value_or(call.real("fill")));
  }
}

/// The two pixels around a position along one axis.
struct Neighbours {
  /// This file is compiled for size, where std::min would be a call.
  Neighbours(float position, size_t size) : isNear(position >= -1 && position <= static_cast<float>(size)) {
    const bool isBetween = position > 0 && position < static_cast<float>(size - 1);
    pixels[0] = isBetween ? static_cast<size_t>(position) : (position > 0 ? size - 1 : 0);
    pixels[1] = pixels[0] + (pixels[0] + 1 < size ? 1 : 0);
    weights[1] = isBetween ? position - static_cast<float>(pixels[0]) : 0;
    weights[0] = 1 - weights[1];
  }

  bool isNear;
  size_t pixels[2];
  float weights[2];
};

}  // namespace

/// The evenly spaced samples of one pixel of a crop, along one axis.
struct Cropper::Bin {
  float start;
  float step;
  float count;

  float at(size_t i) const { return start + static_cast<float>(i) * step; }
};

const Operator kCrop{
    .signature =
        "crop(Tensor images, Tensor boxes, Tensor indices, *, CropRule rule, int[2] size, float scale, int samples, "
        "bool half_pixel, float fill) -> Tensor",
    .infer = infer,
    .evaluate = evaluate,
};

ValueId crop(Builder& b, ValueId images, ValueId boxes, ValueId imageIndices, const CropOptions& options) {
  return b.emit(kCrop, {images, boxes, imageIndices},
                {attribute(options.rule), options.size, options.scale, options.samples, attribute(options.halfPixel),
                 options.fill});
}

Cropper::Cropper(const Call& call, const float* boxes, Tensor imageIndices)
    : rule_(call.choice<CropRule>("rule")),
      images_(call.shape(0)),
      size_(call.dims("size")),
      scale_(static_cast<float>(call.real("scale"))),
      samples_(call.integer("samples")),
      halfPixel_(call.integer("half_pixel") != 0),
      boxes_(boxes),
      imageIndices_(std::move(imageIndices)) {}

Cropper::Bin Cropper::binOf(size_t box, size_t axis, size_t index) const {
  const float from = boxes_[4 * box + 1 - axis];
  const float to = boxes_[4 * box + 3 - axis];
  const auto size = static_cast<float>(images_[axis + 1]);
  const auto bins = static_cast<float>(size_[axis]);
  const auto i = static_cast<float>(index);
  if (isAlign(rule_)) {
    const float offset = halfPixel_ ? 0.5F : 0;
    const float start = from * scale_ - offset;
    const float length = to * scale_ - offset - start;
    const float width = (halfPixel_ ? length : std::max(length, 1.0F)) / bins;
    const float count = samples_ > 0 ? static_cast<float>(samples_) : std::max(std::ceil(width), 0.0F);
    return {start + i * width + width / count / 2, width / count, count};
  }
  if (rule_ == CropRule::PoolMax) {
    const float start = std::round(from * scale_);
    const float width = std::max(std::round(to * scale_) - start + 1, 1.0F) / bins;
    const float first = std::clamp(start + std::floor(i * width), 0.0F, size);
    return {first, 1, std::clamp(start + std::ceil((i + 1) * width), 0.0F, size) - first};
  }
  const float last = size - 1;
  const float position = bins > 1 ? from * last + i * ((to - from) * last / (bins - 1)) : (from + to) / 2 * last;
  return {rule_ == CropRule::Nearest ? std::round(position) : position, 0,
          position >= 0 && position <= last ? 1.0F : 0.0F};
}

void Cropper::check() const {
  for (size_t box = 0; box < imageIndices_.count(); ++box) {
    const int64_t image = imageIndices_.integer(box);
    requireInput(image >= 0 && image < images_[0], "box ", box, " is in image ", image, " of ", images_[0]);
    for (const size_t axis : {0, 1}) {
      const float extent = (boxes_[4 * box + axis + 2] - boxes_[4 * box + axis]) * scale_;
      requireInput(std::isfinite(extent) && (!isAlign(rule_) || binOf(box, axis, 0).count <= kMaxBinSamples), "box ",
                   box, " is not finite, or needs too many samples");
    }
  }
}

void Cropper::forEachSample(size_t pixel, FunctionRef<void(const kernels::PixelSample&)> visit) const {
  const auto width = static_cast<size_t>(size_[1]);
  const auto height = static_cast<size_t>(size_[0]);
  const size_t box = pixel / width / height;
  const Bin down = binOf(box, 0, pixel / width % height);
  const Bin across = binOf(box, 1, pixel % width);
  const auto firstRow = static_cast<size_t>(imageIndices_.integer(box) * images_[1]);
  const float share = takesMax() ? 1 : 1 / (down.count * across.count);
  const auto imageWidth = static_cast<size_t>(images_[2]);
  const size_t corners = rule_ == CropRule::PoolMax || rule_ == CropRule::Nearest ? 1 : 4;
  kernels::PixelSample sample{};
  for (size_t i = 0; static_cast<float>(i) < down.count; ++i) {
    const Neighbours rows(down.at(i), static_cast<size_t>(images_[1]));
    for (size_t j = 0; static_cast<float>(j) < across.count; ++j) {
      const Neighbours columns(across.at(j), imageWidth);
      if (!rows.isNear || !columns.isNear) {
        visit(sample);
        continue;
      }
      for (size_t corner = 0; corner < corners; ++corner) {
        sample.pixels[sample.taps] = (firstRow + rows.pixels[corner / 2]) * imageWidth + columns.pixels[corner % 2];
        sample.weights[sample.taps++] = rows.weights[corner / 2] * columns.weights[corner % 2] * share;
        if (corner + 1 < corners && rule_ != CropRule::AlignMaxTerm) continue;
        visit(sample);
        sample.taps = 0;
      }
    }
  }
}

}  // namespace ocellus::ops
