#include "ops/search.h"

#include <algorithm>
#include <bit>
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
  if (sorted == 0) return order;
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

/// The same for elements that compare as equal, which all zeros and all NaNs do.
uint64_t identityOf(const Tensor& x, size_t i) {
  const Scalar element = x.load(i);
  if (!isFloat(x.dtype())) return static_cast<uint64_t>(element.integer);
  return std::isnan(element.real) ? UINT64_MAX : std::bit_cast<uint64_t>(element.real + 0.0);
}

void evaluateUnique(const Call& call) {
  const Tensor& x = call.input(0);
  const size_t axis = axisOf(call);
  const AxisSplit split(x.shape(), axis, axis + 1);
  const size_t length = split.outer * split.inner;
  const auto elementOf = [&](size_t slice, size_t n) {
    return (n / split.inner * split.size + slice) * split.inner + n % split.inner;
  };
  const auto compareSlices = [&](size_t i, size_t j) {
    int sign = 0;
    for (size_t n = 0; n < length && sign == 0; ++n) sign = compareElements(x, elementOf(i, n), elementOf(j, n));
    return sign;
  };

  // In the order of their first occurrences. The table has their numbers from 1, by open addressing.
  struct Distinct {
    uint64_t hash;
    uint32_t first;
    uint32_t count;
  };
  std::vector<Distinct> distinct;
  const int bits = std::bit_width(split.size) + 1;
  std::vector<uint32_t> table(size_t{1} << bits);
  auto* places = reinterpret_cast<int64_t*>(call.outputs[2].data());
  for (size_t i = 0; i < split.size; ++i) {
    uint64_t hash = 0;
    // Of one element it is a bijection.
    for (size_t n = 0; n < length; ++n)
      hash = (std::rotl(hash, 29) ^ identityOf(x, elementOf(i, n))) * 0x9e3779b97f4a7c15;
    auto slot = static_cast<size_t>(hash >> (64 - bits));
    for (; table[slot] != 0; slot = (slot + 1) & (table.size() - 1)) {
      const Distinct& other = distinct[table[slot] - 1];
      if (other.hash == hash && (length == 1 || compareSlices(other.first, i) == 0)) break;
    }
    if (table[slot] == 0) {
      distinct.push_back({hash, static_cast<uint32_t>(i), 0});
      table[slot] = static_cast<uint32_t>(distinct.size());
    }
    places[i] = table[slot] - 1;
    ++distinct[table[slot] - 1].count;
  }

  const std::vector<uint32_t> order =
      orderOf(distinct.size(), call.integer("sorted") != 0 ? distinct.size() : 0,
              [&](size_t i, size_t j) { return compareSlices(distinct[i].first, distinct[j].first); });
  for (const size_t output : {0, 1}) std::fill_n(call.outputs[output].data(), call.outputs[output].byteSize(), 0);
  for (size_t place = 0; place < order.size(); ++place) {
    put(call.output(), place, distinct[order[place]].first);
    put(call.outputs[1], place, distinct[order[place]].count);
    table[order[place]] = static_cast<uint32_t>(place);
  }
  for (size_t i = 0; i < split.size; ++i) places[i] = table[static_cast<size_t>(places[i])];
  put(call.outputs[3], 0, distinct.size());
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
