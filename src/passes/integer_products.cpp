#include "passes/integer_products.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/view.h"

namespace ocellus {
namespace {

using Input = ops::ProductInput;

/// Smaller matrices gain little from staying packed, and are faster as floats.
constexpr int64_t kMinPackedWeights = 16'384;
/// Up to here, no sum of products of 9-bit numbers overflows.
constexpr int64_t kMaxDepth = 33'000;
constexpr double kMaxProduct = 255 * 255;

/// The axis of a weight that has the outputs, and the one that has the input's channels.
std::pair<size_t, size_t> weightAxes(const Call& call) {
  const size_t rank = call.input(1).rank();
  if (!call.op->findAttribute("transposed")) return {0, 3};
  return call.integer("transposed") != 0 ? std::pair{rank - 2, rank - 1} : std::pair{rank - 1, rank - 2};
}

int64_t depthOf(const Call& call) {
  const Shape& weight = call.shape(1);
  return call.op->findAttribute("transposed") ? weight[weightAxes(call).second] : elementCount(weight.slice(1, 4));
}

bool isPointwise(const Call& call) {
  const Dims none{0, 0};
  return call.integer("groups") == 1 && call.shape(1).slice(1, 3) == Dims{1, 1} && call.dims("strides") == Dims{1, 1} &&
         call.dims("before") == none && call.dims("after") == none;
}

Tensor scaledBy(const Tensor& numbers, double factor) {
  Tensor result = Tensor::allocate(DType::Float32, {static_cast<int64_t>(numbers.count())});
  for (size_t i = 0, count = result.count(); i < count; ++i) result.setReal(i, numbers.real(i) * factor);
  return result;
}

/// A bias in units of the sum, if that is close enough and no sum can then leave its range.
std::optional<Tensor> integerBias(const Tensor* bias, const Tensor& scales, double factor, const Call& call) {
  constexpr double kMaxStepError = 1.0 / 64;
  const double largestSum = static_cast<double>(depthOf(call)) * kMaxProduct;
  Tensor integers = Tensor::allocate(DType::Int32, {bias ? bias->shape()[0] : elementCount(scales.shape())});
  for (size_t i = 0, count = integers.count(); i < count; ++i) {
    const double scale = scales.real(scales.count() == 1 ? 0 : i);
    const double real = bias ? bias->real(i) : 0;
    const double units = real == 0 ? 0 : std::round(real / scale);
    const double reach = largestSum + std::abs(units);
    const bool fits = reach <= INT32_MAX && reach * std::abs(scale) * factor <= ops::ByteResult::kMaxSteps &&
                      std::abs(units * scale - real) * factor <= kMaxStepError;
    if (!fits) return std::nullopt;
    integers.setReal(i, units);
  }
  return integers;
}

void setResult(Node& product, const ops::ByteResult& result) {
  product.attributes.resize(product.op->findAttribute("dtype").value_or(0));
  product.attributes = result.after(product.attributes);
}

constexpr ops::ByteResult kFloats{{DType::Float32, 0, 0}};

}  // namespace

IntegerProducts::IntegerProducts(const Graph& graph, Rewriter& rewriter, NarrowValues& narrow,
                                 const std::vector<uint32_t>& uses)
    : graph_(graph),
      rewriter_(rewriter),
      b_(rewriter.builder()),
      narrow_(narrow),
      uses_(uses),
      products_(graph.values.size()) {}

bool IntegerProducts::rewrite(const Node& node) {
  if (node.op == &ops::kConv || node.op == &ops::kMatMul) return rewriteInIntegers(node) || rewriteAsPacked(node);
  if (ops::isIntegerProduct(&node)) {
    Node copy = node;
    for (ValueId& input : copy.inputs) input = rewriter_.mapped(input);
    record(node, copy, Dims::range(0, graph_.shape(node.output()).size()));
    return true;
  }
  if (node.op != &ops::kTranspose && !ops::soleFunction(&node)) return false;
  for (size_t side = 0; side < node.inputs.size(); ++side) {
    if (products_[node.inputs[side]].value != kNone && uses_[node.inputs[side]] == 1 && absorb(node, side)) return true;
  }
  return false;
}

void IntegerProducts::record(const Node& old, const Node& product, const Dims& order) {
  const ValueId value = b_.emit(*product.op, product.inputs, product.attributes);
  if (b_.graph().producer(value) != nullptr) products_[old.output()] = {value, order};
  rewriter_.map(old.output(), ops::transpose(b_, value, order));
}

Node IntegerProducts::nodeOf(const Product& product) { return *b_.graph().producer(product.value); }

/// The zero point in the type of its tensor, if it is a constant that fits.
ValueId IntegerProducts::narrowZero(const NarrowValue& value) {
  const DType dtype = b_.dtype(value.integers);
  if (value.scaling.zero == kNone) return b_.scalar(0, dtype);
  const Tensor& zeros = b_.tensor(value.scaling.zero);
  if (!zeros.hasData()) return kNone;
  const size_t count = zeros.count();
  const Tensor narrow = Tensor::allocate(dtype, {static_cast<int64_t>(count)});
  const ops::Levels levels = ops::Levels::of(dtype);
  uint8_t* bytes = narrow.data();
  for (size_t i = 0; i < count; ++i) {
    const int64_t zero = zeros.integer(i);
    if (zero < levels.lowest || zero > levels.highest) return kNone;
    bytes[i] = static_cast<uint8_t>(zero);
  }
  return b_.constant(narrow);
}

bool IntegerProducts::rewriteInIntegers(const Node& node) {
  const Call call = graph_.call(node);
  const NarrowValue* x = narrow_.findBytes(node.inputs[0]);
  const NarrowValue* weight = narrow_.find(node.inputs[1]);
  if (x == nullptr || weight == nullptr || !isByte(b_.dtype(weight->integers)) ||
      !b_.tensor(weight->scaling.scale).hasData() || !call.program("epilogue").empty() || depthOf(call) > kMaxDepth ||
      !(weight->perTensor || std::cmp_equal(weight->scaling.axis, weightAxes(call).first))) {
    return false;
  }
  const ValueId weightZero = narrowZero(*weight);
  if (weightZero == kNone) return false;
  const ValueId scale = b_.constant(scaledBy(b_.tensor(weight->scaling.scale), b_.tensor(x->scaling.scale).real(0)));
  record(node,
         {node.op == &ops::kConv ? &ops::kIntegerConv : &ops::kIntegerMatMul,
          {x->integers, weight->integers, rewriter_.mapped(node.inputs[2]), scale, narrowZero(*x), weightZero},
          {},
          kFloats.after(node.attributes)},
         Dims::range(0, graph_.shape(node.output()).size()));
  return true;
}

bool IntegerProducts::rewriteAsPacked(const Node& node) {
  const Call call = graph_.call(node);
  if (elementCount(call.shape(1)) < kMinPackedWeights || !call.program("epilogue").empty() ||
      (node.op == &ops::kConv ? !isPointwise(call) : call.input(1).rank() > call.input(0).rank())) {
    return false;
  }
  const auto [outputs, channels] = weightAxes(call);
  const std::optional<ops::PackedMatrix> matrix = narrow_.asPacked(node.inputs[1], outputs, channels);
  if (!matrix || !matrix->hasWholeWords()) return false;
  rewriter_.map(node.output(),
                ops::packedMatMul(b_, rewriter_.mapped(node.inputs[0]), *matrix, rewriter_.mapped(node.inputs[2])));
  return true;
}

/// An operand that has one number, or one for each channel of the product, as a vector; or kNone.
ValueId IntegerProducts::asChannels(ValueId old, const Product& product) {
  const Shape& shape = graph_.shape(old);
  const size_t rank = product.order.size();
  if (shape.size() > rank || !isStatic(shape)) return kNone;
  for (size_t i = 0; i < shape.size(); ++i) {
    const bool isChannels = std::cmp_equal(product.order[rank - shape.size() + i], rank - 1);
    if (shape[i] != 1 && !(isChannels && shape[i] == b_.shape(product.value).back())) return kNone;
  }
  const ValueId operand = rewriter_.mapped(old);
  return shape.size() == 1 ? operand : ops::reshapeTo(b_, operand, {-1});
}

bool IntegerProducts::absorb(const Node& node, size_t side) {
  const Product& product = products_[node.inputs[side]];
  if (node.op == &ops::kTranspose) {
    products_[node.output()] = {product.value, product.order.permuted(std::get<Dims>(node.attributes[0]))};
    rewriter_.copy(node);
    return true;
  }
  Node changed = nodeOf(product);
  const std::optional<Function> function = ops::soleFunction(&node);
  if (graph_.tensor(node.output()).dtype() != DType::Float32 || changed.inputs[Input::Bias] != kNone) return false;
  if (function == Function::Cast && b_.dtype(product.value) == DType::Int32) {
    setResult(changed, kFloats);
  } else if (function == Function::Add || (function == Function::Multiply && changed.inputs[Input::Scale] == kNone)) {
    const ValueId numbers = asChannels(node.inputs[1 - side], product);
    const bool adds = function == Function::Add;
    if (numbers == kNone || (adds && b_.shape(numbers)[0] != b_.shape(product.value).back())) return false;
    changed.inputs[adds ? Input::Bias : Input::Scale] = numbers;
  } else {
    return false;
  }
  mergeOrigins(changed.origins, node.origins);
  b_.setOrigins(changed.origins);
  record(node, changed, product.order);
  return true;
}

ValueId IntegerProducts::rounded(ValueId old, const Rounded& target) {
  const Product& product = products_[old];
  if (product.value == kNone) return kNone;
  Node changed = nodeOf(product);
  const Call call = b_.graph().call(changed);
  const Tensor* scales = call.inputs[Input::Scale];
  const Tensor* bias = call.inputs[Input::Bias];
  if (scales == nullptr || !scales->hasData() || (bias && !bias->hasData()) || depthOf(call) == kUnknown) return kNone;
  const std::optional<Tensor> integers = integerBias(bias, *scales, target.factor(), call);
  if (!integers) return kNone;
  if (bias) changed.inputs[Input::Bias] = b_.constant(*integers);
  changed.inputs[Input::Scale] = b_.constant(scaledBy(*scales, target.factor()));
  setResult(changed, target.result());
  const ValueId bytes = b_.emit(*changed.op, changed.inputs, changed.attributes);
  if (Node* node = b_.graph().producer(bytes)) mergeOrigins(node->origins, changed.origins);
  return ops::transpose(b_, bytes, product.order);
}

}  // namespace ocellus
