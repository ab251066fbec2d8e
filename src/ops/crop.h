// Resampling boxes of images to one size: RoI align, RoI pooling and crop-and-resize.
#pragma once

#include "kernels/blend.h"
#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kCrop;

/// Along one axis of a bin. It keeps a wild box from taking for ever.
inline constexpr float kMaxBinSamples = 4096;

/// How a box gives one pixel of its crop.
enum class CropRule : uint8_t {
  /// The mean or the largest of a grid of bilinear samples in the pixel's bin. A sample more than a
  /// pixel outside the image is 0.
  AlignMean,
  AlignMax,
  /// The largest of the four weighted terms of any of those samples.
  AlignMaxTerm,
  /// The largest of the whole pixels that the bin touches. The box is rounded, and includes its end.
  PoolMax,
  /// One sample. Boxes run from 0 to 1 between the centres of the outer pixels, and the crop's outer
  /// pixels lie on the box's edges.
  Linear,
  Nearest,
};

struct CropOptions {
  CropRule rule;
  /// (height, width)
  Dims size;
  /// From the boxes' units to pixels, except under Linear and Nearest.
  double scale = 1;
  /// These two concern the Align rules. With 0 samples along each axis of a bin, there is about one
  /// for each pixel. With `halfPixel`, pixel centres lie at halves; without, a box covers at least a pixel.
  int64_t samples = 0;
  bool halfPixel = false;
  /// For a pixel that has no sample.
  double fill = 0;
};

/// From images [batch, height, width, channels], boxes [count, 4] of (x1, y1, x2, y2) and the number of
/// the image of each, of any type, to [count, size..., channels].
ValueId crop(Builder& b, ValueId images, ValueId boxes, ValueId imageIndices, const CropOptions& options);

/// The geometry of a call. Only `check` allocates or throws.
class Cropper {
 public:
  Cropper(const Call& call, const float* boxes, Tensor imageIndices);

  /// Throws INVALID_INPUT for an image that does not exist, and for a box that cannot be sampled.
  void check() const;
  /// Whether a pixel is the largest of its samples, and not their sum.
  bool takesMax() const { return rule_ != CropRule::AlignMean; }
  /// Pixels are numbered through the whole batch, in the crops and in the images.
  void forEachSample(size_t pixel, FunctionRef<void(const kernels::PixelSample&)> visit) const;

 private:
  struct Bin;
  Bin binOf(size_t box, size_t axis, size_t index) const;

  CropRule rule_;
  Shape images_;
  Dims size_;
  float scale_;
  int64_t samples_;
  bool halfPixel_;
  const float* boxes_;
  Tensor imageIndices_;
};

}  // namespace ocellus::ops
