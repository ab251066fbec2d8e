#include "image/preprocessor.h"

namespace ocellus::image {
namespace {

/// A shorter gap is cheaper to copy than to skip.
constexpr size_t kSmallestGap = 1024;

}  // namespace

Preprocessor::Preprocessor(const Picture& picture, const Options& options)
    : picture_(picture),
      placement_(place(picture.size, options.framing)),
      writer_({placement_.x.tensor, placement_.y.tensor}, options.encoding),
      resizer_(picture, placement_, options.sampling) {}

void Preprocessor::forEachNeededRange(FunctionRef<void(size_t, size_t)> visit) const {
  size_t begin = 0;
  size_t end = 0;
  for (size_t i = 0; i < picture_.planeCount; ++i) {
    const Plane& plane = picture_.planes[i];
    for (int32_t y = 0; y < picture_.size.height; ++y) {
      if (!resizer_.readsRow(y)) continue;
      const size_t row = plane.offsetOfRow(y);
      if (row >= end + kSmallestGap) {
        if (end > begin) visit(begin, end);
        begin = row;
      }
      end = row + plane.rowBytes;
    }
  }
  visit(begin, end);
}

}  // namespace ocellus::image
