#include "tensor/dims.h"

#include <algorithm>

#include "base/error.h"

namespace ocellus {

Dims::Dims(std::span<const int64_t> values) {
  for (const int64_t value : values) append(value);
}

Dims Dims::of(int64_t only) { return filled(1, only); }

Dims Dims::of(int64_t first, int64_t second) {
  Dims dims = of(first);
  dims.append(second);
  return dims;
}

Dims Dims::filled(size_t count, int64_t value) {
  Dims dims;
  for (size_t i = 0; i < count; ++i) dims.append(value);
  return dims;
}

Dims Dims::range(size_t first, size_t last) {
  Dims dims;
  for (size_t i = first; i < last; ++i) dims.append(static_cast<int64_t>(i));
  return dims;
}

void Dims::append(int64_t value) {
  if (size_ == kMaxRank) fail(ErrorCode::LimitExceeded, "a tensor has more than ", kMaxRank, " dimensions");
  values_[size_++] = value;
}

void Dims::append(const Dims& more) {
  for (const int64_t value : more) append(value);
}

Dims Dims::slice(size_t first, size_t last) const {
  if (first > last || last > size_) rejectAxis();
  return Dims(std::span(begin() + first, last - first));
}

void Dims::rejectAxis() const { fail(ErrorCode::InvalidModel, *this, " has too few axes for this operator"); }

bool Dims::contains(int64_t value) const { return std::find(begin(), end(), value) != end(); }

Dims Dims::permuted(const Dims& order) const {
  Dims result;
  for (const int64_t axis : order) result.append((*this)[axis]);
  return result;
}

bool Dims::operator==(const Dims& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

void appendText(std::string& out, const Dims& dims) {
  std::string items;
  for (const int64_t value : dims) appendItem(items, text(value));
  out += text("[", items, "]");
}

bool isIdentity(const Dims& permutation) { return permutation == Dims::range(0, permutation.size()); }

Dims inverse(const Dims& permutation) {
  Dims result = permutation;
  for (size_t i = 0; i < permutation.size(); ++i) result[permutation[i]] = static_cast<int64_t>(i);
  return result;
}

}  // namespace ocellus
