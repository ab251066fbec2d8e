#include "import/tflite/representation.h"

#include <algorithm>

#include "import/tflite/complex.h"
#include "import/tflite/constants.h"
#include "import/tflite/treatment.h"
#include "ops/bit_cast.h"

namespace ocellus::tflite {
namespace {

bool anyOf(const Op& op, const flatbuffers::Vector<int32_t>* indices, bool (*holds)(const wire::Tensor&)) {
  return std::ranges::any_of(viewOf(indices),
                             [&](int32_t index) { return index != -1 && holds(op.scope.tensor(index)); });
}

bool touches(const Op& op, bool (*holds)(const wire::Tensor&)) {
  return anyOf(op, op.wire.inputs(), holds) || anyOf(op, op.wire.outputs(), holds);
}

/// Translates with what `change` makes of each quantised input.
Values withChangedInputs(Op& op, FunctionRef<ValueId(ValueId, const wire::Tensor&)> change) {
  Values inputs;
  bool changed = false;
  for (size_t i = 0; i < op.inputCount(); ++i) {
    if (!op.hasInput(i)) continue;
    inputs.push_back(isQuantized(op.storedInput(i)) ? change(op.input(i), op.storedInput(i)) : op.input(i));
    changed = changed || inputs.back() != op.input(i);
  }
  return changed ? op.translateOn(inputs) : op.translate();
}

/// Gives each result whose tensor is quantised to `change`.
Values withChangedOutputs(const Op& op, Values results, FunctionRef<ValueId(ValueId, const Steps&)> change) {
  for (size_t i = 0; i < std::min(results.size(), op.outputCount()); ++i) {
    if (const std::optional<Steps> steps = Steps::of(op.storedOutput(i))) results[i] = change(results[i], *steps);
  }
  return results;
}

Values rounded(const Op& op, Values results) {
  return withChangedOutputs(op, std::move(results), [&](ValueId x, const Steps& steps) {
    if (op.b.dtype(x) != DType::Float32) unsupported("a mix of quantised and plain tensors");
    return steps.snap(op.b, x);
  });
}

Values onIntegers(Op& op) {
  Values results = withChangedInputs(
      op, [&](ValueId x, const wire::Tensor& tensor) { return Steps::of(tensor).value().toIntegers(op.b, x); });
  return withChangedOutputs(op, std::move(results),
                            [&](ValueId x, const Steps& steps) { return steps.fromIntegers(op.b, x); });
}

Values onStepsOfOutput(Op& op) {
  const std::optional<Steps> target = Steps::of(op.storedOutput());
  if (!target || !anyOf(op, op.wire.inputs(), isQuantized)) return onIntegers(op);
  for (size_t i = 1; i < op.outputCount(); ++i) {
    if (Steps::of(op.storedOutput(i)).value_or(*target) != *target) return onIntegers(op);
  }
  if (target->isPerChannel()) return onIntegers(op);
  return rounded(op, withChangedInputs(op, [&](ValueId x, const wire::Tensor& tensor) {
                   const Steps steps = Steps::of(tensor).value();
                   return steps == *target ? x : steps.copyTo(op.b, x, *target);
                 }));
}

/// Halves are common among blends of whole numbers. On real numbers, rounding errors would decide where they go.
Values onWholeNumbers(Op& op) {
  if (!isQuantized(op.storedInput(0)) || !isQuantized(op.storedOutput())) return onIntegers(op);
  Values results = withChangedInputs(op, [&](ValueId x, const wire::Tensor& tensor) {
    const Steps steps = Steps::of(tensor).value();
    return steps.copyTo(op.b, x, steps.bare());
  });
  return withChangedOutputs(op, std::move(results),
                            [&](ValueId x, const Steps& steps) { return steps.bare().copyTo(op.b, x, steps); });
}

/// Early converters declared signed weights as uint8. LiteRT reads them as signed, with no zero point,
/// between float activations and where they are shuffled.
Values withSignedWeights(Op& op) {
  return withChangedInputs(op, [&](ValueId x, const wire::Tensor& tensor) {
    if (tensor.type() != wire::ElementType::Uint8 || op.file().contentsOf(tensor).empty()) return x;
    Quantization quantization = quantizationOf(tensor).value();
    quantization.zeroPoints = {0};
    const ValueId levels = ops::bitCast(op.b, op.b.constant(storedElements(op.file(), tensor)), DType::Int8);
    return ops::dequantize(op.b, levels, ops::scalingOf(op.b, quantization));
  });
}

Values carried(Op& op) {
  Values results = op.translate();
  // The result of DENSIFY is a weight.
  if (op.code() == wire::Builtin::DENSIFY) return results;
  return withChangedOutputs(op, std::move(results), [&](ValueId x, const Steps& steps) {
    return op.b.graph().tensor(x).isOpaque() ? x : steps.snap(op.b, x);
  });
}

Values translateQuantized(Op& op) {
  const Treatment treatment = treatmentOf(op);
  if (treatment == Treatment::Carries) return carried(op);
  if (op.code() == wire::Builtin::RESIZE_BILINEAR) return onWholeNumbers(op);
  if (treatment == Treatment::Moves || treatment == Treatment::Blends) return onStepsOfOutput(op);
  if (treatment == Treatment::Reinterprets) return onIntegers(op);
  if (treatment == Treatment::Weighs && isFloat(dtypeOf(op.storedOutput().type()))) return withSignedWeights(op);

  const bool shuffled = orDefaults(op.wire.options_as_FullyConnected()).weight_order() != 0;
  // This comes first, so that an operator that we lack altogether is reported as that.
  Values results = shuffled ? withSignedWeights(op) : op.translate();
  if (treatment == Treatment::None) unsupported("quantised activations");
  if (isQuantized(op.storedOutput()) == (treatment == Treatment::Inspects)) {
    unsupported("a mix of quantised and plain tensors");
  }
  if (op.storedOutput().type() == wire::ElementType::Int32 && treatment != Treatment::Inspects &&
      op.code() != wire::Builtin::QUANTIZE) {
    unsupported("quantised results of 32 bits");
  }
  return rounded(op, std::move(results));
}

}  // namespace

Port::Port(const wire::Tensor& tensor)
    : dtype_(dtypeOf(tensor.type())), isComplex_(isComplex(tensor)), steps_(Steps::of(tensor)) {}

TensorInfo Port::describe(std::string_view name, Shape shape) const {
  if (isComplex_) shape.append(2);
  TensorInfo info{std::string(name), isComplex_ ? DType::Float32 : dtype_, shape};
  if (steps_) info.quantization = steps_->quantization();
  return info;
}

ValueId Port::receive(Builder& b, ValueId given) const {
  if (isComplex_) return ops::bitCast(b, given, dtype_);
  return steps_ ? steps_->fromIntegers(b, given) : given;
}

ValueId Port::present(Builder& b, ValueId held) const {
  if (isComplex_) return ops::bitCast(b, held, DType::Float32);
  return steps_ ? steps_->toIntegers(b, held) : held;
}

Values resultsOf(Op op) {
  Values results = touches(op, isQuantized) ? translateQuantized(op) : op.translate();
  if (touches(op, isComplex) && !takesComplexNumbers(op)) unsupported("complex numbers");
  return results;
}

}  // namespace ocellus::tflite
