#include "ops/shape_composites.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
constexpr int64_t kSmallest = std::numeric_limits<int64_t>::min();

ValueId scaled(Builder& b, Function function, ValueId size, int64_t factor) {
  return apply(b, function, {size, b.list({factor})});
}

/// The four sizes of an image tensor, each as a vector of one.
Values imageSizes(Builder& b, ValueId x, int64_t block) {
  requireRank(b.tensor(x), 4, "the input");
  require(block >= 1, "the block size is ", block);
  Values sizes;
  for (size_t axis = 0; axis < 4; ++axis) sizes.push_back(sizeOfAxes(b, x, axis, axis + 1));
  return sizes;
}

/// From [batch, size 1, block 1, size 2, block 2, ..., rest] to [blocks..., batch, sizes..., rest].
Dims blocksFirstOrder(Builder& b, ValueId x, const Dims& blocks) {
  require(blocks.size() < b.rank(x) && std::ranges::all_of(blocks, [](int64_t block) { return block >= 1; }),
          "the blocks ", blocks, " do not fit ", b.tensor(x));
  Dims order;
  for (const int64_t i : Dims::range(0, blocks.size())) order.append(2 * i + 2);
  order.append(0);
  for (const int64_t i : Dims::range(0, blocks.size() + 1)) order.append(2 * i + 1);
  return order;
}

/// Reshapes the first `count` axes to `opened`, transposes, and reshapes them to `closed`. Meanwhile the rest are one
/// axis.
ValueId regroup(Builder& b, ValueId x, size_t count, Values opened, const Dims& order, Values closed) {
  opened.push_back(sizeOfAxes(b, x, count, b.rank(x)));
  for (const int64_t axis : Dims::range(count, b.rank(x))) closed.push_back(sizeOfAxis(b, x, axis));
  return reshape(b, transpose(b, reshape(b, x, concat(b, opened, 0)), order), concat(b, closed, 0));
}

ValueId padSpace(Builder& b, ValueId x, size_t count, ValueId pairs) {
  const Values sides = unstack(b, reshapeTo(b, pairs, {-1, 2}), 1, 2);
  return pad(b, x, Dims::range(1, count + 1), sides[0], sides[1], PadMode::Constant, kNone);
}

}  // namespace

ValueId sizeOfAxes(Builder& b, ValueId x, size_t first, size_t last) {
  const Shape sizes = b.shape(x).slice(first, last);
  if (isStatic(sizes)) return b.list({elementCount(sizes)});
  const ValueId part = sliceAxis(b, shapeOf(b, x), 0, static_cast<int64_t>(first), static_cast<int64_t>(last));
  return sizes.size() == 1 ? part : reduce(b, part, Reduction::Product, {0}, true);
}

ValueId sizeOfAxis(Builder& b, ValueId x, int64_t axis) {
  const size_t position = normalizeAxis(axis, b.rank(x));
  return sizeOfAxes(b, x, position, position + 1);
}

ValueId asInt64List(Builder& b, ValueId x) { return reshapeTo(b, cast(b, x, DType::Int64), {-1}); }

int64_t knownSize(Builder& b, ValueId x, size_t axis) {
  require(axis < b.rank(x), b.tensor(x), " has no axis ", axis);
  if (b.shape(x)[axis] == kUnknown) throw NotYetKnown("a size");
  return b.shape(x)[axis];
}

ValueId element(Builder& b, ValueId vector, int64_t i) { return gather(b, vector, b.list({i}), 0); }

Dims channelsLastOrder(size_t rank) {
  if (rank <= 2) return Dims::range(0, rank);
  Dims order{0};
  order.append(Dims::range(2, rank));
  order.append(1);
  return order;
}

ValueId toChannelsLast(Builder& b, ValueId x) { return transpose(b, x, channelsLastOrder(b.rank(x))); }

ValueId toChannelsFirst(Builder& b, ValueId x) { return transpose(b, x, inverse(channelsLastOrder(b.rank(x)))); }

ValueId swapLastAxes(Builder& b, ValueId x) {
  const size_t rank = b.rank(x);
  require(rank >= 2, "cannot transpose ", b.tensor(x));
  Dims order = Dims::range(0, rank);
  std::swap(order[rank - 2], order[rank - 1]);
  return transpose(b, x, order);
}

ValueId flatten(Builder& b, ValueId x, size_t axis) {
  return reshape(b, x, concat(b, {sizeOfAxes(b, x, 0, axis), sizeOfAxes(b, x, axis, b.rank(x))}, 0));
}

Dims unitAxes(const Builder& b, ValueId x) {
  if (!isStatic(b.shape(x))) throw NotYetKnown("a rank");
  Dims axes;
  for (const int64_t axis : Dims::range(0, b.rank(x))) {
    if (b.shape(x)[axis] == 1) axes.append(axis);
  }
  return axes;
}

ValueId stack(Builder& b, const Values& parts, int64_t axis) {
  Values lifted;
  for (const ValueId part : parts) lifted.push_back(unsqueeze(b, part, {axis}));
  return concat(b, lifted, axis);
}

Values unstack(Builder& b, ValueId x, int64_t axis, size_t count) {
  Values parts = splitEvenly(b, x, axis, count);
  for (ValueId& part : parts) part = squeeze(b, part, {axis});
  return parts;
}

Values split(Builder& b, ValueId x, int64_t axis, std::span<const int64_t> lengths) {
  int64_t total = 0;
  for (const int64_t length : lengths) total = checkedAdd(total, std::max<int64_t>(length, 0));
  const auto open = std::ranges::count_if(lengths, [](int64_t length) { return length < 0; });
  require(open <= 1, "more than one part has no length");
  if (open == 0)
    agreedSize(b.shape(x)[normalizeAxis(axis, b.rank(x))], total, "the sizes of the axis and of its parts");

  // The parts after an open one are counted from the end of the axis.
  Values parts;
  int64_t covered = 0;
  bool fromEnd = false;
  const auto boundary = [&] { return !fromEnd ? covered : (covered == total ? kLargest : covered - total); };
  for (const int64_t length : lengths) {
    const int64_t start = boundary();
    fromEnd = fromEnd || length < 0;
    covered += std::max<int64_t>(length, 0);
    parts.push_back(sliceAxis(b, x, axis, start, boundary()));
  }
  return parts;
}

Values splitEvenly(Builder& b, ValueId x, int64_t axis, size_t count) {
  require(count > 0, "cannot split into no parts");
  const auto n = static_cast<int64_t>(count);
  const ValueId size = sizeOfAxis(b, x, axis);
  const ValueId length = scaled(b, Function::Divide, scaled(b, Function::Add, size, n - 1), n);
  Values parts;
  for (int64_t i = 0; i < n; ++i) {
    parts.push_back(
        slice(b, x, {axis}, scaled(b, Function::Multiply, length, i), scaled(b, Function::Multiply, length, i + 1)));
  }
  return parts;
}

ValueId sliceBySize(Builder& b, ValueId x, ValueId begin, ValueId size) {
  begin = asInt64List(b, begin);
  size = asInt64List(b, size);
  const ValueId end =
      apply(b, Function::Select,
            {applyScalar(b, Function::Less, size, 0), b.list({kLargest}), apply(b, Function::Add, {begin, size})});
  return slice(b, x, Dims::range(0, listLength(b.tensor(begin), "a slice")), begin, end);
}

ValueId stridedSlice(Builder& b, ValueId x, ValueId begin, ValueId end, ValueId steps, const SliceMasks& masks) {
  begin = asInt64List(b, begin);
  end = asInt64List(b, end);
  const size_t entries = listLength(b.tensor(begin), "a slice");
  const Dims allSteps = steps == kNone ? Dims::filled(entries, 1) : b.known(steps, "slice steps").toDims();
  require(allSteps.size() == entries, "a slice has ", entries, " starts and ", allSteps.size(), " steps");

  Dims axes, keptSteps, dropped, added;
  Values starts, ends;
  int64_t axis = 0;
  for (const int64_t i : Dims::range(0, entries)) {
    const auto has = [i](int32_t mask) { return ((mask >> i) & 1) != 0; };
    if (has(masks.ellipsis)) {
      const uint32_t later = ((1U << entries) - 1) & ~((2U << i) - 1);
      axis = static_cast<int64_t>(b.rank(x)) - std::popcount(later & ~static_cast<uint32_t>(masks.newAxis));
    } else if (has(masks.newAxis)) {
      added.append(axis - static_cast<int64_t>(dropped.size()) + static_cast<int64_t>(added.size()));
    } else if (has(masks.shrink)) {
      // The end of [-1:0] must be the end of the axis.
      const ValueId start = has(masks.begin) ? b.list({0}) : element(b, begin, i);
      starts.push_back(start);
      ends.push_back(
          apply(b, Function::Select,
                {applyScalar(b, Function::Equal, start, -1), b.list({kLargest}), scaled(b, Function::Add, start, 1)}));
      keptSteps.append(1);
      dropped.append(axis);
      axes.append(axis++);
    } else {
      const bool forward = allSteps[i] > 0;
      starts.push_back(has(masks.begin) ? b.list({forward ? 0 : kLargest}) : element(b, begin, i));
      ends.push_back(has(masks.end) ? b.list({forward ? kLargest : kSmallest}) : element(b, end, i));
      if (masks.endIsOffset && !has(masks.end)) {
        const ValueId start = has(masks.begin) ? b.list({forward ? 0 : -1}) : starts.back();
        const auto along = static_cast<size_t>(axis);
        const ValueId wrapped = apply(b, Function::Add, {start, sizeOfAxes(b, x, along, along + 1)});
        const ValueId first = apply(b, Function::Select, {applyScalar(b, Function::Less, start, 0), wrapped, start});
        ends.back() = apply(b, Function::Add, {first, ends.back()});
      }
      keptSteps.append(allSteps[i]);
      axes.append(axis++);
    }
  }
  if (!axes.empty()) x = slice(b, x, axes, concat(b, starts, 0), concat(b, ends, 0), b.list(keptSteps));
  return unsqueeze(b, squeeze(b, x, dropped), added);
}

ValueId padByPairs(Builder& b, ValueId x, ValueId pairs, PadMode mode, ValueId value) {
  const Values sides = unstack(b, reshapeTo(b, pairs, {-1, 2}), 1, 2);
  return pad(b, x, Dims::range(0, listLength(b.tensor(sides[0]), "padding")), sides[0], sides[1], mode, value);
}

ValueId depthToSpace(Builder& b, ValueId x, int64_t block, BlockOrder order) {
  const Values size = imageSizes(b, x, block);
  const bool depthLast = order == BlockOrder::DepthLast;
  const ValueId blocks = b.list(depthLast ? Dims{block, block, -1} : Dims{-1, block, block});
  const ValueId opened = reshape(b, x, concat(b, {size[0], size[1], size[2], blocks}, 0));
  const ValueId moved = transpose(b, opened, depthLast ? Dims{0, 1, 3, 2, 4, 5} : Dims{0, 1, 4, 2, 5, 3});
  return reshape(b, moved,
                 concat(b,
                        {size[0], scaled(b, Function::Multiply, size[1], block),
                         scaled(b, Function::Multiply, size[2], block), b.list({-1})},
                        0));
}

ValueId spaceToDepth(Builder& b, ValueId x, int64_t block, BlockOrder order) {
  const Values size = imageSizes(b, x, block);
  const ValueId height = scaled(b, Function::Divide, size[1], block);
  const ValueId width = scaled(b, Function::Divide, size[2], block);
  const ValueId opened =
      reshape(b, x, concat(b, {size[0], height, b.list({block}), width, b.list({block}), size[3]}, 0));
  const ValueId moved =
      transpose(b, opened, order == BlockOrder::DepthLast ? Dims{0, 1, 3, 2, 4, 5} : Dims{0, 1, 3, 5, 2, 4});
  return reshape(b, moved, concat(b, {size[0], height, width, b.list({-1})}, 0));
}

ValueId spaceToBatch(Builder& b, ValueId x, const Dims& blocks, ValueId pairs) {
  const Dims order = blocksFirstOrder(b, x, blocks);
  x = padSpace(b, x, blocks.size(), pairs);
  Values opened{sizeOfAxis(b, x, 0)};
  Values closed{scaled(b, Function::Multiply, opened[0], elementCount(blocks))};
  for (const int64_t i : Dims::range(0, blocks.size())) {
    closed.push_back(scaled(b, Function::Divide, sizeOfAxis(b, x, i + 1), blocks[i]));
    opened.insert(opened.end(), {closed.back(), b.list({blocks[i]})});
  }
  return regroup(b, x, blocks.size() + 1, opened, order, closed);
}

ValueId batchToSpace(Builder& b, ValueId x, const Dims& blocks, ValueId pairs) {
  const Dims order = inverse(blocksFirstOrder(b, x, blocks));
  Values closed{scaled(b, Function::Divide, sizeOfAxis(b, x, 0), elementCount(blocks))};
  Values opened{b.list(blocks), closed[0]};
  for (const int64_t i : Dims::range(0, blocks.size())) {
    opened.push_back(sizeOfAxis(b, x, i + 1));
    closed.push_back(scaled(b, Function::Multiply, opened.back(), blocks[i]));
  }
  return padSpace(b, regroup(b, x, blocks.size() + 1, opened, order, closed), blocks.size(),
                  apply(b, Function::Negate, {pairs}));
}

}  // namespace ocellus::ops
