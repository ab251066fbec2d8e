#include "ops/integer_product.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

using Input = ProductInput;

void inferLike(const Operator& twin, Call& call) {
  const Tensor x(DType::Float32, call.shape(Input::X));
  const Tensor weight(DType::Float32, call.shape(Input::Weight));
  Call inFloats{&twin, call.attributes, {&x, &weight, nullptr}, {}};
  twin.infer(inFloats);
  const Shape& shape = inFloats.output().shape();

  const auto check = [&](size_t input, DType dtype, int64_t channels, const char* what) {
    const Tensor* numbers = call.inputs[input];
    if (numbers == nullptr) return;
    require(numbers->dtype() == dtype, what, " is ", numbers->dtype(), " instead of ", dtype);
    const int64_t count = elementCount(numbers->shape());
    if (count == 1 || count == kUnknown || channels == kUnknown) return;
    if (count != channels || numbers->shape().back() != channels) unsupported(what, " of the shape ", numbers->shape());
  };
  require(isByte(call.input(Input::X).dtype()) && isByte(call.input(Input::Weight).dtype()), "cannot multiply ",
          call.input(Input::X), " by ", call.input(Input::Weight), " as 8-bit integers");
  const auto dtype = call.choice<DType>("dtype");
  if (const Tensor* bias = call.inputs[Input::Bias]) {
    require(bias->dtype() == (isByte(dtype) ? DType::Int32 : DType::Float32), "the bias is ", bias->dtype());
    requireShape(*bias, {shape.back()}, "the bias");
  }
  check(Input::Scale, DType::Float32, shape.back(), "a scale");
  check(Input::XZero, call.input(Input::X).dtype(), 1, "an input's zero point");
  check(Input::WeightZero, call.input(Input::Weight).dtype(), shape.back(), "a weight's zero point");
  call.outputs.emplace_back(dtype, shape);
}

double numberFor(const Tensor* numbers, int64_t channel, double absent) {
  return numbers ? numbers->real(numbers->count() == 1 ? 0 : static_cast<size_t>(channel)) : absent;
}

/// Adds `count` products, which start at these offsets and have these steps.
using AddProducts = FunctionRef<void(int64_t x, int64_t xStep, int64_t weight, int64_t weightStep, int64_t count)>;

void evaluateWith(const Call& call, FunctionRef<void(const Index& at, AddProducts add)> forEachRun) {
  const Tensor& output = call.output();
  const ByteResult result = ByteResult::of(call);
  const auto xZero = static_cast<int64_t>(numberFor(call.inputs[Input::XZero], 0, 0));
  forEachIndex(output.shape(), [&](const Index& at, size_t ordinal) {
    const int64_t channel = at.at(output.rank() - 1);
    const auto weightZero = static_cast<int64_t>(numberFor(call.inputs[Input::WeightZero], channel, 0));
    int64_t sum = 0;
    forEachRun(at, [&](int64_t x, int64_t xStep, int64_t weight, int64_t weightStep, int64_t count) {
      for (; count != 0; --count, x += xStep, weight += weightStep) {
        sum += (call.input(Input::X).integer(static_cast<size_t>(x)) - xZero) *
               (call.input(Input::Weight).integer(static_cast<size_t>(weight)) - weightZero);
      }
    });
    if (output.dtype() == DType::Int32) return output.store(ordinal, {.integer = sum});
    const double bias = numberFor(call.inputs[Input::Bias], channel, 0);
    const auto scaled = [&](int64_t integer) {
      return static_cast<float>(static_cast<int32_t>(integer)) *
             static_cast<float>(numberFor(call.inputs[Input::Scale], channel, 1));
    };
    if (output.dtype() == DType::Float32) return output.setReal(ordinal, scaled(sum) + static_cast<float>(bias));
    result.store(output, ordinal, scaled(sum + static_cast<int64_t>(bias)));
  });
  evaluateEpilogue(call);
}

void evaluateConv(const Call& call) {
  const WindowAxes axes = convWindow(call);
  const Shape& weight = call.shape(Input::Weight);
  const int64_t outputsPerGroup = weight[0] / call.integer("groups");
  const Dims xStrides = denseStrides(call.shape(Input::X));
  const Dims weightStrides = denseStrides(weight);
  evaluateWith(call, [&](const Index& at, AddProducts add) {
    forEachIndex(weight.slice(1, 3), [&](const Index& tap, size_t /*ordinal*/) {
      const int64_t y = axes[0].position(at.at(1), tap.at(0));
      const int64_t x = axes[1].position(at.at(2), tap.at(1));
      if (!axes[0].isInside(y) || !axes[1].isInside(x)) return;
      add(Index{at.at(0), y, x, at.at(3) / outputsPerGroup * weight[3]}.offset(xStrides), 1,
          Index{at.at(3), tap.at(0), tap.at(1), 0}.offset(weightStrides), 1, weight[3]);
    });
  });
}

void evaluateMatMul(const Call& call) {
  const ProductWalk walk(call);
  evaluateWith(call, [&](const Index& at, AddProducts add) {
    add(at.offset(walk.xStrides), walk.xStep, at.offset(walk.weightStrides), walk.weightStep, call.shape(0).back());
  });
}

constexpr ByteResult kSums{{DType::Int32, 0, 0}};

}  // namespace

#define OCELLUS_PRODUCT_INPUTS \
  "Tensor x, Tensor weight, Tensor? bias, Tensor? scale, Tensor? x_zero, Tensor? weight_zero, Tensor[] operands"

const Operator kIntegerConv{
    .signature = "integer_conv(" OCELLUS_PRODUCT_INPUTS ", *, " OCELLUS_WINDOW_ARGUMENTS
                 ", int groups, Program epilogue, " OCELLUS_RESULT_ARGUMENTS ") -> Tensor",
    .infer = [](Call& call) { inferLike(kConv, call); },
    .evaluate = evaluateConv,
};

const Operator kIntegerMatMul{
    .signature = "integer_matmul(" OCELLUS_PRODUCT_INPUTS
                 ", *, bool transposed, Program epilogue, " OCELLUS_RESULT_ARGUMENTS ") -> Tensor",
    .infer = [](Call& call) { inferLike(kMatMul, call); },
    .evaluate = evaluateMatMul,
};

Attributes ByteResult::after(Attributes leading) const {
  for (const int64_t number : {static_cast<int64_t>(levels.dtype), levels.lowest, levels.highest, zero})
    leading.emplace_back(number);
  return leading;
}

void ByteResult::store(const Tensor& output, size_t i, float number) const {
  const int64_t level = saturateToInteger(static_cast<double>(std::nearbyint(number)) + static_cast<double>(zero));
  output.store(i, {.integer = std::clamp(level, levels.lowest, levels.highest)});
}

bool isIntegerProduct(const Node* node) {
  return node != nullptr && (node->op == &kIntegerConv || node->op == &kIntegerMatMul);
}

ValueId integerConv(Builder& b, ValueId x, ValueId weight, ValueId xZero, ValueId weightZero, const Window& window,
                    int64_t groups) {
  return b.emit(kIntegerConv, {x, weight, kNone, kNone, xZero, weightZero},
                kSums.after(window.attributes({groups, Program()})));
}

ValueId integerMatMul(Builder& b, ValueId x, ValueId weight, ValueId xZero, ValueId weightZero) {
  Dims added;
  if (b.rank(x) == 1) added.append(-2);
  if (b.rank(weight) == 1) added.append(-1);
  const Values inputs{added.contains(-2) ? unsqueeze(b, x, {0}) : x,
                      added.contains(-1) ? unsqueeze(b, weight, {1}) : weight,
                      kNone,
                      kNone,
                      xZero,
                      weightZero};
  return squeeze(b, b.emit(kIntegerMatMul, inputs, kSums.after({attribute(false), Program()})), added);
}

ValueId scaledMatMul(Builder& b, ValueId x, const Scaling& ofX, ValueId weight, const Scaling& ofWeight, ValueId bias) {
  const ValueId sums = cast(b, integerMatMul(b, x, weight, ofX.zero, ofWeight.zero), DType::Float32);
  const ValueId y = apply(b, Function::Multiply, {sums, apply(b, Function::Multiply, {ofX.scale, ofWeight.scale})});
  return bias == kNone ? y : apply(b, Function::Add, {y, bias});
}

}  // namespace ocellus::ops
