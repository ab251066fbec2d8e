#include "import/importer.h"

namespace ocellus {

ValueId SourceOperator::input(size_t i) const {
  require(tensorIndex(i) != -1, "input ", i, " is missing");
  return optionalInput(i);
}

Values SourceOperator::inputs() const {
  Values all;
  for (size_t i = 0; i < inputCount(); ++i) all.push_back(input(i));
  return all;
}

Dims SourceOperator::constantList(size_t i, const char* what) const { return b.known(input(i), what).toDims(); }

int64_t SourceOperator::constantInteger(size_t i, const char* what) const {
  const Dims list = constantList(i, what);
  require(list.size() == 1, "input ", i, " must be one number");
  return list[0];
}

std::vector<int64_t> SourceOperator::constantIntegers(size_t i, const char* what) const {
  const Tensor& tensor = b.known(input(i), what);
  std::vector<int64_t> values(tensor.count());
  for (size_t k = 0; k < values.size(); ++k) values[k] = tensor.integer(k);
  return values;
}

ValueId SourceOperator::many(Values results) {
  many_ = std::move(results);
  return kNone;
}

void rejectOperator() { unsupported(""); }

}  // namespace ocellus
