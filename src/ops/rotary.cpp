#include "ops/rotary.h"

#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::ops {

ValueId rotate(Builder& b, ValueId x, ValueId cosines, ValueId sines, RotaryPairs pairs) {
  using enum Function;
  require(b.rank(x) > 0 && b.rank(cosines) > 0, "a scalar cannot be rotated");
  const auto lastSize = [&](ValueId value) {
    if (b.shape(value).back() != kUnknown) return b.shape(value).back();
    return b.known(sizeOfAxes(b, value, b.rank(value) - 1, b.rank(value)), "the depth of a rotation").integer(0);
  };
  const int64_t count = lastSize(cosines);
  const int64_t depth = lastSize(x);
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

}  // namespace ocellus::ops
