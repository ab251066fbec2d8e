// Pictures in memory: their formats, and where their bytes lie.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/function_ref.h"

namespace ocellus::image {

inline constexpr int64_t kMaxSide = 32768;
inline constexpr int64_t kMaxPixels = int64_t{1} << 28;

/// Samplers hand rows to writers as RGBA, one byte a channel, whatever the source was.
inline constexpr size_t kRgbaBytes = 4;
enum Channel : uint8_t { kRed, kGreen, kBlue, kAlpha };

struct Size {
  int32_t width;
  int32_t height;
};

/// It is empty unless `begin` is less than `end`.
struct Interval {
  int32_t begin;
  int32_t end;

  bool contains(int32_t x) const { return x >= begin && x < end; }
};

struct Area {
  Interval x;
  Interval y;
};

/// Throws INVALID_INPUT for an empty size, and LIMIT_EXCEEDED for a huge one. `what` is a noun phrase.
Size checkedSize(int64_t width, int64_t height, const char* what);

/// X is a byte without meaning. A Word is 16 bits, which only a Warper reads.
enum class PixelFormat : uint8_t { Rgba, Bgra, Rgbx, Bgrx, Rgb, Bgr, Gray, Nv12, Nv21, I420, Word };

inline bool isYuv(PixelFormat format) { return format >= PixelFormat::Nv12 && format <= PixelFormat::I420; }

/// The bytes of one pixel of a format that is not YUV.
struct Packing {
  /// As a SIMD swizzle index, it gives zero.
  static constexpr uint8_t kAbsent = 0x80;

  uint8_t bytes;
  /// The byte that holds each Channel.
  std::array<uint8_t, 4> byteOf;

  bool hasAlpha() const { return byteOf[kAlpha] != kAbsent; }
};

Packing packingOf(PixelFormat format);

enum class YuvMatrix : uint8_t { Bt601, Bt709, Bt2020 };

/// The shares of red and of blue in luma, which define a matrix.
constexpr std::array<double, 2> lumaSharesOf(YuvMatrix matrix) {
  constexpr std::array<std::array<double, 2>, 3> kShares{{{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}}};
  return kShares[static_cast<size_t>(matrix)];
}

struct ColorSpace {
  YuvMatrix matrix = YuvMatrix::Bt601;
  bool fullRange = false;
};

struct Plane {
  size_t offset;
  size_t stride;
  size_t rowBytes;
  /// 1 where two rows of the picture share a row of the plane.
  int rowShift;

  size_t offsetOfRow(int32_t y) const { return offset + static_cast<size_t>(y >> rowShift) * stride; }
};

using RangeVisitor = FunctionRef<void(size_t begin, size_t end)>;

/// Describes a picture whose planes follow each other in one block, which it does not hold.
struct Picture {
  /// `stride` is the bytes from row to row of the first plane, or 0 for dense rows. Chroma rows have
  /// the same stride where U and V alternate, and half of it where they have a plane each.
  Picture(PixelFormat format, Size size, int64_t stride = 0, ColorSpace colorSpace = {});

  /// Visits ranges of bytes that hold the named columns of each row, and perhaps a few more.
  void forEachRange(FunctionRef<Interval(int32_t row)> columnsOf, RangeVisitor visit) const;

  PixelFormat format;
  Size size;
  ColorSpace colorSpace;
  std::array<Plane, 3> planes{};
  size_t planeCount = 0;
  /// The last row needs no padding.
  size_t byteCount = 0;
};

}  // namespace ocellus::image
