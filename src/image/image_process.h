// MNN's ImageProcess: sample to bytes, convert colour in bytes, and normalise if the result is float.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "base/buffer.h"
#include "image/color.h"
#include "image/tensor_writer.h"
#include "image/warper.h"

namespace ocellus::image {

/// In the order of MNN's ImageFormatType.
enum class ProcessFormat : uint8_t {
  Rgba,
  Rgb,
  Bgr,
  Gray,
  Bgra,
  YCrCb,
  Yuv,
  Hsv,
  Xyz,
  Bgr555,
  Bgr565,
  Nv21,
  Nv12,
  I420,
  HsvFull,
};

/// How the bytes of a format lie in memory.
PixelFormat storageOf(ProcessFormat format);

/// The rows, columns and channels of a picture as a tensor. The planes of 4:2:0 follow each other
/// in one channel, for which both sides must be even; otherwise this throws INVALID_INPUT.
std::array<int32_t, 3> tensorShapeOf(ProcessFormat format, Size size);

/// With MNN's defaults.
struct ProcessConfig {
  ProcessFormat source = ProcessFormat::Rgba;
  ProcessFormat destination = ProcessFormat::Rgba;
  Filter filter = Filter::Nearest;
  Border border = Border::Clamp;
  /// Floats are (level − mean) × normal, by the channels of the destination.
  std::array<double, 4> mean{};
  std::array<double, 4> normal{1, 1, 1, 1};
  /// From destination to source. Whole coordinates are the centres of pixels.
  Matrix transform = kIdentity;
  /// The level of every channel of the source beyond a border that cuts.
  uint8_t padding = 0;
  /// Float32 or Uint8.
  DType dtype = DType::Float32;
  /// Adds channels of zeros, up to four. Only for floats, and not for 4:2:0.
  bool fillsFourChannels = false;
};

/// The constructor checks and allocates. After it, any number of pictures of that form can be run.
class ImageProcess {
 public:
  /// The picture has the storage of the source format.
  ImageProcess(const Picture& picture, Size size, const ProcessConfig& config);

  size_t tensorBytes() const { return writer_.byteCount() + (chromaWriter_ ? chromaWriter_->byteCount() : 0); }
  void forEachNeededRange(RangeVisitor visit) const;
  /// Up to Buffer::kSlack bytes past the pixels are read. The tensor needs no slack.
  void run(const uint8_t* pixels, void* tensor) const;

 private:
  /// From a source's taps to the destination. The first comes before the taps are blended.
  struct Steps {
    ColorStep decodeTaps;
    ColorStep decode;
    ColorStep encode;
  };

  static Steps stepsFor(const ProcessConfig& config);

  Picture picture_;
  Size size_;
  Steps steps_;
  Warper warper_;
  TensorWriter writer_;
  std::optional<TensorWriter> chromaWriter_;
  /// For even and for odd rows.
  std::array<Buffer, 2> rows_;
};

/// Paints spans (row, first column, last column) of a packed picture, clipped to it. `color` has
/// the bytes of one pixel.
void drawSpans(uint8_t* pixels, Size size, size_t stride, std::span<const int32_t> spans, Bytes color);

}  // namespace ocellus::image
