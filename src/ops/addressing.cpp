#include "ops/addressing.h"

#include <algorithm>

#include "base/error.h"
#include "ops/checks.h"
#include "ops/shape_composites.h"

namespace ocellus::ops {
namespace {

/// The leading sizes that x and the indices share, of which there may be `most`.
Shape batchShape(const Call& call, size_t most) {
  const int64_t count = call.integer("batch");
  require(count >= 0 && count <= static_cast<int64_t>(most), call.input(0), " and the indices ", call.input(1),
          " cannot share ", count, " batch axes");
  Shape shape;
  for (const int64_t axis : Dims::range(0, static_cast<size_t>(count))) {
    shape.append(agreedSize(call.shape(0)[axis], call.shape(1)[axis], "the batch sizes of the data and the indices"));
  }
  return shape;
}

/// The block must lie inside x along all axes but `except`.
void requireInside(const Tensor& block, const Tensor& x, size_t except) {
  bool fits = block.rank() == x.rank();
  for (size_t axis = 0; fits && axis < x.rank(); ++axis) {
    fits = axis == except || x.shape()[axis] == kUnknown || block.shape()[axis] <= x.shape()[axis];
  }
  require(fits, block, " does not fit into ", x);
}

int64_t countOf(const Shape& shape, size_t first, size_t last) { return elementCount(shape.slice(first, last)); }

}  // namespace

Shape packedShape(const Call& call) {
  const Shape& x = call.shape(0);
  const Shape& indices = call.shape(1);
  require(isInteger(call.input(1).dtype()), "the indices are ", call.input(1).dtype());
  switch (call.choice<Indexing>("indexing")) {
    case Indexing::Slices: {
      const size_t axis = axisOf(call);
      Shape shape = batchShape(call, std::min(axis, indices.size()));
      const size_t batch = shape.size();
      shape.append(x.slice(batch, axis));
      shape.append(indices.slice(batch, indices.size()));
      shape.append(x.slice(axis + 1, x.size()));
      return shape;
    }
    case Indexing::Points: {
      require(!indices.empty(), "the indices are ", call.input(1));
      if (indices.back() == kUnknown) throw NotYetKnown("a rank");
      Shape shape = batchShape(call, std::min(x.size(), indices.size() - 1));
      const size_t batch = shape.size();
      require(indices.back() <= static_cast<int64_t>(x.size() - batch), "an index has ", indices.back(),
              " numbers for ", x.size() - batch, " axes");
      shape.append(indices.slice(batch, indices.size() - 1));
      shape.append(x.slice(batch + static_cast<size_t>(indices.back()), x.size()));
      return shape;
    }
    case Indexing::Elements: requireInside(call.input(1), call.input(0), axisOf(call)); return indices;
    case Indexing::Window: break;
  }
  integerList(call.input(1), x.size(), "the starts");
  requireInside(call.input(2), call.input(0), kMaxRank);
  return call.shape(2);
}

SliceWalk walkOf(const Call& call) {
  const Shape& x = call.shape(0);
  const Shape& indices = call.shape(1);
  const size_t rank = x.size();
  const Dims strides = denseStrides(x);
  const auto batch = static_cast<size_t>(call.integer("batch"));
  const auto lengthFrom = [&](size_t axis) { return static_cast<size_t>(countOf(x, axis, rank)); };
  switch (call.choice<Indexing>("indexing")) {
    case Indexing::Slices: {
      const size_t axis = axisOf(call);
      const int64_t count = countOf(indices, batch, indices.size());
      return {{countOf(x, 0, batch), countOf(x, batch, axis), count},
              {countOf(x, batch, rank), countOf(x, axis, rank), 0},
              {count, 0, 1},
              {x[axis]},
              {strides[axis]},
              lengthFrom(axis + 1)};
    }
    case Indexing::Points: {
      const int64_t count = countOf(indices, batch, indices.size() - 1);
      const size_t end = batch + static_cast<size_t>(indices.back());
      return {{countOf(x, 0, batch), count}, {countOf(x, batch, rank), 0}, {count * indices.back(), indices.back()},
              x.slice(batch, end),           strides.slice(batch, end),    lengthFrom(end)};
    }
    case Indexing::Elements: {
      const size_t axis = axisOf(call);
      Dims others = strides;
      others[axis] = 0;
      return {indices, others, denseStrides(indices), {x[axis]}, {strides[axis]}, 1};
    }
    case Indexing::Window: break;
  }
  const Shape& block = call.shape(2);
  Dims limits = x;
  size_t lastCut = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    limits[axis] += 1 - block[axis];
    if (block[axis] != x[axis]) lastCut = axis;
  }
  return {block.slice(0, lastCut),
          strides.slice(0, lastCut),
          Dims::filled(lastCut, 0),
          limits,
          strides,
          static_cast<size_t>(countOf(block, lastCut, rank))};
}

int64_t offsetOfSlice(const SliceWalk& walk, const Tensor& indices, size_t ordinal) {
  int64_t offset = offsetOfOrdinal(ordinal, walk.extent, walk.dataStrides, walk.extent.size());
  const auto first = static_cast<size_t>(offsetOfOrdinal(ordinal, walk.extent, walk.indexStrides, walk.extent.size()));
  for (size_t i = 0; i < walk.limits.size(); ++i) {
    const int64_t index = indices.integer(first + i);
    if (index < -walk.limits[i] || index >= walk.limits[i]) rejectIndex(index, walk.limits[i]);
    offset += (index < 0 ? index + walk.limits[i] : index) * walk.steps[i];
  }
  return offset;
}

void rejectIndex(int64_t index, int64_t limit) {
  fail(ErrorCode::InvalidInput, "the index ", index, " is outside an axis of size ", limit);
}

}  // namespace ocellus::ops
