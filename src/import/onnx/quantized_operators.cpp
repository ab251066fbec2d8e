// Operators on quantised activations. Each QLinear one is its float form between `dequantize` and `quantize`.
#include "import/onnx/conversions.h"
#include "import/onnx/narrow_integers.h"
#include "import/onnx/window.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/integer_product.h"
#include "ops/math_composites.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/spatial.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;
using enum Function;

/// The scale at that input, with the zero point after it.
Scaling scalingAt(Op& op, size_t input, int64_t axis = 0) {
  return {op.input(input), op.optionalInput(input + 1), axis};
}

Scaling statedScaling(Op& op) {
  Scaling scaling = scalingAt(op, 1, op.integer("axis", 1));
  scaling.block = op.integer("block_size", 0);
  if (op.b.rank(scaling.scale) == 0) scaling.block = 0;
  return scaling;
}

ValueId quantizeLinear(Op& op) {
  Builder& b = op.b;
  op.find("saturate");  // It concerns 8-bit floats only.
  if (op.integer("precision", 0) > 1) unsupported("a precision other than float32");
  const Scaling scaling = statedScaling(op);
  const int64_t type = op.integer("output_dtype", 0);
  Levels levels = Levels::of(DType::Uint8);
  if (const std::optional<NarrowType> narrow = narrowTypeOf(type)) {
    levels = {narrow->dtype, narrow->lowest, narrow->lowest + (1 << narrow->bits) - 1};
  } else if (type != 0 || scaling.zero != kNone) {
    levels = Levels::of(type != 0 ? dtypeOf(type) : b.dtype(scaling.zero));
  }
  return quantize(b, cast(b, op.input(0), DType::Float32), scaling, levels, Ties::ToEven);
}

ValueId dequantizeLinear(Op& op) {
  const ValueId reals = dequantize(op.b, op.input(0), statedScaling(op));
  const int64_t type = op.integer("output_dtype", 0);
  return type == 0 ? reals : castTo(op.b, reals, type);
}

ValueId toBytes(Builder& b, ValueId x, const Scaling& scaling) {
  return quantize(b, x, scaling, Levels::of(DType::Uint8), Ties::ToEven);
}

ValueId quantizeDynamically(Op& op) {
  const Scaling scaling = chooseScaling(op.b, op.input(0));
  return op.many({toBytes(op.b, op.input(0), scaling), scaling.scale, scaling.zero});
}

/// The integers at that input, with their scale and zero point after them.
ValueId realsAt(Op& op, size_t input, int64_t axis = 0) {
  const Scaling scaling = scalingAt(op, input + 1, axis);
  if (op.b.rank(scaling.scale) > 1 && elementCount(op.b.shape(scaling.scale)) != 1)
    unsupported("scales of the shape ", op.b.shape(scaling.scale));
  return dequantize(op.b, op.input(input), scaling);
}

/// With no zero point, the result has the type of the input `like`.
ValueId resultAt(Op& op, ValueId reals, size_t scale, size_t like = 0) {
  const Scaling scaling = scalingAt(op, scale);
  const DType dtype = op.b.dtype(scaling.zero != kNone ? scaling.zero : op.input(like));
  return quantize(op.b, reals, scaling, Levels::of(dtype), Ties::ToEven);
}

/// An Int32 bias counts in the product of the scales at inputs 1 and 4.
ValueId biasAt(Op& op, size_t input) {
  if (op.optionalInput(input) == kNone) return kNone;
  const ValueId step = apply(op.b, Multiply, {op.input(1), op.input(4)});
  return apply(op.b, Multiply, {cast(op.b, op.input(input), DType::Float32), step});
}

/// Runs `body` on the image as [batch, sizes..., channels].
ValueId inChannelsLast(Op& op, ValueId x, FunctionRef<ValueId(ValueId)> body) {
  return op.flag("channels_last") ? body(x) : toChannelsFirst(op.b, body(toChannelsLast(op.b, x)));
}

ValueId linearConv(Op& op) {
  Builder& b = op.b;
  const Window window = windowOf(op, spatialAxesOf(op));
  op.find("kernel_shape");  // The weight says the same.
  b.known(shapeOf(b, op.input(3)), "the shape of a weight");
  const ValueId y = inChannelsLast(op, realsAt(op, 0, 1), [&](ValueId x) {
    return spatialConv(b, x, toChannelsLast(b, realsAt(op, 3)), biasAt(op, 8), window, op.integer("group", 1));
  });
  return resultAt(op, y, 6);
}

ValueId convInteger(Op& op) {
  Builder& b = op.b;
  const size_t axes = spatialAxesOf(op);
  if (axes > 2) unsupported("three spatial axes");
  Window window = windowOf(op, axes);
  op.find("kernel_shape");
  b.known(shapeOf(b, op.input(1)), "the shape of a weight");
  const bool isLine = axes == 1;
  if (isLine) {
    window = {
        {1, window.strides[0]}, {1, window.dilations[0]}, window.padding, {0, window.before[0]}, {0, window.after[0]}};
  }
  const auto imageAt = [&](size_t i) {
    return unsqueeze(b, toChannelsLast(b, op.input(i)), isLine ? Dims{1} : Dims());
  };
  const ValueId sums =
      integerConv(b, imageAt(0), imageAt(1), op.optionalInput(2), op.optionalInput(3), window, op.integer("group", 1));
  return toChannelsFirst(b, squeeze(b, sums, isLine ? Dims{1} : Dims()));
}

ValueId quantizedGemm(Op& op) {
  Builder& b = op.b;
  requireRank(b.tensor(op.input(0)), 2, "the first matrix");
  requireRank(b.tensor(op.input(3)), 2, "the second matrix");
  const bool transposed = op.flag("transB");
  const ValueId left = op.flag("transA") ? swapLastAxes(b, realsAt(op, 0)) : realsAt(op, 0);
  ValueId y = matMul(b, left, realsAt(op, 3, transposed ? 0 : 1), kNone, transposed);
  if (const ValueId bias = biasAt(op, 6); bias != kNone) y = apply(b, Add, {y, bias});
  y = affine(b, y, op.real("alpha", 1), 0);
  return op.optionalInput(7) == kNone ? y : resultAt(op, y, 7);
}

ValueId dynamicMatMul(Op& op) {
  const Scaling scaling = chooseScaling(op.b, op.input(0));
  return scaledMatMul(op.b, toBytes(op.b, op.input(0), scaling), scaling, op.input(1), scalingAt(op, 2),
                      op.optionalInput(4));
}

ValueId matMulToFloat(Op& op) {
  return scaledMatMul(op.b, op.input(0), {op.input(2), op.optionalInput(4)}, op.input(1),
                      {op.input(3), op.optionalInput(5)}, op.optionalInput(6));
}

template <Function kFunction>
ValueId linearBinary(Op& op) {
  return resultAt(op, apply(op.b, kFunction, {realsAt(op, 0), realsAt(op, 3)}), 6);
}

ValueId linearConcat(Op& op) {
  Values parts;
  for (size_t i = 2; i < op.inputCount(); i += 3) parts.push_back(realsAt(op, i));
  return resultAt(op, concat(op.b, parts, op.requiredInteger("axis")), 0, 2);
}

ValueId linearAveragePool(Op& op) {
  const PoolOptions options =
      poolOptions(op, op.flag("count_include_pad") ? PoolKind::AverageWithPadding : PoolKind::Average);
  return resultAt(op, inChannelsLast(op, realsAt(op, 0), [&](ValueId x) { return spatialPool(op.b, x, options); }), 3);
}

ValueId linearGlobalAveragePool(Op& op) {
  const Dims axes = Dims::range(1, spatialAxesOf(op) + 1);
  const auto mean = [&](ValueId x) { return reduce(op.b, x, Reduction::Mean, axes, true); };
  return resultAt(op, inChannelsLast(op, realsAt(op, 0), mean), 3);
}

ValueId linearSoftmax(Op& op) {
  Builder& b = op.b;
  const ValueId x = realsAt(op, 0);
  const int64_t axis = op.integer("axis", -1);
  if (op.requiredInteger("opset") >= 13) return resultAt(op, softmax(b, x, axis), 3);
  return resultAt(op, reshape(b, softmax(b, flatten(b, x, normalizeAxis(axis, b.rank(x))), 1), shapeOf(b, x)), 3);
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"ConvInteger", convInteger},
    {"DequantizeLinear", dequantizeLinear},
    {"DynamicQuantizeLinear", quantizeDynamically},
    {"MatMulInteger",
     [](Op& op) { return integerMatMul(op.b, op.input(0), op.input(1), op.optionalInput(2), op.optionalInput(3)); }},
    {"QLinearConv", linearConv},
    {"QLinearMatMul", [](Op& op) { return resultAt(op, matMul(op.b, realsAt(op, 0, -2), realsAt(op, 3, -1)), 6); }},
    {"QuantizeLinear", quantizeLinear},
    {"com.microsoft.DequantizeLinear", dequantizeLinear},
    {"com.microsoft.DynamicQuantizeMatMul", dynamicMatMul},
    {"com.microsoft.MatMulIntegerToFloat", matMulToFloat},
    {"com.microsoft.QGemm", quantizedGemm},
    {"com.microsoft.QLinearAdd", linearBinary<Add>},
    {"com.microsoft.QLinearAveragePool", linearAveragePool},
    {"com.microsoft.QLinearConcat", linearConcat},
    {"com.microsoft.QLinearConv", linearConv},
    {"com.microsoft.QLinearGlobalAveragePool", linearGlobalAveragePool},
    {"com.microsoft.QLinearLeakyRelu",
     [](Op& op) { return resultAt(op, applyScalar(op.b, Prelu, realsAt(op, 0), op.real("alpha", 0.01)), 3); }},
    {"com.microsoft.QLinearMul", linearBinary<Multiply>},
    {"com.microsoft.QLinearSigmoid", [](Op& op) { return resultAt(op, apply(op.b, Sigmoid, {realsAt(op, 0)}), 3); }},
    {"com.microsoft.QLinearSoftmax", linearSoftmax},
    {"com.microsoft.QLinearWhere",
     [](Op& op) { return resultAt(op, apply(op.b, Select, {op.input(0), realsAt(op, 1), realsAt(op, 4)}), 7, 1); }},
    {"com.microsoft.QuantizeLinear", quantizeLinear},
};

}  // namespace

Table quantizedOperators() { return kOperators; }

}  // namespace ocellus::onnx
