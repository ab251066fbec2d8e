#include "import/tflite/variables.h"

#include <algorithm>
#include <utility>

#include "import/tflite/constants.h"
#include "import/tflite/folding.h"
#include "import/tflite/quantization.h"
#include "ops/state.h"

namespace ocellus::tflite {
namespace {

std::shared_ptr<Variable> startingAt(const Builder& b, ValueId value) {
  const std::optional<Tensor> initial = computeNow(b.graph(), value);
  if (!initial) unsupported("an initial value that is not a constant");
  return Variable::startingAt(*initial);
}

}  // namespace

ValueId Variables::handleFor(Builder& b, const std::string& name) {
  const auto number = std::ranges::find(entries_, name, &Entry::name) - entries_.begin();
  if (number == std::ssize(entries_)) entries_.push_back({name});
  return b.list({number});
}

Variables::Entry& Variables::entryOf(const Builder& b, ValueId handle) {
  const Tensor* number = b.graph().constant(handle);
  if (number == nullptr) unsupported("a variable that is chosen at run time");
  require(number->count() == 1 && number->integer(0) >= 0 && number->integer(0) < std::ssize(entries_),
          "the input is not a variable");
  return entries_[number->integer(0)];
}

const std::shared_ptr<Variable>& Variables::use(Builder& b, ValueId handle, const wire::Tensor& declared) {
  Entry& entry = entryOf(b, handle);
  if (!entry.variable) {
    const Shape shape = dimsOf(declared.shape());
    require(isStatic(shape), "a variable is declared as ", shape);
    const std::optional<Steps> steps = Steps::of(declared);
    const ValueId zeros = b.constant(Tensor::zeros(steps ? DType::Float32 : dtypeOf(declared.type()), shape));
    entry.variable = startingAt(b, steps ? steps->toIntegers(b, zeros) : zeros);
  }
  entry.isInUse = entry.isInUse || !initializing_;
  return entry.variable;
}

ValueId Variables::read(Builder& b, ValueId handle, const wire::Tensor& declared) {
  const std::shared_ptr<Variable>& variable = use(b, handle, declared);
  const ValueId contents = initializing_ ? b.constant(variable->initial) : ops::readVariable(b, b.variable(variable));
  const std::optional<Steps> steps = Steps::of(declared);
  return steps ? steps->fromIntegers(b, contents) : contents;
}

void Variables::assign(Builder& b, ValueId handle, ValueId value, const wire::Tensor& declared) {
  if (const std::optional<Steps> steps = Steps::of(declared)) value = steps->toIntegers(b, value);
  if (!initializing_) return ops::assignVariable(b, b.variable(use(b, handle, declared)), value);
  Entry& entry = entryOf(b, handle);
  if (entry.isInUse) unsupported("a variable that is used before it is initialised");
  entry.variable = startingAt(b, value);
}

void Variables::initialize(int32_t subgraph, FunctionRef<void()> translate) {
  if (std::ranges::count(initializers_, subgraph) != 0) return;
  initializers_.push_back(subgraph);
  const bool outer = std::exchange(initializing_, true);
  translate();
  initializing_ = outer;
}

}  // namespace ocellus::tflite
