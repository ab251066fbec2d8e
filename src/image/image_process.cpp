#include "image/image_process.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "image/pixel_lanes.h"

namespace ocellus::image {
namespace {

using Kind = ColorStep::Kind;

constexpr ColorStep linear(const ColorMatrix& matrix) { return {Kind::Linear, 0, matrix}; }

constexpr std::array<uint8_t, 3> kChromaZero{0, 128, 128};
constexpr std::array<int32_t, 3> kLuma{4899, 9617, 1868};

// These have MNN's factors and roundings.
constexpr ColorStep kToGray = linear({{{{19, 38, 7}}}, 6, false});
constexpr ColorStep kToYCrCb =
    linear({{{kLuma, {8192, -6860, -1332}, {-2765, -5427, 8192}}}, 14, true, {}, kChromaZero});
constexpr ColorStep kToYuv =
    linear({{{kLuma, {-2412, -4734, 7146}, {10076, -8438, -1638}}}, 14, true, {}, kChromaZero});
constexpr ColorStep kToXyz = linear({{{{1689, 1465, 739}, {871, 2929, 296}, {79, 488, 3892}}}, 12, true});
constexpr ColorStep kFrom420 = linear({{{{64, 0, 73}, {64, -25, -37}, {64, 130, 0}}}, 6, false, kChromaZero});
// MNN lacks these inverses.
constexpr ColorStep kFromYCrCb =
    linear({{{{8192, 11490, 0}, {8192, -5849, -2818}, {8192, 0, 14525}}}, 13, true, kChromaZero});
constexpr ColorStep kFromYuv =
    linear({{{{8192, 0, 9339}, {8192, -3236, -4760}, {8192, 16646, 0}}}, 13, true, kChromaZero});
constexpr ColorStep kFromXyz = linear({{{{13273, -6296, -2042}, {-3970, 7684, 170}, {228, -836, 4331}}}, 12, true});

/// Formats of one model differ only in how they are stored.
enum class Model : uint8_t { Rgb, Gray, YCrCb, Yuv, Xyz, Hsv, HsvFull, Bgr555, Bgr565 };

struct Traits {
  PixelFormat storage;
  Model model;
  ColorStep toRgb{};
  ColorStep fromRgb{};
};

const Traits& traitsOf(ProcessFormat format) {
  static constexpr std::array<Traits, 15> kTraits{{
      {PixelFormat::Rgba, Model::Rgb},
      {PixelFormat::Rgb, Model::Rgb},
      {PixelFormat::Bgr, Model::Rgb},
      {PixelFormat::Gray, Model::Gray, {}, kToGray},
      {PixelFormat::Bgra, Model::Rgb},
      {PixelFormat::Rgb, Model::YCrCb, kFromYCrCb, kToYCrCb},
      {PixelFormat::Rgb, Model::Yuv, kFromYuv, kToYuv},
      {PixelFormat::Rgb, Model::Hsv, {Kind::FromHsv, 180}, {Kind::ToHsv, 180}},
      {PixelFormat::Rgb, Model::Xyz, kFromXyz, kToXyz},
      {PixelFormat::Word, Model::Bgr555, {Kind::Unpack, 5}, {Kind::Pack, 5}},
      {PixelFormat::Word, Model::Bgr565, {Kind::Unpack, 6}, {Kind::Pack, 6}},
      {PixelFormat::Nv21, Model::Yuv, kFrom420, kToYuv},
      {PixelFormat::Nv12, Model::Yuv, kFrom420, kToYuv},
      {PixelFormat::I420, Model::Yuv, kFrom420, kToYuv},
      {PixelFormat::Rgb, Model::HsvFull, {Kind::FromHsv, 256}, {Kind::ToHsv, 256}},
  }};
  return kTraits[static_cast<size_t>(format)];
}

Warp warpFor(const ProcessConfig& config, const ColorStep& decode) {
  requireInput(!isSingular(config.transform), "the transform is singular");
  const PixelFormat storage = storageOf(config.source);
  const uint8_t level = config.padding;
  const uint8_t chroma = isYuv(storage) ? 128 : level;
  const uint8_t alpha = packingOf(storage).hasAlpha() ? level : 255;
  std::array<uint8_t, sizeof(simd::Int4)> border{level, chroma, chroma, alpha};
  decode.apply(border.data(), 1);
  constexpr float kMnnCubicSlope = -0.5F;
  const auto color = static_cast<uint32_t>(loadLanes(border.data())[0]);
  return {config.transform, config.filter, kMnnCubicSlope, config.border, color, decode};
}

/// `normalizing` names, for each channel of the tensor, the channel of `mean` and `normal`.
Encoding encodingFor(const ProcessConfig& config, Layout layout, const ChannelBytes& normalizing) {
  Encoding encoding{.layout = layout, .dtype = config.dtype, .scale = {}};
  for (size_t i = 0; i < normalizing.count; ++i) {
    const size_t channel = normalizing.bytes[i];
    encoding.scale[i] = config.normal[channel];
    encoding.mean[i] = config.mean[channel] * config.normal[channel];
  }
  return encoding;
}

/// For 4:2:0, it writes the plane of Y.
TensorWriter writerFor(Size size, const ProcessConfig& config) {
  ChannelBytes channels = channelBytesOf(storageOf(config.destination));
  const Encoding encoding = encodingFor(config, Layout::Nhwc, {channels.count, {0, 1, 2, 3}});
  if (config.fillsFourChannels) channels.count = 4;
  return {size, encoding, channels};
}

/// Leaves in `upper` the mean of each block of two by two pixels.
OCELLUS_KERNEL void halve(uint8_t* upper, const uint8_t* lower, size_t pixels) {
  const auto two = simd::as<v128_t>(integerConstant(0x00020002));
  const auto twoMeans = [&](size_t byte) {
    const v128_t left = wasm_i16x8_add(wasm_u16x8_load8x8(upper + byte), wasm_u16x8_load8x8(lower + byte));
    const v128_t right = wasm_i16x8_add(wasm_u16x8_load8x8(upper + byte + 8), wasm_u16x8_load8x8(lower + byte + 8));
    const v128_t sums = wasm_i16x8_add(wasm_i64x2_shuffle(left, right, 0, 2), wasm_i64x2_shuffle(left, right, 1, 3));
    return wasm_u16x8_shr(wasm_i16x8_add(sums, two), 2);
  };
  for (size_t byte = 0; byte < pixels * kRgbaBytes; byte += 2 * sizeof(v128_t))
    wasm_v128_store(upper + byte / 2, wasm_u8x16_narrow_i16x8(twoMeans(byte), twoMeans(byte + sizeof(v128_t))));
}

}  // namespace

PixelFormat storageOf(ProcessFormat format) { return traitsOf(format).storage; }

std::array<int32_t, 3> tensorShapeOf(ProcessFormat format, Size size) {
  const PixelFormat storage = storageOf(format);
  if (!isYuv(storage)) return {size.height, size.width, packingOf(storage).bytes};
  requireInput(size.width % 2 == 0 && size.height % 2 == 0, "a 4:2:0 result is ", size.width, " by ", size.height,
               " pixels; both sides must be even");
  return {size.height / 2 * 3, size.width, 1};
}

ImageProcess::Steps ImageProcess::stepsFor(const ProcessConfig& config) {
  const Traits& from = traitsOf(config.source);
  const Traits& to = traitsOf(config.destination);
  // Neither an angle nor a field of bits can be blended as a byte.
  const bool blendable = from.toRgb.kind == Kind::None || from.toRgb.kind == Kind::Linear;
  if (!blendable && config.filter != Filter::Nearest) return {from.toRgb, {}, to.fromRgb};
  const bool startsWithLuma = from.model == Model::Yuv || from.model == Model::YCrCb;
  if (from.model == to.model || (startsWithLuma && to.model == Model::Gray)) return {};
  return {{}, from.toRgb, to.fromRgb};
}

ImageProcess::ImageProcess(const Picture& picture, Size size, const ProcessConfig& config)
    : picture_(picture),
      size_(size),
      steps_(stepsFor(config)),
      warper_(picture, warpFor(config, steps_.decodeTaps)),
      writer_(writerFor(size, config)) {
  for (Buffer& row : rows_) row.reserve((size.width + simd::kLanes) * kRgbaBytes);
  const PixelFormat storage = storageOf(config.destination);
  if (!isYuv(storage)) return;
  tensorShapeOf(config.destination, size);
  const ChannelBytes chroma = storage == PixelFormat::Nv21 ? ChannelBytes{2, {2, 1}} : ChannelBytes{2, {1, 2}};
  const Layout layout = storage == PixelFormat::I420 ? Layout::Nchw : Layout::Nhwc;
  chromaWriter_.emplace(Size{size.width / 2, size.height / 2}, encodingFor(config, layout, chroma), chroma);
}

void ImageProcess::forEachNeededRange(RangeVisitor visit) const {
  const Area area = warper_.sourceOf({{0, size_.width}, {0, size_.height}});
  picture_.forEachRange([&](int32_t y) { return area.y.contains(y) ? area.x : Interval{0, 0}; }, visit);
}

void ImageProcess::run(const uint8_t* pixels, void* tensor) const {
  for (int32_t y = 0; y < size_.height; ++y) {
    uint8_t* const row = rows_[y % 2].data();
    warper_.sample(pixels, y, {0, size_.width}, row);
    steps_.decode.apply(row, size_.width);
    steps_.encode.apply(row, size_.width);
    writer_.store(tensor, y, 0, size_.width, row);
    if (!chromaWriter_ || y % 2 == 0) continue;
    halve(rows_[0].data(), row, size_.width);
    chromaWriter_->store(static_cast<uint8_t*>(tensor) + writer_.byteCount(), y / 2, 0, size_.width / 2,
                         rows_[0].data());
  }
}

void drawSpans(uint8_t* pixels, Size size, size_t stride, std::span<const int32_t> spans, Bytes color) {
  for (size_t i = 0; i + 2 < spans.size(); i += 3) {
    const int32_t row = spans[i];
    const int32_t first = std::max(spans[i + 1], 0);
    const int32_t last = std::min(spans[i + 2], size.width - 1);
    if (row < 0 || row >= size.height || first > last) continue;
    uint8_t* const start = pixels + row * stride + first * color.size();
    const size_t length = (last - first + 1) * color.size();
    // What is painted doubles with each copy.
    std::memmove(start, color.data(), color.size());
    for (size_t done = color.size(); done < length; done *= 2)
      std::memcpy(start + done, start, std::min(done, length - done));
  }
}

}  // namespace ocellus::image
