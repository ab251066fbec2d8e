#include "import/onnx/ngrams.h"

#include <algorithm>

#include "import/onnx/conversions.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/search.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;
using Integers = std::span<const int64_t>;

/// Each skip and each length adds nodes to the graph.
constexpr int64_t kMaxSpan = 256;

Integers requiredList(Op& op, const char* name) {
  const AttributeProto* list = op.find(name);
  require(list != nullptr && !list->integers.empty(), "the attribute '", name, "' is missing");
  return list->integers;
}

/// The n-grams of each row, whose items lie from 1 to `maxDistance` apart, as [rows, count, n].
ValueId ngramsOf(Builder& b, ValueId rows, int64_t n, int64_t maxDistance) {
  Values all;
  for (int64_t distance = 1; distance <= (n == 1 ? 1 : maxDistance); ++distance) {
    Values items;
    for (int64_t i = 0; i < n; ++i) {
      items.push_back(sliceAxis(b, rows, 1, i * distance, i == n - 1 ? INT64_MAX : (i + 1 - n) * distance));
    }
    all.push_back(stack(b, items, 2));
  }
  return concat(b, all, 1);
}

/// Per n-gram, the entry of `columns` for the row of the pool that it equals, or else the last entry.
ValueId lookUp(Builder& b, ValueId ngrams, ValueId pool, ValueId columns) {
  const int64_t size = b.shape(pool)[0];
  const Distinct found = unique(b, concat(b, {pool, flatten(b, ngrams, 2)}, 0), 0, true);
  // With the pool in front, whatever it holds occurs there first.
  const ValueId firsts = gather(b, found.firsts, sliceAxis(b, found.places, 0, size, INT64_MAX), 0);
  const ValueId flat = gather(b, columns, applyScalar(b, Function::Minimum, firsts, static_cast<double>(size)), 0);
  return reshape(b, flat, sliceAxis(b, shapeOf(b, ngrams), 0, 0, 2));
}

ValueId weigh(Op& op, ValueId counts) {
  Builder& b = op.b;
  const size_t mode = op.choice("mode", {"TF", "IDF", "TFIDF"});
  const AttributeProto* weights = op.find("weights");
  if (mode == 1) counts = applyScalar(b, Function::Minimum, counts, 1);
  if (mode == 0 || weights == nullptr || weights->floats.empty()) return counts;
  // The weights are in the order of the pool.
  const ValueId byColumn =
      scatter(b, expand(b, b.scalar(0), sizeOfAxis(b, counts, 1)),
              integerConstants(b, requiredList(op, "ngram_indexes")), b.constant(floatList(weights->floats)), 0);
  return apply(b, Function::Multiply, {counts, byColumn});
}

}  // namespace

ValueId countNgrams(Op& op) {
  Builder& b = op.b;
  if (op.find("pool_strings")) unsupported("strings");
  const Integers pool = requiredList(op, "pool_int64s");
  const Integers starts = requiredList(op, "ngram_counts");
  Integers indexes = requiredList(op, "ngram_indexes");
  const int64_t shortest = op.requiredInteger("min_gram_length");
  const int64_t longest = op.requiredInteger("max_gram_length");
  const int64_t skips = op.requiredInteger("max_skip_count");
  if (skips >= kMaxSpan || std::ssize(starts) > kMaxSpan) unsupported("n-grams that span over ", kMaxSpan, " items");
  const auto [lowest, highest] = std::ranges::minmax(indexes);
  const size_t rank = b.rank(op.input(0));
  require(skips >= 0 && lowest >= 0 && highest < INT32_MAX && (rank == 1 || rank == 2), "the n-grams are not valid");

  // One more column counts what the pool lacks.
  const ValueId rows = flatten(b, cast(b, op.input(0), DType::Int64), rank - 1);
  ValueId counts = expand(b, b.scalar(0), concat(b, {sizeOfAxis(b, rows, 0), b.list({highest + 2})}, 0));
  for (int64_t n = 1; n <= std::ssize(starts); ++n) {
    const int64_t begin = starts[n - 1];
    const int64_t end = n < std::ssize(starts) ? starts[n] : std::ssize(pool);
    require(begin >= 0 && begin <= end && end <= std::ssize(pool) && (end - begin) / n <= std::ssize(indexes),
            "the counts of n-grams do not fit the pool");
    const int64_t size = (end - begin) / n;
    if (size > 0 && n >= shortest && n <= longest) {
      const ValueId known = reshapeTo(b, integerConstants(b, pool.subspan(begin, end - begin)), {size, n});
      const ValueId targets = concat(b, {integerConstants(b, indexes.first(size)), b.list({highest + 1})}, 0);
      const ValueId columns = lookUp(b, ngramsOf(b, rows, n, skips + 1), known, targets);
      counts = scatterElements(b, counts, columns, expand(b, b.scalar(1), shapeOf(b, columns)), 1, Update::Add);
    }
    indexes = indexes.subspan(size);
  }
  counts = weigh(op, sliceAxis(b, counts, 1, 0, -1));
  return rank == 1 ? squeeze(b, counts, {0}) : counts;
}

}  // namespace ocellus::onnx
