#include "image/tensor_writer.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "base/arithmetic.h"
#include "base/error.h"
#include "image/pixel_lanes.h"

namespace ocellus::image {
namespace {

using namespace simd;

/// Puts BT.601 luma where red was.
OCELLUS_KERNEL void replaceRedByLuma(uint8_t* rgba, size_t pixels) {
  // 0.299, 0.114 and 0.587, with 15 fraction bits.
  const v128_t redAndBlue = wasm_i32x4_splat(9798 | 3735 << 16);
  const v128_t green = wasm_i32x4_splat(19235);
  for (size_t i = 0; i < pixels * kRgbaBytes; i += sizeof(v128_t)) {
    const v128_t group = wasm_v128_load(rgba + i);
    const v128_t sum = wasm_i32x4_add(wasm_i32x4_dot_i16x8(wasm_v128_and(group, wasm_i16x8_splat(255)), redAndBlue),
                                      wasm_i32x4_dot_i16x8(wasm_u16x8_shr(group, 8), green));
    wasm_v128_store(rgba + i, wasm_i32x4_shr(wasm_i32x4_add(sum, wasm_i32x4_splat(1 << 14)), 15));
  }
}

}  // namespace

ChannelBytes channelBytesOf(PixelFormat format) {
  const Packing packing = packingOf(format);
  ChannelBytes channels{packing.bytes, {}};
  for (uint8_t i = 0; i < channels.count; ++i)
    channels.bytes[i] = static_cast<uint8_t>(std::ranges::find(packing.byteOf, i) - packing.byteOf.begin());
  return channels;
}

TensorWriter::TensorWriter(Size size, const Encoding& encoding, ChannelBytes channels)
    : size_(size),
      layout_(encoding.layout),
      dtype_(encoding.dtype),
      quantizes_(dtype_ != DType::Float32 && encoding.quantization),
      channels_(channels.count),
      pixelStride_(layout_ == Layout::Nhwc ? channels_ : 1),
      byteCount_(toSize(int64_t{size.width} * size.height * channels_ * elementSize(dtype_))),
      padding_(size.width * kRgbaBytes) {
  const bool planar = layout_ == Layout::Nchw;
  const Quantization steps = encoding.quantization && quantizes_ ? *encoding.quantization : Quantization{1, 0};
  for (size_t channel = 0; channel < channels_; ++channel) {
    const size_t byte = channels.bytes[channel];
    const auto gain = static_cast<float>(encoding.scale[channel] / encoding.std[channel] / steps.scale);
    const auto bias =
        static_cast<float>(steps.zeroPoint - encoding.mean[channel] / encoding.std[channel] / steps.scale);
    requireInput(std::isfinite(gain * 255 + bias), "normalising gives values beyond float32");
    for (size_t pixel = 0; pixel < kLanes; ++pixel) {
      const size_t element = planar ? channel * kLanes + pixel : pixel * channels_ + channel;
      Quad& quad = quads_[element / kLanes];
      quad.bytes[element % kLanes] = static_cast<uint8_t>(pixel * kRgbaBytes + byte);
      quad.gain[element % kLanes] = gain;
      quad.bias[element % kLanes] = bias;
    }
    quads_[channel].offset = channel * (planar ? size.width * size.height : kLanes);
    for (int32_t x = 0; x < size.width; ++x) padding_.data()[x * kRgbaBytes + byte] = encoding.pad[channel];
  }
}

std::array<int32_t, 4> TensorWriter::shape() const {
  const auto channels = static_cast<int32_t>(channels_);
  if (layout_ == Layout::Nchw) return {1, channels, size_.height, size_.width};
  return {1, size_.height, size_.width, channels};
}

TensorWriter::ChannelRule TensorWriter::ruleOf(size_t channel) const {
  const bool planar = layout_ == Layout::Nchw;
  const Quad& quad = quads_[planar ? channel : 0];
  const size_t lane = planar ? 0 : channel;
  const uint8_t byte = quad.bytes[lane];
  if (dtype_ == DType::Float32 || quantizes_) return {byte, padding_.data()[byte], quad.gain[lane], quad.bias[lane]};
  return {byte, padding_.data()[byte], 1, dtype_ == DType::Int8 ? -128.0F : 0};
}

template <class Element, bool kNormalizes>
OCELLUS_KERNEL void TensorWriter::writeQuads(const Quad& quad, const uint8_t* rgba, size_t pixels,
                                             Element* output) const {
  using Elements = std::array<Element, kLanes>;
  v128_t swizzle = wasm_v128_load32_zero(&quad.bytes);
  if (kNormalizes) {
    // Widens too: the three upper bytes of each lane get indices that are out of range.
    swizzle = wasm_v128_or(wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(swizzle)), wasm_i32x4_splat(~255));
  }
  const Float4 gain = load(quad.gain.data());
  const Float4 bias = load(quad.bias.data());
  const uint32_t signs = dtype_ == DType::Int8 ? 0x80808080 : 0;
  const Float4 lowest = splat(signs ? INT8_MIN : 0);
  const Float4 highest = lowest + UINT8_MAX;
  const Float4 rounder = constant(kRounder);
  const auto encode = [&](const uint8_t* group, Element* target) {
    const v128_t levels = wasm_i8x16_swizzle(wasm_v128_load(group), swizzle);
    if constexpr (!kNormalizes) {
      const uint32_t bytes = as<Uint4>(levels)[0] ^ signs;
      __builtin_memcpy(target, &bytes, sizeof bytes);
    } else if constexpr (const Float4 values = as<Float4>(wasm_f32x4_convert_i32x4(levels)) * gain + bias;
                         std::is_same_v<Element, float>) {
      simd::store(target, values);
    } else {
      const auto rounded = as<v128_t>(clamp(values, lowest, highest) + rounder);
      wasm_v128_store32_lane(target, wasm_i8x16_swizzle(rounded, wasm_i32x4_splat(0x0c080400)), 0);
    }
  };

  const size_t step = kLanes * pixelStride_;
  const uint8_t* const tail = rgba + pixels / kLanes * sizeof(v128_t);
  size_t position = quad.offset;
  // One quad is too little work to hide the cost of the loop.
  constexpr size_t kQuadsPerTurn = 4;
  for (size_t turns = pixels / (kQuadsPerTurn * kLanes); turns > 0; --turns) {
    OCELLUS_UNROLL
    for (size_t i = 0; i < kQuadsPerTurn; ++i, rgba += sizeof(v128_t), position += step)
      encode(rgba, output + position);
  }
  for (; rgba != tail; rgba += sizeof(v128_t), position += step) encode(rgba, output + position);
  if (pixels % kLanes == 0) return;
  Elements last;
  encode(tail, last.data());
  for (size_t i = 0; i < kLanes && quad.bytes[i] / kRgbaBytes < pixels % kLanes; ++i) output[position + i] = last[i];
}

OCELLUS_KERNEL size_t TensorWriter::writeInterleavedBytes(const uint8_t* rgba, size_t pixels, uint8_t* output) const {
  const auto bytesOf = [&](size_t quad) { return as<int32_t>(quads_[quad].bytes); };
  const Int4 order{bytesOf(0), bytesOf(1), bytesOf(2), bytesOf(3)};
  const Int4 signs = integerConstant(dtype_ == DType::Int8 ? 0x80808080 : 0);
  const size_t channels = channels_;
  // With fewer than four channels, each store overlaps the next.
  size_t done = 0;
  for (; (pixels - done) * channels >= sizeof(Int4); done += kLanes)
    storeLanes(output + done * channels, swizzle(loadLanes(rgba + done * kRgbaBytes), order) ^ signs);
  return done;
}

void TensorWriter::store(void* tensor, int32_t row, int32_t begin, int32_t end, const uint8_t* rgba) const {
  size_t first = (static_cast<size_t>(row) * size_.width + begin) * pixelStride_;
  if (dtype_ != DType::Float32 && !quantizes_ && layout_ == Layout::Nhwc) {
    const size_t done = writeInterleavedBytes(rgba, end - begin, static_cast<uint8_t*>(tensor) + first);
    begin += static_cast<int32_t>(done);
    first += done * channels_;
    rgba += done * kRgbaBytes;
  }
  if (begin == end) return;
  for (size_t i = 0; i < channels_; ++i) {
    if (dtype_ == DType::Float32) {
      writeQuads<float, true>(quads_[i], rgba, end - begin, static_cast<float*>(tensor) + first);
    } else if (quantizes_) {
      writeQuads<uint8_t, true>(quads_[i], rgba, end - begin, static_cast<uint8_t*>(tensor) + first);
    } else {
      writeQuads<uint8_t, false>(quads_[i], rgba, end - begin, static_cast<uint8_t*>(tensor) + first);
    }
  }
}

void TensorWriter::write(void* tensor, int32_t row, int32_t begin, int32_t end, uint8_t* rgba) const {
  if (computesLuma()) replaceRedByLuma(rgba, end - begin);
  store(tensor, row, begin, end, rgba);
}

void TensorWriter::pad(void* tensor, int32_t row, int32_t begin, int32_t end) const {
  store(tensor, row, begin, end, padding_.data());
}

}  // namespace ocellus::image
