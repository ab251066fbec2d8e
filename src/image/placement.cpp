#include "image/placement.h"

#include "base/arithmetic.h"
#include "base/error.h"

namespace ocellus::image {
namespace {

/// side × numerator / denominator, rounded, and never 0.
int64_t scaleSide(int64_t side, int64_t numerator, int64_t denominator) {
  return std::max<int64_t>(checkedAdd(checkedMultiply(side, numerator), denominator / 2) / denominator, 1);
}

/// The nearest multiple that keeps within `maxSide`.
int64_t roundSide(int64_t side, const Framing& framing) {
  int64_t multiples = scaleSide(side, 1, framing.multipleOf);
  if (framing.maxSide) multiples = std::min(multiples, framing.maxSide / framing.multipleOf);
  requireInput(multiples > 0, "the option 'maxSide' must be at least 'multipleOf'");
  return checkedMultiply(multiples, framing.multipleOf);
}

Size tensorSize(Size source, const Framing& framing) {
  int64_t width = framing.width;
  int64_t height = framing.height;
  if (!width) width = height ? scaleSide(source.width, height, source.height) : source.width;
  if (!height) height = scaleSide(source.height, width, source.width);
  const int64_t longer = std::max(width, height);
  for (int64_t* side : {&width, &height}) {
    if (framing.maxSide && longer > framing.maxSide) *side = scaleSide(*side, framing.maxSide, longer);
    if (framing.multipleOf) *side = roundSide(*side, framing);
  }
  return checkedSize(width, height, "the tensor");
}

}  // namespace

Placement place(Size source, const Framing& framing) {
  const Size tensor = tensorSize(source, framing);
  Size resized = tensor;
  if (framing.fit != Fit::Stretch) {
    const bool sourceIsWider = source.width * tensor.height > tensor.width * source.height;
    if (sourceIsWider == (framing.fit == Fit::Contain)) {
      resized.height = static_cast<int32_t>(scaleSide(source.height, tensor.width, source.width));
    } else {
      resized.width = static_cast<int32_t>(scaleSide(source.width, tensor.height, source.height));
    }
  }
  const auto offsetFor = [&](int32_t spare) { return framing.align == Align::Center ? spare / 2 : 0; };
  return {{source.width, resized.width, offsetFor(tensor.width - resized.width), tensor.width},
          {source.height, resized.height, offsetFor(tensor.height - resized.height), tensor.height}};
}

}  // namespace ocellus::image
