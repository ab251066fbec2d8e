// Operators that draw random numbers. ONNX leaves the generator open, so a seed gives other numbers than elsewhere.
#include <bit>

#include "import/common_translations.h"
#include "import/onnx/conversions.h"
#include "import/onnx/operator.h"
#include "ops/random.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;
using enum Function;

Seed seedOf(Op& op) {
  const AttributeProto* seed = op.find("seed");
  if (seed == nullptr) return std::nullopt;
  return seed->floats.empty() ? static_cast<uint64_t>(op.integer("seed", 0)) : std::bit_cast<uint32_t>(seed->floats[0]);
}

DType resultType(Op& op, DType absent) { return op.find("dtype") ? dtypeOf(op.integer("dtype", 0)) : absent; }

/// The operators that end in "Like" have an input, which gives the shape and the default type.
ValueId draw(Op& op, decltype(&randomUniform) distribution, double scale, double shift) {
  Builder& b = op.b;
  const bool isLike = op.inputCount() > 0;
  const ValueId shape = isLike ? shapeOf(b, op.input(0)) : b.list(op.dims("shape"));
  const DType dtype = resultType(op, isLike ? b.dtype(op.input(0)) : DType::Float32);
  return affine(b, distribution(b, shape, seedOf(op), dtype), scale, shift);
}

ValueId uniform(Op& op) { return draw(op, randomUniform, op.real("high", 1) - op.real("low", 0), op.real("low", 0)); }

ValueId normal(Op& op) { return draw(op, randomNormal, op.real("scale", 1), op.real("mean", 0)); }

ValueId uniformLike(Op& op, ValueId x) { return randomUniform(op.b, shapeOf(op.b, x), seedOf(op), op.b.dtype(x)); }

ValueId bernoulli(Op& op) {
  const ValueId p = op.input(0);
  return cast(op.b, apply(op.b, Less, {uniformLike(op, p), p}), resultType(op, op.b.dtype(p)));
}

ValueId drawClasses(Op& op) {
  const ValueId classes = multinomial(op.b, op.input(0), op.b.list({op.integer("sample_size", 1)}), seedOf(op));
  return cast(op.b, classes, resultType(op, DType::Int32));
}

ValueId dropout(Op& op) {
  Builder& b = op.b;
  const ValueId x = op.input(0);
  const ValueId training = op.optionalInput(2);
  const Tensor* mode = b.graph().constant(training);
  // These two concern only training.
  op.find("ratio");
  op.find("seed");
  if (training == kNone || (mode != nullptr && op.constantInteger(2, "a training mode") == 0)) {
    if (op.outputCount() < 2) return x;
    return op.many({x, expand(b, b.scalar(1, op.opset < 10 ? b.dtype(x) : DType::Bool), shapeOf(b, x))});
  }
  const DType dtype = b.dtype(x);
  const ValueId stated = op.tensorIndex(1) != -1 ? cast(b, op.input(1), dtype) : b.scalar(0.5, dtype);
  const ValueId ratio = reshapeTo(b, apply(b, Select, {training, stated, b.scalar(0, dtype)}), {});
  const ValueId mask = apply(b, LessEqual, {ratio, uniformLike(op, x)});
  const ValueId scale = apply(b, Divide, {cast(b, mask, dtype), affine(b, ratio, -1, 1)});
  return op.many({apply(b, Multiply, {x, scale}), mask});
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"Bernoulli", bernoulli},     {"Dropout", dropout},       {"Multinomial", drawClasses},   {"RandomNormal", normal},
    {"RandomNormalLike", normal}, {"RandomUniform", uniform}, {"RandomUniformLike", uniform},
};

}  // namespace

Table randomOperators() { return kOperators; }

}  // namespace ocellus::onnx
