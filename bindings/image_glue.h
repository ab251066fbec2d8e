// What the two image classes share: reading options, and the place for a JavaScript image's bytes.
#pragma once

#include <algorithm>
#include <vector>

#include "base/buffer.h"
#include "guard.h"
#include "image/picture.h"

namespace ocellus::bindings {

using Names = std::initializer_list<const char*>;

/// An absent name is the first.
size_t indexOfName(const val& name, Names names);

/// The names are in the order of the enumerators.
template <class Enum>
Enum enumFromJs(const val& name, Names names) {
  return static_cast<Enum>(indexOfName(name, names));
}

/// An absent size is 0.
int64_t sizeFromJs(const val& size);

/// The checked `width` and `height` of an object. `what` is a noun phrase.
image::Size sizeOf(const val& object, const char* what);

/// An absent or short list leaves the defaults.
template <class Values>
void readNumbers(const val& list, Values& values) {
  if (list.isUndefined()) return;
  const size_t count = std::min(lengthOf(list), values.size());
  for (unsigned i = 0; i < count; ++i) values[i] = static_cast<Values::value_type>(list[i].as<double>());
}

/// Checks that the data is long enough.
image::Picture pictureFromJs(const val& pixels, image::PixelFormat format, image::ColorSpace colorSpace = {});

class StagedPixels {
 public:
  /// Makes room, and gives the NativeStaging that tells JavaScript which bytes to copy where.
  val reserve(const image::Picture& picture, const val& pixels, FunctionRef<void(image::RangeVisitor)> forEachRange);
  uint8_t* data() const { return bytes_.data() + misalignment_; }

 private:
  Buffer bytes_;
  size_t misalignment_ = 0;
  std::vector<size_t> ranges_;
};

}  // namespace ocellus::bindings
