#include "passes/narrow_values.h"

#include <algorithm>
#include <cmath>

#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/pad.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus {
namespace {

/// The axes whose size is not 1.
Dims longAxes(const Shape& shape) {
  Dims axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) axes.append(static_cast<int64_t>(axis));
  }
  return axes;
}

/// Where an axis is after a reshape that leaves it whole, or -1.
int64_t axisAfterReshape(const Shape& from, size_t axis, const Shape& to) {
  if (!isStatic(from) || !isStatic(to)) return -1;
  for (size_t i = 0; i < to.size(); ++i) {
    if (to[i] == from[axis] && elementCount(to.slice(0, i)) == elementCount(from.slice(0, axis)))
      return static_cast<int64_t>(i);
  }
  return -1;
}

bool isConstant(const Graph& graph, ValueId id) { return id == kNone || graph.constant(id) != nullptr; }

}  // namespace

std::optional<Steps> Steps::of(const Graph& graph, DType dtype, ValueId scale, ValueId zero) {
  const auto isNumber = [&](ValueId id) { return graph.constant(id) != nullptr && graph.tensor(id).count() == 1; };
  if (elementSize(dtype) > 4 || !isNumber(scale) || (zero != kNone && !isNumber(zero))) return std::nullopt;
  const Steps steps{dtype, *graph.tensor(scale).floats(), zero == kNone ? 0 : graph.tensor(zero).integer(0)};
  const ops::Levels levels = ops::Levels::of(dtype);
  const bool usable =
      std::isnormal(steps.scale) && steps.scale > 0 && steps.zero >= levels.lowest && steps.zero <= levels.highest;
  return usable ? std::optional(steps) : std::nullopt;
}

NarrowValues::NarrowValues(const Graph& graph, Rewriter& rewriter)
    : graph_(graph),
      rewriter_(rewriter),
      b_(rewriter.builder()),
      values_(graph.values.size()),
      packed_(graph.values.size()) {}

const NarrowValue* NarrowValues::find(ValueId old) const {
  return old != kNone && values_[old].integers != kNone ? &values_[old] : nullptr;
}

const NarrowValue* NarrowValues::findBytes(ValueId old) const {
  const NarrowValue* value = find(old);
  return value != nullptr && value->steps && isByte(value->steps->dtype) ? value : nullptr;
}

bool NarrowValues::follow(const Node& node) {
  if (node.inputs.empty() || node.inputs[0] == kNone) return false;
  const auto input = [&](size_t i) { return rewriter_.mapped(node.inputs[i]); };
  if (node.op == &ops::kDequantize) {
    NarrowValue& value = values_[node.output()];
    value = {input(0), {input(1), input(2)}};
    value.perTensor = std::ranges::all_of(std::array{input(1), input(2)},
                                          [&](ValueId id) { return id == kNone || elementCount(b_.shape(id)) == 1; });
    if (!value.perTensor) value.scaling.axis = static_cast<int64_t>(ops::axisOf(graph_.call(node)));
    const DType stated = graph_.tensor(node.inputs[0]).dtype();
    value.steps = Steps::of(b_.graph(), stated, input(1), input(2));
    // Its `quantize` may have chosen the other kind of byte.
    if (const DType dtype = b_.dtype(value.integers); dtype != stated && value.steps) {
      value.steps = {dtype, value.steps->scale, value.steps->zero + (dtype == DType::Uint8 ? 128 : -128)};
      value.scaling.zero = b_.scalar(static_cast<double>(value.steps->zero), dtype);
    }
    return true;
  }
  if (node.op == &ops::kUnpack) {
    if (b_.rank(input(0)) != 2 || !std::ranges::all_of(node.inputs, [&](ValueId id) { return isConstant(graph_, id); }))
      return false;
    const Call call = graph_.call(node);
    packed_[node.output()] = {ops::PackedMatrix{input(0), input(1), input(2), call.integer("bits"),
                                                call.integer("block"), call.integer("columns")}};
    return true;
  }
  if (ops::isPlainGather(graph_.call(node)) && followGather(node)) return true;
  if (packed_[node.inputs[0]].matrix) return followPacked(node);
  const NarrowValue* value = find(node.inputs[0]);
  return value != nullptr && followMovement(node, *value);
}

/// The rows of a table that has a scale for each are gathered with their scales.
bool NarrowValues::followGather(const Node& node) {
  const NarrowValue* value = find(node.inputs[0]);
  if (graph_.shape(node.inputs[0]).size() != 2 || ops::axisOf(graph_.call(node)) != 0 || (value && value->perTensor))
    return false;
  std::optional<ops::PackedMatrix> matrix = asPacked(node.inputs[0], 0, 1);
  if (!matrix) return false;
  for (ValueId* part : {&matrix->codes, &matrix->scales, &matrix->offsets})
    *part = ops::gather(b_, *part, rewriter_.mapped(node.inputs[1]), 0);
  rewriter_.map(node.output(), ops::unpack(b_, *matrix));
  return true;
}

bool NarrowValues::followPacked(const Node& node) {
  Packed packed = packed_[node.inputs[0]];
  const Shape& from = graph_.shape(node.inputs[0]);
  const Shape& to = graph_.shape(node.output());
  if (node.op == &ops::kTranspose) {
    const Dims sources = std::get<Dims>(node.attributes[0]).permuted(longAxes(to));
    if (sources.size() == 2 && sources[0] > sources[1]) packed.transposed = !packed.transposed;
  } else if (!ops::isReshaping(node) || from.permuted(longAxes(from)) != to.permuted(longAxes(to))) {
    return false;
  }
  packed_[node.output()] = packed;
  return true;
}

bool NarrowValues::followMovement(const Node& node, NarrowValue value) {
  const Call call = graph_.call(node);
  const bool keepsScaling = node.op == &ops::kSlice || node.op == &ops::kGather || node.op == &ops::kPad;
  int64_t& axis = value.scaling.axis;
  if (node.op == &ops::kTranspose) {
    if (!value.perTensor) axis = inverse(std::get<Dims>(node.attributes[0]))[axis];
  } else if (ops::isReshaping(node)) {
    if (!value.perTensor) axis = axisAfterReshape(call.shape(0), axis, graph_.shape(node.output()));
  } else if (!value.perTensor && ops::isPlainGather(call) && std::cmp_greater(axis, ops::axisOf(call))) {
    axis += std::ssize(call.shape(1)) - 1;
  } else if (!node.op->readsOnlyShapes && !(keepsScaling && value.perTensor)) {
    return false;
  }
  if (axis < 0) return false;

  Values inputs{value.integers};
  for (size_t i = 1; i < node.inputs.size(); ++i) inputs.push_back(rewriter_.mapped(node.inputs[i]));
  if (node.op == &ops::kPad) {
    inputs.back() = paddingOf(node, value);
    if (inputs.back() == kNone) return false;
  }
  value.integers = b_.emit(*node.op, inputs, node.attributes);
  if (node.op->readsOnlyShapes) {
    rewriter_.map(node.output(), value.integers);
  } else {
    values_[node.output()] = value;
  }
  return true;
}

/// The integer that stands for exactly the padding, or kNone.
ValueId NarrowValues::paddingOf(const Node& pad, const NarrowValue& value) {
  const ValueId real = rewriter_.mapped(pad.inputs.back());
  if (!value.steps || !b_.tensor(real).hasData()) return kNone;
  const ValueId level = ops::quantize(b_, real, value.scaling, ops::Levels::of(value.steps->dtype), ops::Ties::ToEven);
  return b_.tensor(ops::dequantize(b_, level, value.scaling)).real(0) == b_.tensor(real).real(0) ? level : kNone;
}

ValueId NarrowValues::widen(ValueId old) {
  const NarrowValue* value = find(old);
  if (value && !value->perTensor && !isConstant(b_.graph(), value->integers) && isByte(b_.dtype(value->integers))) {
    // The fast kernel takes one scale only.
    const auto channels = [&](ValueId numbers) {
      return ops::alongAxis(b_, ops::cast(b_, numbers, DType::Float32), value->scaling.axis, b_.rank(value->integers));
    };
    ValueId steps = ops::cast(b_, value->integers, DType::Float32);
    if (value->scaling.zero != kNone)
      steps = ops::apply(b_, Function::Subtract, {steps, channels(value->scaling.zero)});
    return ops::apply(b_, Function::Multiply, {steps, channels(value->scaling.scale)});
  }
  if (value)
    return b_.emit(ops::kDequantize, {value->integers, value->scaling.scale, value->scaling.zero},
                   {value->scaling.axis});
  const Packed& packed = packed_[old];
  // The builder would not fold a constant that grows this much.
  const Node node = *b_.graph().producer(ops::unpack(b_, packed.matrix.value_or(ops::PackedMatrix())));
  Call call = b_.graph().call(node);
  call.outputs = {Tensor::allocate(DType::Float32, b_.shape(node.output()))};
  evaluate(call);
  const ValueId floats = b_.constant(call.output());
  return ops::reshapeTo(b_, packed.transposed ? ops::swapLastAxes(b_, floats) : floats, graph_.shape(old));
}

std::optional<ops::PackedMatrix> NarrowValues::asPacked(ValueId old, size_t rowAxis, size_t columnAxis) {
  const Shape& shape = graph_.shape(old);
  const bool transposed = rowAxis > columnAxis;
  const auto [first, second] = std::minmax(rowAxis, columnAxis);
  if (shape[first] <= 1 || shape[second] <= 1 || longAxes(shape).size() != 2) return std::nullopt;
  Packed& packed = packed_[old];
  if (packed.matrix) return packed.transposed == transposed ? packed.matrix : std::nullopt;

  const NarrowValue* value = find(old);
  if (value == nullptr || !isByte(b_.dtype(value->integers)) ||
      !(value->perTensor || std::cmp_equal(value->scaling.axis, rowAxis)) ||
      !std::ranges::all_of(std::array{value->integers, value->scaling.scale, value->scaling.zero},
                           [&](ValueId id) { return isConstant(b_.graph(), id); })) {
    return std::nullopt;
  }
  const ValueId levels = ops::reshapeTo(b_, value->integers, {shape[first], shape[second]});
  return ops::packLevels(b_, b_.tensor(transposed ? ops::swapLastAxes(b_, levels) : levels), value->scaling);
}

}  // namespace ocellus
