#include "image/picture.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/error.h"

namespace ocellus::image {

Size checkedSize(int64_t width, int64_t height, const char* what) {
  requireInput(width > 0 && height > 0, what, " is ", width, " by ", height, " pixels; both sides must be at least 1");
  if (width > kMaxSide || height > kMaxSide || width * height > kMaxPixels) {
    fail(ErrorCode::LimitExceeded, what, " is ", width, " by ", height, " pixels; the limits are ", kMaxSide,
         " a side and ", kMaxPixels, " in all");
  }
  return {static_cast<int32_t>(width), static_cast<int32_t>(height)};
}

Packing packingOf(PixelFormat format) {
  constexpr uint8_t kAbsent = Packing::kAbsent;
  switch (format) {
    case PixelFormat::Rgba: return {4, {0, 1, 2, 3}};
    case PixelFormat::Bgra: return {4, {2, 1, 0, 3}};
    case PixelFormat::Rgbx: return {4, {0, 1, 2, kAbsent}};
    case PixelFormat::Bgrx: return {4, {2, 1, 0, kAbsent}};
    case PixelFormat::Rgb: return {3, {0, 1, 2, kAbsent}};
    case PixelFormat::Bgr: return {3, {2, 1, 0, kAbsent}};
    case PixelFormat::Word: return {2, {0, 1, kAbsent, kAbsent}};
    default: return {1, {0, 0, 0, kAbsent}};  // Gray, and so the first plane of YUV.
  }
}

Picture::Picture(PixelFormat format, Size size, int64_t stride, ColorSpace colorSpace)
    : format(format), size(size), colorSpace(colorSpace) {
  const int64_t rowBytes = int64_t{size.width} * packingOf(format).bytes;
  if (stride == 0) stride = rowBytes;
  requireInput(stride >= rowBytes, "the image's stride is ", stride, " bytes, but a row takes ", rowBytes);

  int64_t offset = 0;
  const auto addPlane = [&](int64_t planeStride, int64_t planeRowBytes, int rowShift) {
    const Plane plane{toSize(offset), toSize(planeStride), toSize(planeRowBytes), rowShift};
    const int64_t lastRow = offset + ((size.height - 1) >> rowShift) * planeStride;
    planes[planeCount++] = plane;
    byteCount = toSize(lastRow + planeRowBytes);
    offset = lastRow + planeStride;
  };
  addPlane(stride, rowBytes, 0);
  const int64_t chromaWidth = ceilDivide(size.width, 2);
  if (format == PixelFormat::I420) {
    for (int plane = 0; plane < 2; ++plane) addPlane(ceilDivide<int64_t>(stride, 2), chromaWidth, 1);
  } else if (isYuv(format)) {
    addPlane(std::max(stride, 2 * chromaWidth), 2 * chromaWidth, 1);
  }
}

void Picture::forEachRange(FunctionRef<Interval(int32_t)> columnsOf, RangeVisitor visit) const {
  // A shorter gap is cheaper to copy than to skip.
  constexpr size_t kSmallestGap = 1024;
  size_t begin = 0;
  size_t end = 0;
  for (size_t i = 0; i < planeCount; ++i) {
    const Plane& plane = planes[i];
    const int shift = plane.rowShift;  // Columns are shared as rows are.
    const size_t sampleBytes = plane.rowBytes / ((size.width + shift) >> shift);
    for (int32_t y = 0; y < size.height; ++y) {
      const Interval columns = columnsOf(y);
      if (columns.begin >= columns.end) continue;
      const size_t first = plane.offsetOfRow(y) + (columns.begin >> shift) * sampleBytes;
      if (first >= end + kSmallestGap) {
        if (end > begin) visit(begin, end);
        begin = first;
      }
      begin = std::min(begin, first);
      end = std::max(end, plane.offsetOfRow(y) + ((columns.end + shift) >> shift) * sampleBytes);
    }
  }
  if (end > begin) visit(begin, end);
}

}  // namespace ocellus::image
