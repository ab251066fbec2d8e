// Operators on tensors of int8, and those of uint8 models from TFLite. Each becomes `dequantize`,
// the float operator and `quantize`. The int8 convolutions are with the others.
#include <algorithm>

#include "import/mnn/integers.h"
#include "import/mnn/operator.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/pool.h"
#include "ops/reduction.h"
#include "ops/view.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using Type = wire::OpType;
using enum Function;

/// One number if all channels agree.
ValueId channelNumbers(const Op& op, const flatbuffers::Vector<float>* stored) {
  const std::span<const float> numbers = viewOf(stored);
  require(!numbers.empty(), "it has no scales");
  return std::ranges::count(numbers, numbers[0]) == std::ssize(numbers) ? op.b.scalar(numbers[0]) : op.floats(stored);
}

Scaling channelScaling(const Op& op, const wire::IntegerForm& form) {
  Builder& b = op.b;
  Scaling scaling{channelNumbers(op, form.tensor_scales()), zeroPoint(b, form.zero()),
                  static_cast<int64_t>(op.channelAxis())};
  for (const float zero : viewOf(form.float_zeros())) zeroPoint(b, zero);
  if (countOf(form.float_zeros()) != 0) scaling.zero = asInt32(b, channelNumbers(op, form.float_zeros()));
  return scaling;
}

/// The file has the reciprocals of the steps.
ValueId toInt8(const Op& op, ValueId x, const wire::IntegerForm& form, int64_t lowest) {
  Scaling scaling = channelScaling(op, form);
  scaling.scale = reciprocal(op.b, scaling.scale);
  return toLevels(op.b, x, scaling, {DType::Int8, lowest, form.highest()});
}

ValueId floatToInt8(Op& op) {
  const wire::IntegerForm& form = orDefaults(op.wire.parameters_as_IntegerForm());
  return toInt8(op, op.input(0), form, form.lowest());
}

ValueId int8ToFloat(Op& op) {
  return dequantize(op.b, op.input(0), channelScaling(op, orDefaults(op.wire.parameters_as_IntegerForm())));
}

/// It adds, whatever its type says.
ValueId addInt8(Op& op) {
  const wire::EltwiseInt8& stored = orDefaults(op.wire.parameters_as_EltwiseInt8());
  const ValueId left = dequantize(op.b, op.input(0), channelScaling(op, orDefaults(stored.left())));
  const ValueId right = dequantize(op.b, op.input(1), channelScaling(op, orDefaults(stored.right())));
  return toInt8(op, apply(op.b, Add, {left, right}), orDefaults(stored.output()), -INT8_MAX);
}

/// To int8 that spans the data, with the step and the zero point as further results.
ValueId quantizeDynamically(Op& op) {
  Builder& b = op.b;
  const ValueId all = reshapeTo(b, op.input(0), {-1});
  const ValueId least = reduce(b, all, Reduction::Min, {0}, true);
  const ValueId step =
      applyScalar(b, Divide, apply(b, Subtract, {reduce(b, all, Reduction::Max, {0}, true), least}), 255);
  const ValueId zero = affine(b, apply(b, RoundHalfAway, {apply(b, Divide, {least, step})}), -1, INT8_MIN);
  return op.many({toLevels(b, op.input(0), {step, asInt32(b, zero)}, Levels::of(DType::Int8)), step, zero});
}

ValueId fromSteps(Builder& b, ValueId x, const wire::Step* step) {
  return dequantize(b, x, scalingOf(b, orDefaults(step).scale(), orDefaults(step).zero()));
}

ValueId toUint8(Builder& b, ValueId x, const wire::Step* stored, wire::FusedActivation activation) {
  const wire::Step& step = orDefaults(stored);
  require(step.scale() > 0, "the scale of its output is not positive");
  const auto levelOf = [&](float real) {
    return saturateToInteger(
        std::clamp<double>(std::round(real / step.scale()) + static_cast<double>(step.zero()), 0, UINT8_MAX));
  };
  Levels levels = Levels::of(DType::Uint8);
  switch (activation) {
    case wire::FusedActivation::None: break;
    case wire::FusedActivation::Relu: levels.lowest = levelOf(0); break;
    case wire::FusedActivation::Relu1: levels = {DType::Uint8, levelOf(-1), levelOf(1)}; break;
    case wire::FusedActivation::Relu6: levels = {DType::Uint8, levelOf(0), levelOf(6)}; break;
    default: unsupported("the activation ", static_cast<int>(activation));
  }
  return toLevels(b, x, scalingOf(b, step.scale(), step.zero()), levels);
}

/// The weights are [height, width, channels of a group, outputs].
ValueId convolveUint8(Op& op) {
  Builder& b = op.b;
  const wire::QuantizedConv& stored = orDefaults(op.wire.parameters_as_QuantizedConv());
  const wire::ConvGeometry& geometry = orDefaults(stored.geometry());
  const Bytes bytes = bytesOf(stored.weights());
  const ValueId levels = reshapeTo(b, b.constant(Tensor::copyOf(DType::Uint8, {std::ssize(bytes)}, bytes)),
                                   {geometry.kernel_y(), geometry.kernel_x(), -1, geometry.outputs()});
  const ValueId weights = fromSteps(b, transpose(b, levels, {3, 0, 1, 2}), stored.filter());
  ValueId bias = kNone;
  if (countOf(stored.bias()) != 0) {
    const ValueId sums = b.constant(Tensor::copyOf(DType::Int32, {geometry.outputs()}, bytesOf(stored.bias())));
    bias = dequantize(b, sums, {b.scalar(orDefaults(stored.input()).scale() * orDefaults(stored.filter()).scale())});
  }
  const int64_t groups = op.wire.type() == Type::QuantizedDepthwiseConv2D
                             ? geometry.outputs() / std::max(stored.depth_multiplier(), 1)
                             : 1;
  return op.onImage([&](ValueId image) {
    const ValueId sums =
        conv(b, fromSteps(b, image, stored.input()), weights, bias, convolutionWindow(geometry), groups);
    return toUint8(b, sums, stored.output(), stored.activation());
  });
}

ValueId addUint8(Op& op) {
  Builder& b = op.b;
  const wire::QuantizedAdd& stored = orDefaults(op.wire.parameters_as_QuantizedAdd());
  const ValueId sum =
      apply(b, Add, {fromSteps(b, op.input(0), stored.left()), fromSteps(b, op.input(1), stored.right())});
  return toUint8(b, sum, stored.output(), stored.activation());
}

ValueId concatUint8(Op& op) {
  Builder& b = op.b;
  const wire::QuantizedConcat& stored = orDefaults(op.wire.parameters_as_QuantizedConcat());
  Values parts = op.inputs();
  require(countOf(stored.scales()) == parts.size() && countOf(stored.zeros()) == parts.size(), "a scale is missing");
  for (uint32_t i = 0; i < parts.size(); ++i) {
    const ValueId real = dequantize(b, parts[i], scalingOf(b, stored.scales()->Get(i), stored.zeros()->Get(i)));
    parts[i] = toUint8(b, real, stored.output(), stored.activation());
  }
  return concat(b, parts, stored.axis());
}

/// The result has the steps of the input.
ValueId poolUint8(Op& op, const wire::QuantizedPool& stored, PoolKind kind) {
  Builder& b = op.b;
  const PoolOptions options{kind, {stored.kernel_y(), stored.kernel_x()}, planeWindow(stored, stored.padding(), {})};
  // Older converters leave both limits 0.
  const Levels levels{DType::Uint8, stored.lowest(), stored.highest() != 0 ? stored.highest() : UINT8_MAX};
  const Scaling unit = scalingOf(b, 1, 0);
  return op.onImage(
      [&](ValueId image) { return toLevels(b, pool(b, dequantize(b, image, unit), options), unit, levels); });
}

ValueId logisticUint8(Op& op) {
  const wire::QuantizedLogistic& stored = orDefaults(op.wire.parameters_as_QuantizedLogistic());
  return toUint8(op.b, apply(op.b, Sigmoid, {fromSteps(op.b, op.input(0), stored.input())}), stored.output(),
                 wire::FusedActivation::None);
}

ValueId softmaxUint8(Op& op) {
  Builder& b = op.b;
  const wire::QuantizedSoftmax& stored = orDefaults(op.wire.parameters_as_QuantizedSoftmax());
  const ValueId logits = dequantize(b, op.input(0), scalingOf(b, stored.beta() * stored.scale(), 0));
  return toLevels(b, softmax(b, logits, static_cast<int64_t>(op.channelAxis())), scalingOf(b, 1.0 / 256, 0),
                  Levels::of(DType::Uint8));
}

ValueId reshapeUint8(Op& op) {
  const wire::Axes* stored = op.wire.parameters_as_QuantizedReshape();
  return stored ? reshapeTo(op.b, op.input(0), dimsOf(stored->values())) : reshapeTensor(op);
}

/// TensorFlow's has the least and the largest real number as further inputs.
ValueId dequantizeTensor(Op& op) {
  Builder& b = op.b;
  const wire::Dequantize& stored = orDefaults(op.wire.parameters_as_Dequantize());
  if (stored.from_tflite()) return fromSteps(b, op.input(0), stored.input());
  const Levels all = Levels::of(b.dtype(op.input(0)));
  const auto lowest = static_cast<double>(all.lowest);
  const auto highest = static_cast<double>(all.highest);
  const ValueId x = cast(b, op.input(0), DType::Float32);
  ValueId least = op.input(1);
  if (stored.rule() == wire::RangeRule::Scaled) {
    const ValueId step = applyScalar(b, Divide, op.input(2), highest);
    return apply(b, Multiply,
                 {x, lowest == 0 ? step : apply(b, Maximum, {step, applyScalar(b, Divide, least, lowest)})});
  }
  const ValueId step = applyScalar(b, Divide, apply(b, Subtract, {op.input(2), least}), highest - lowest);
  if (stored.rule() == wire::RangeRule::MinFirst) {
    const ValueId onGrid = apply(b, Multiply, {apply(b, RoundHalfAway, {apply(b, Divide, {least, step})}), step});
    least = apply(b, Select, {step, onGrid, least});
  } else if (stored.rule() != wire::RangeRule::MinCombined) {
    unsupported("the mode ", static_cast<int>(stored.rule()));
  }
  return apply(b, Add, {apply(b, Multiply, {applyScalar(b, Subtract, x, lowest), step}), least});
}

constexpr Translation<Type, Op> kOperators[] = {
    {Type::Dequantize, dequantizeTensor},
    {Type::DynamicQuant, quantizeDynamically},
    {Type::EltwiseInt8, addInt8},
    {Type::FloatToInt8, floatToInt8},
    {Type::Int8ToFloat, int8ToFloat},
    {Type::QuantizedAdd, addUint8},
    {Type::QuantizedAvgPool,
     [](Op& op) { return poolUint8(op, orDefaults(op.wire.parameters_as_QuantizedAveragePool()), PoolKind::Average); }},
    {Type::QuantizedConcat, concatUint8},
    {Type::QuantizedDepthwiseConv2D, convolveUint8},
    {Type::QuantizedLogistic, logisticUint8},
    {Type::QuantizedMaxPool,
     [](Op& op) { return poolUint8(op, orDefaults(op.wire.parameters_as_QuantizedMaxPool()), PoolKind::Max); }},
    {Type::QuantizedReshape, reshapeUint8},
    {Type::QuantizedSoftmax, softmaxUint8},
    {Type::TfQuantizedConv2D, convolveUint8},
};

}  // namespace

Table quantizedOperators() { return kOperators; }

}  // namespace ocellus::mnn
