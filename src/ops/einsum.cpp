#include "ops/einsum.h"

#include <algorithm>

#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/index_composites.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

/// One letter for each axis. Those under an ellipsis take the last of these digits, so that they line up from the
/// right.
using Labels = std::string;
constexpr std::string_view kEllipsisLabels = "01234567";
constexpr std::string_view kEllipsis = "...";
constexpr size_t kAbsent = std::string::npos;

struct Term {
  ValueId value;
  Labels labels;
};

bool has(std::string_view labels, char label) { return labels.find(label) != kAbsent; }

/// Those of `labels` that are among `others`, or that are not.
Labels filtered(std::string_view labels, std::string_view others, bool among = true) {
  Labels result;
  for (const char label : labels) {
    if (has(others, label) == among) result += label;
  }
  return result;
}

Dims axesOf(std::string_view wanted, const Labels& labels) {
  Dims axes;
  for (const char label : wanted) axes.append(static_cast<int64_t>(labels.find(label)));
  return axes;
}

Labels parseTerm(std::string_view term, size_t ellipsisAxes) {
  Labels labels(term);
  const size_t dots = labels.find(kEllipsis);
  if (dots != kAbsent) labels.erase(dots, kEllipsis.size());
  for (const char c : labels)
    require((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'), "the term '", term, "' is not valid");
  if (dots != kAbsent) labels.insert(dots, kEllipsisLabels.substr(kEllipsisLabels.size() - ellipsisAxes));
  return labels;
}

ValueId arranged(Builder& b, const Term& term, const Labels& order) {
  return transpose(b, term.value, axesOf(order, term.labels));
}

/// Takes the diagonal wherever a label is repeated.
Term withoutRepeats(Builder& b, Term term) {
  for (size_t first = 0; first < term.labels.size(); ++first) {
    const char label = term.labels[first];
    const size_t second = term.labels.find(label, first + 1);
    if (second == kAbsent) continue;
    agreedSize(b.shape(term.value)[first], b.shape(term.value)[second], "the sizes along a diagonal");
    Dims order;
    for (size_t axis = 0; axis < term.labels.size(); ++axis) {
      if (axis != first && axis != second) order.append(static_cast<int64_t>(axis));
    }
    order.append({static_cast<int64_t>(first), static_cast<int64_t>(second)});
    term.labels.erase(second, 1).erase(first, 1) += label;
    return withoutRepeats(b, {diagonalOf(b, transpose(b, term.value, order)), term.labels});
  }
  return term;
}

Term summedExcept(Builder& b, const Term& term, const Labels& kept) {
  const Dims axes = axesOf(filtered(term.labels, kept, false), term.labels);
  return axes.empty() ? term : Term{reduce(b, term.value, Reduction::Sum, axes, false), filtered(term.labels, kept)};
}

/// One size for each label, as vectors of one.
Values sizesOf(Builder& b, const Term& term, const Labels& labels) {
  Values sizes;
  for (const int64_t axis : axesOf(labels, term.labels)) sizes.push_back(sizeOfAxis(b, term.value, axis));
  return sizes;
}

/// The term as [batch..., rows, columns].
ValueId asMatrices(Builder& b, const Term& term, const Labels& batch, const Labels& rows, const Labels& columns) {
  const ValueId x = arranged(b, term, batch + rows + columns);
  if (rows.size() == 1 && columns.size() == 1) return x;
  Values sizes = sizesOf(b, term, batch);
  sizes.push_back(sizeOfAxes(b, x, batch.size(), batch.size() + rows.size()));
  sizes.push_back(sizeOfAxes(b, x, batch.size() + rows.size(), b.rank(x)));
  return reshape(b, x, concat(b, sizes, 0));
}

/// The term with the axes of `order`; those that it lacks have size 1.
ValueId aligned(Builder& b, const Term& term, const Labels& order) {
  return unsqueeze(b, arranged(b, term, filtered(order, term.labels)),
                   axesOf(filtered(order, term.labels, false), order));
}

/// Multiplies two terms, and sums over the labels that are not `needed` later.
Term contract(Builder& b, Term left, Term right, const Labels& needed) {
  // A label that is summed while one side broadcasts along it belongs to the other side alone.
  Labels shared = filtered(left.labels, right.labels);
  std::erase_if(shared, [&](char label) {
    return (b.shape(left.value)[left.labels.find(label)] == 1) != (b.shape(right.value)[right.labels.find(label)] == 1);
  });
  left = summedExcept(b, left, needed + shared);
  right = summedExcept(b, right, needed + shared);
  shared = filtered(left.labels, right.labels);

  const Labels batch = filtered(shared, needed);
  const Labels inner = filtered(shared, needed, false);
  const Labels rows = filtered(left.labels, shared, false);
  const Labels columns = filtered(right.labels, shared, false);
  const Labels all = batch + rows + columns;
  if (inner.empty()) return {apply(b, Function::Multiply, {aligned(b, left, all), aligned(b, right, all)}), all};

  const bool transposed = has(inner, right.labels.back());
  const ValueId product = matMul(
      b, asMatrices(b, left, batch, rows, inner),
      asMatrices(b, right, batch, transposed ? columns : inner, transposed ? inner : columns), kNone, transposed);
  if (rows.size() == 1 && columns.size() == 1) return {product, all};
  Values sizes{b.list({})};
  for (const Values& part : {sizesOf(b, {product, batch}, batch), sizesOf(b, left, rows), sizesOf(b, right, columns)}) {
    sizes.insert(sizes.end(), part.begin(), part.end());
  }
  return {reshape(b, product, concat(b, sizes, 0)), all};
}

/// Without an arrow: the axes under the ellipsis, and then in alphabetical order the letters that occur once.
Labels implicitResult(const Labels& all) {
  Labels result = filtered(kEllipsisLabels, all);
  for (char label = 'A'; label <= 'z'; ++label) {
    if (std::ranges::count(all, label) == 1) result += label;
  }
  return result;
}

}  // namespace

ValueId einsum(Builder& b, std::string_view equation, const Values& operands) {
  std::string compact(equation);
  std::erase(compact, ' ');
  const size_t arrow = compact.find("->");
  std::string_view rest = std::string_view(compact).substr(0, arrow);
  require(static_cast<size_t>(std::ranges::count(rest, ',')) + 1 == operands.size(), "the equation '", equation,
          "' is not one for ", operands.size(), " operands");

  std::vector<Term> terms;
  Labels all;
  for (const ValueId operand : operands) {
    const std::string_view term = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(term.size() + 1, rest.size()));
    const size_t rank = b.rank(operand);
    const Labels labels = parseTerm(term, rank - std::min(parseTerm(term, 0).size(), rank));
    require(labels.size() == rank, "the term '", term, "' does not fit ", b.tensor(operand));
    all += labels;
    terms.push_back(withoutRepeats(b, {operand, labels}));
  }
  const Labels result =
      arrow == kAbsent ? implicitResult(all)
                       : parseTerm(std::string_view(compact).substr(arrow + 2), filtered(kEllipsisLabels, all).size());
  for (const char label : result) {
    require(has(all, label) && std::ranges::count(result, label) == 1, "the result of '", equation, "' is not valid");
  }

  Term total = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    Labels needed = result;
    for (size_t later = i + 1; later < terms.size(); ++later) needed += terms[later].labels;
    total = contract(b, total, terms[i], needed);
  }
  return arranged(b, summedExcept(b, total, result), result);
}

}  // namespace ocellus::ops
