#include "ops/rotary.h"

#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::ops {

ValueId rotate(Builder& b, ValueId x, ValueId cosines, ValueId sines, RotaryPairs pairs) {
  using enum Function;
  const int64_t count = knownSize(b, cosines, normalizeAxis(-1, b.rank(cosines)));
  const int64_t depth = knownSize(b, x, normalizeAxis(-1, b.rank(x)));
  require(count > 0 && count <= depth / 2, "cannot rotate ", count, " pairs among ", depth, " channels");
  const bool halves = pairs == RotaryPairs::Halves;
  const auto channels = [&](int64_t first) {
    return slice(b, x, {-1}, b.list({first}), b.list({halves ? first + count : 2 * count}), b.list({halves ? 1 : 2}));
  };
  const ValueId real = channels(0);
  const ValueId imaginary = channels(halves ? count : 1);
  const auto times = [&](ValueId left, ValueId right) { return apply(b, Multiply, {left, right}); };
  Values parts{apply(b, Subtract, {times(real, cosines), times(imaginary, sines)}),
               apply(b, Add, {times(real, sines), times(imaginary, cosines)})};
  if (!halves) {
    Dims shape = Dims::filled(b.rank(parts[0]) - 1, 0);
    shape.append(2 * count);
    parts = {reshape(b, stack(b, parts, -1), b.list(shape), ZeroSize::CopiesInput)};
  }
  if (2 * count < depth) parts.push_back(sliceAxis(b, x, -1, 2 * count, depth));
  return parts.size() == 1 ? parts[0] : concat(b, parts, -1);
}

ValueId rotateHeads(Builder& b, ValueId x, ValueId cosines, ValueId sines, RotaryPairs pairs) {
  return rotate(b, x, unsqueeze(b, cosines, {1}), unsqueeze(b, sines, {1}), pairs);
}

}  // namespace ocellus::ops
