#include "image_glue.h"

#include "base/arithmetic.h"
#include "base/error.h"

namespace ocellus::bindings {

using namespace image;

size_t indexOfName(const val& name, Names names) {
  if (name.isUndefined()) return 0;
  const auto given = name.as<std::string>();
  const auto* const found = std::find(names.begin(), names.end(), given);
  requireInput(found != names.end(), "'", given, "' is not a known name");
  return found - names.begin();
}

int64_t sizeFromJs(const val& size) { return size.isUndefined() ? 0 : saturateToInteger(size.as<double>()); }

Size sizeOf(const val& object, const char* what) {
  return checkedSize(sizeFromJs(object["width"]), sizeFromJs(object["height"]), what);
}

Picture pictureFromJs(const val& pixels, PixelFormat format, ColorSpace colorSpace) {
  const Picture picture(format, sizeOf(pixels, "the image"), sizeFromJs(pixels["stride"]), colorSpace);
  const int64_t given = sizeFromJs(pixels["data"]["length"]);
  requireInput(given >= picture.byteCount, "the image's data has ", given, " bytes, but ", picture.size.width, " by ",
               picture.size.height, " pixels of ", pixels["format"].as<std::string>(), " need ", picture.byteCount);
  return picture;
}

val StagedPixels::reserve(const Picture& picture, const val& pixels, FunctionRef<void(RangeVisitor)> forEachRange) {
  // V8 copies into shared memory byte by byte unless both sides are aligned alike.
  misalignment_ = sizeFromJs(pixels["data"]["byteOffset"]) % sizeof(uint64_t);
  bytes_.reserve(picture.byteCount + misalignment_);
  ranges_.clear();
  forEachRange([&](size_t begin, size_t end) {
    ranges_.push_back(begin);
    ranges_.push_back(end);
  });
  val staging = val::object();
  staging.set("pixels", addressOf(data()));
  staging.set("ranges", addressOf(ranges_.data()));
  staging.set("rangeCount", ranges_.size() / 2);
  return staging;
}

}  // namespace ocellus::bindings
