// From a picture to a tensor in one pass: each row is sampled, converted, normalised and laid out
// while it is in the cache.
#pragma once

#include <cstdint>

#include "base/function_ref.h"
#include "image/picture.h"
#include "image/placement.h"
#include "image/resizer.h"
#include "image/tensor_writer.h"

namespace ocellus::image {

struct Options {
  Framing framing;
  Sampling sampling;
  Encoding encoding;
};

/// The constructor checks and allocates. After it, any number of pictures of that form can be run.
class Preprocessor {
 public:
  Preprocessor(const Picture& picture, const Options& options);

  const Placement& placement() const { return placement_; }
  std::array<int32_t, 4> shape() const { return writer_.shape(); }
  size_t tensorBytes() const { return writer_.byteCount(); }

  /// Visits, in order, the ranges of the picture's bytes on which the tensor depends.
  void forEachNeededRange(FunctionRef<void(size_t begin, size_t end)> visit) const;

  /// Up to Buffer::kSlack bytes past the pixels are read. The tensor needs no slack.
  void run(const uint8_t* pixels, void* tensor) { resizer_.run(pixels, writer_, tensor); }

 private:
  Picture picture_;
  Placement placement_;
  TensorWriter writer_;
  Resizer resizer_;
};

}  // namespace ocellus::image
