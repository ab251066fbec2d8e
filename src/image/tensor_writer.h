// The last stage of every sampler: RGBA rows become the channels, values and layout of a tensor.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/buffer.h"
#include "image/picture.h"
#include "tensor/dtype.h"

namespace ocellus::image {

enum class Layout : uint8_t { Nchw, Nhwc };

/// value = (integer − zeroPoint) × scale.
struct Quantization {
  double scale;
  double zeroPoint;
};

/// The arrays have a value for each channel of `format`, in its order.
struct Encoding {
  /// Rgb, Bgr, Gray, Rgba or Bgra.
  PixelFormat format = PixelFormat::Rgb;
  Layout layout = Layout::Nchw;
  /// Float32 gets (level × scale − mean) / std. Uint8 gets the level, and Int8 the level − 128.
  DType dtype = DType::Float32;
  std::array<double, 4> scale{1.0 / 255, 1.0 / 255, 1.0 / 255, 1.0 / 255};
  std::array<double, 4> mean{};
  std::array<double, 4> std{1, 1, 1, 1};
  /// The levels of padding.
  std::array<uint8_t, 4> pad{};
  /// With it, Uint8 and Int8 get what Float32 would, quantised: rounded and saturated.
  std::optional<Quantization> quantization = std::nullopt;
};

/// The channels of a tensor: how many, and the byte of a sampled pixel that each takes.
struct ChannelBytes {
  uint8_t count;
  std::array<uint8_t, 4> bytes;
};

ChannelBytes channelBytesOf(PixelFormat format);

/// It holds no tensor, and writes nothing outside of the one that it is given.
class TensorWriter {
 public:
  TensorWriter(Size size, const Encoding& encoding) : TensorWriter(size, encoding, channelBytesOf(encoding.format)) {}
  /// The channels take the place of the encoding's format.
  TensorWriter(Size size, const Encoding& encoding, ChannelBytes channels);

  std::array<int32_t, 4> shape() const;
  size_t byteCount() const { return byteCount_; }
  /// Whether `write` does more than `store`.
  bool computesLuma() const { return channels_ == 1; }

  /// A channel's value is level × gain + bias, where the level is that byte of a pixel, or the padding.
  struct ChannelRule {
    uint8_t byte;
    uint8_t padding;
    float gain;
    float bias;
  };

  ChannelRule ruleOf(size_t channel) const;
  size_t channels() const { return channels_; }
  Layout layout() const { return layout_; }
  DType dtype() const { return dtype_; }

  /// Fills the columns from `begin` to `end`. `rgba` is a Buffer's, and may be changed.
  void write(void* tensor, int32_t row, int32_t begin, int32_t end, uint8_t* rgba) const;
  /// The same, but a single channel takes its byte as it is, where `write` gives it luma.
  void store(void* tensor, int32_t row, int32_t begin, int32_t end, const uint8_t* rgba) const;
  void pad(void* tensor, int32_t row, int32_t begin, int32_t end) const;

 private:
  /// Four pixels make one quad of four elements for each channel. In NCHW a quad is one channel of
  /// all four pixels; in NHWC it is the next four elements, whatever their channels.
  struct Quad {
    /// For each element, its byte among the sixteen of the pixels.
    std::array<uint8_t, 4> bytes;
    std::array<float, 4> gain;
    std::array<float, 4> bias;
    /// In elements, from the first of the first pixel.
    size_t offset;
  };

  template <class Element, bool kNormalizes>
  void writeQuads(const Quad& quad, const uint8_t* rgba, size_t pixels, Element* output) const;
  /// Gives the pixels that it wrote, a multiple of four. It leaves the last few.
  size_t writeInterleavedBytes(const uint8_t* rgba, size_t pixels, uint8_t* output) const;

  Size size_;
  Layout layout_;
  DType dtype_;
  bool quantizes_;
  size_t channels_;
  /// The elements from one pixel to the next.
  size_t pixelStride_;
  size_t byteCount_;
  std::array<Quad, 4> quads_{};
  Buffer padding_;
};

}  // namespace ocellus::image
