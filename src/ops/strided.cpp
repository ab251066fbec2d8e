#include "ops/strided.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "ops/checks.h"
#include "ops/movement.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

void checkView(const Shape& extent, const StridedView& view, int64_t limit) {
  require(view.strides.size() == extent.size() && std::ranges::all_of(extent, [](int64_t size) { return size >= 0; }),
          "the region ", extent, " with the strides ", view.strides, " is not valid");
  if (extent.contains(0) || limit == kUnknown) return;
  int64_t first = view.offset;
  int64_t last = view.offset;
  for (size_t i = 0; i < extent.size(); ++i) {
    int64_t& end = view.strides[i] < 0 ? first : last;
    end = checkedAdd(end, checkedMultiply(extent[i] - 1, view.strides[i]));
  }
  require(first >= 0 && last < limit, "a region reaches from element ", first, " to ", last, " of ", limit);
}

StridedView viewOf(const Call& call) { return {call.integer("offset"), call.dims("strides")}; }

}  // namespace

const Operator kStrided{
    .signature = "strided(Tensor(a) x, *, int[] extent, int offset, int[] strides) -> Tensor(a)",
    .infer =
        [](Call& call) {
          requireRank(call.input(0), 1, "the source of a region");
          checkView(call.dims("extent"), viewOf(call), call.shape(0)[0]);
          call.outputs.emplace_back(call.input(0).dtype(), call.dims("extent"));
        },
    .regions = [](const Call& call, const CallStrides& strides) -> std::vector<Region> {
      return {{0, call.output().shape(), viewOf(call), {0, strides.output}}};
    },
};

ValueId readStrided(Builder& b, ValueId vector, const Shape& extent, const StridedView& view) {
  return b.emit(kStrided, {vector}, {extent, view.offset, view.strides});
}

ValueId stridedPositions(Builder& b, const Shape& extent, const StridedView& view, int64_t limit) {
  checkView(extent, view, std::min<int64_t>(limit, INT32_MAX));
  const Tensor positions = Tensor::allocate(DType::Int32, extent);
  forEachIndex(extent, [&](const Index& index, size_t ordinal) {
    positions.store(ordinal, {.integer = view.offset + index.offset(view.strides)});
  });
  return b.constant(positions);
}

ValueId writeStrided(Builder& b, ValueId vector, ValueId values, const StridedView& view, Update update) {
  const Shape extent = b.shape(values);
  const int64_t length = b.shape(vector)[0];
  if (length == kUnknown) throw NotYetKnown("a size");
  checkView(extent, view, length);
  if (extent.contains(0)) return vector;
  // A run without gaps needs no table of positions, in whatever order its axes come.
  Dims order = Dims::range(0, extent.size());
  for (size_t i = 1; i < order.size(); ++i) {
    for (size_t k = i; k > 0 && view.strides[order[k]] > view.strides[order[k - 1]]; --k)
      std::swap(order[k], order[k - 1]);
  }
  const Shape run = extent.permuted(order);
  if (update != Update::Replace || !sameWalk(run, view.strides.permuted(order), denseStrides(run)))
    return scatter(b, vector, stridedPositions(b, extent, view, length), values, 0, update);
  const int64_t end = view.offset + elementCount(extent);
  Values parts{reshapeTo(b, transpose(b, values, order), {-1})};
  if (view.offset > 0) parts.insert(parts.begin(), sliceAxis(b, vector, 0, 0, view.offset));
  if (end < length) parts.push_back(sliceAxis(b, vector, 0, end, length));
  return parts.size() == 1 ? parts[0] : concat(b, parts, 0);
}

}  // namespace ocellus::ops
