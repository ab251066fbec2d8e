// From a picture to a tensor in one pass: each row is sampled, converted, normalised and laid out
// while it is in the cache.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "image/geometry.h"
#include "image/picture.h"
#include "image/placement.h"
#include "image/resizer.h"
#include "image/tensor_writer.h"
#include "image/warper.h"

namespace ocellus::image {

struct Options {
  Framing framing;
  Sampling sampling;
  Encoding encoding;
  /// Turns the source, or each region, before it is framed.
  Orientation orientation{};
  /// Each gets a tensor.
  std::optional<std::vector<Quadrilateral>> regions = std::nullopt;
  /// From source to tensor. With it, the framing gives only the tensor's size.
  std::optional<Matrix> matrix = std::nullopt;
  /// The source, which all coordinates refer to, is the picture turned in this way and then
  /// stretched to `shownSize`.
  Orientation shown{};
  std::optional<Size> shownSize = std::nullopt;
};

/// The constructor checks and allocates. After it, any number of pictures of that form can be run.
class Preprocessor {
 public:
  Preprocessor(const Picture& picture, const Options& options);

  Size sourceSize() const { return sourceSize_; }
  Size tensorSize() const { return tensorSize_; }
  /// From source to tensor: one for each region, or one in all.
  const std::vector<Matrix>& matrices() const { return matrices_; }
  /// Of one region.
  std::array<int32_t, 4> shape() const { return writer_.shape(); }
  size_t tensorBytes() const { return writer_.byteCount(); }

  /// Visits the ranges of the picture's bytes on which the tensors depend.
  void forEachNeededRange(RangeVisitor visit) const;

  /// Up to Buffer::kSlack bytes past the pixels are read. The tensor needs no slack. Where it
  /// `holdsEarlierRun`, untouched since, its padding may be left as it is.
  void run(const uint8_t* pixels, void* tensor, size_t region = 0, bool holdsEarlierRun = false);

  /// A warp that fills an area of a tensor. The rest is padding.
  struct Crop {
    Warper warper;
    Area area;
  };

  /// The stages, for a device that does the same work. Where there is a resizer, a crop picks from its result.
  const Picture& picture() const { return picture_; }
  const std::optional<Resizer>& resizer() const { return resizer_; }
  const std::vector<Crop>& crops() const { return crops_; }
  const TensorWriter& writer() const { return writer_; }

 private:
  void planResize(const Options& options);
  void planRegion(const Quadrilateral& region, const Options& options);
  void planWarp(const Matrix& toTensor, const Area& area, const Options& options);

  Picture picture_;
  Size sourceSize_;
  Size tensorSize_;
  TensorWriter writer_;
  std::vector<Matrix> matrices_;
  std::vector<Crop> crops_;
  Buffer row_;

  /// Only for a whole picture. To be turned, it is resized into `resized_`, from which a crop picks.
  std::optional<Resizer> resizer_;
  std::optional<TensorWriter> resizedWriter_;
  Buffer resized_;
};

}  // namespace ocellus::image
