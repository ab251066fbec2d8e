#include "ops/search.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/error.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

/// Negative, zero or positive.
using Comparison = FunctionRef<int(size_t, size_t)>;

int compareElements(const Tensor& x, size_t i, size_t j) {
  const Scalar a = x.load(i);
  const Scalar b = x.load(j);
  const auto before = [&](Scalar p, Scalar q) {
    return isLess(x.dtype(), p, q) || (std::isnan(q.real) && !std::isnan(p.real));
  };
  return before(a, b) ? -1 : (before(b, a) ? 1 : 0);
}

/// The numbers below `count`, of which the first `sorted` are the least, in stable order.
std::vector<uint32_t> orderOf(size_t count, size_t sorted, Comparison compare) {
  std::vector<uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::partial_sort(order.data(), order.data() + sorted, order.data() + count, [&](uint32_t i, uint32_t j) {
    const int sign = compare(i, j);
    return sign != 0 ? sign < 0 : i < j;
  });
  return order;
}

void put(const Tensor& tensor, size_t i, size_t value) { tensor.store(i, {.integer = static_cast<int64_t>(value)}); }

void inferTopK(Call& call) {
  Shape shape = call.shape(0);
  int64_t& size = shape[axisOf(call)];
  const std::optional<Dims> k = integerList(call.input(1), 1, "k");
  if (k)
    require(k->back() >= 0 && (size == kUnknown || k->back() <= size), "cannot take the top ", k->back(), " of ", size);
  size = k ? k->back() : kUnknown;
  call.outputs.emplace_back(DType::Int64, shape);
}

void evaluateTopK(const Call& call) {
  const size_t axis = axisOf(call);
  const AxisSplit split(call.shape(0), axis, axis + 1);
  const auto k = static_cast<size_t>(call.output().shape()[axis]);
  const int direction = call.integer("largest") != 0 ? -1 : 1;
  forEachLine(split, [&](size_t first, size_t line) {
    const std::vector<uint32_t> order = orderOf(split.size, k, [&](size_t i, size_t j) {
      return direction * compareElements(call.input(0), first + i * split.inner, first + j * split.inner);
    });
    for (size_t i = 0; i < k; ++i)
      put(call.output(), (line / split.inner * k + i) * split.inner + line % split.inner, order[i]);
  });
}

/// Appends that many vectors of the largest length that the results can have, and then their real length.
void addCountedOutputs(Call& call, size_t vectors, int64_t largest) {
  for (size_t i = 0; i < vectors; ++i) call.outputs.emplace_back(DType::Int64, Shape{largest});
  call.outputs.emplace_back(DType::Int64, Shape{1});
}

void clearOutputs(const Call& call) {
  for (const Tensor& output : call.outputs) std::memset(output.data(), 0, output.byteSize());
}

ValueId upTo(Builder& b, ValueId vector, ValueId count) { return slice(b, vector, {0}, b.list({0}), count); }

void evaluateNonZero(const Call& call) {
  clearOutputs(call);
  size_t found = 0;
  for (size_t i = 0, count = call.input(0).count(); i < count; ++i) {
    if (call.input(0).real(i) != 0) put(call.output(), found++, i);
  }
  put(call.outputs[1], 0, found);
}

void evaluateUnique(const Call& call) {
  const size_t axis = axisOf(call);
  const AxisSplit split(call.shape(0), axis, axis + 1);
  const auto compareSlices = [&](size_t i, size_t j) {
    for (size_t n = 0; n < split.outer * split.inner; ++n) {
      const size_t first = n / split.inner * split.size * split.inner + n % split.inner;
      const int sign = compareElements(call.input(0), first + i * split.inner, first + j * split.inner);
      if (sign != 0) return sign;
    }
    return 0;
  };
  const std::vector<uint32_t> order = orderOf(split.size, split.size, compareSlices);
  std::vector<uint32_t> firstOf(split.size);
  for (size_t i = 0; i < split.size; ++i) {
    firstOf[order[i]] = i > 0 && compareSlices(order[i - 1], order[i]) == 0 ? firstOf[order[i - 1]] : order[i];
  }

  // In either order, a first occurrence comes before its repeats.
  clearOutputs(call);
  const Tensor& counts = call.outputs[1];
  const Tensor& places = call.outputs[2];
  const bool sorted = call.integer("sorted") != 0;
  size_t found = 0;
  for (size_t i = 0; i < split.size; ++i) {
    const size_t at = sorted ? order[i] : i;
    const size_t place = firstOf[at] == at ? found++ : static_cast<size_t>(places.integer(firstOf[at]));
    put(call.output(), place, firstOf[at]);
    put(counts, place, static_cast<size_t>(counts.integer(place)) + 1);
    put(places, at, place);
  }
  put(call.outputs[3], 0, found);
}

}  // namespace

const Operator kTopK{
    .signature = "top_k(Tensor x, Tensor k, *, int axis, bool largest) -> Tensor",
    .infer = inferTopK,
    .evaluate = evaluateTopK,
    .permutable = true,
    .sizing = {"k"},
};

const Operator kNonZero{
    .signature = "non_zero(Tensor x) -> (Tensor ordinals, Tensor count)",
    .infer = [](Call& call) { addCountedOutputs(call, 1, elementCount(call.shape(0))); },
    .evaluate = evaluateNonZero,
};

const Operator kUnique{
    .signature =
        "unique(Tensor x, *, int axis, bool sorted) -> (Tensor firsts, Tensor counts, Tensor places, Tensor count)",
    .infer = [](Call& call) { addCountedOutputs(call, 3, call.shape(0)[axisOf(call)]); },
    .evaluate = evaluateUnique,
};

Ranking topK(Builder& b, ValueId x, ValueId k, int64_t axis, bool largest) {
  const ValueId positions = b.emit(kTopK, {x, k}, {axis, attribute(largest)});
  return {gatherElements(b, x, positions, axis), positions};
}

Ranking sort(Builder& b, ValueId x, int64_t axis, bool descending) {
  return topK(b, x, sizeOfAxis(b, x, axis), axis, descending);
}

ValueId nonZeroOrdinals(Builder& b, ValueId x) {
  const Values found = b.emitAll(kNonZero, {cast(b, x, DType::Bool)}, {});
  return upTo(b, found[0], found[1]);
}

ValueId nonZero(Builder& b, ValueId x) {
  const ValueId ordinals = nonZeroOrdinals(b, x);
  if (b.rank(x) == 1) return unsqueeze(b, ordinals, {1});
  // One long row for each axis.
  const ValueId sizes = unsqueeze(b, shapeOf(b, x), {1});
  const ValueId strides = cumulate(b, sizes, Function::Multiply, 0, true, true);
  return swapLastAxes(b, apply(b, Function::Remainder, {apply(b, Function::Divide, {ordinals, strides}), sizes}));
}

ValueId compress(Builder& b, ValueId x, ValueId condition, int64_t axis) {
  requireRank(b.tensor(condition), 1, "the condition");
  return gather(b, x, nonZeroOrdinals(b, condition), axis);
}

Distinct unique(Builder& b, ValueId x, int64_t axis, bool sorted) {
  const Values found = b.emitAll(kUnique, {x}, {axis, attribute(sorted)});
  const ValueId firsts = upTo(b, found[0], found[3]);
  return {gather(b, x, firsts, axis), firsts, upTo(b, found[1], found[3]), found[2]};
}

}  // namespace ocellus::ops
