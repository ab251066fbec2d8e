#include "import/tflite/operator.h"

#include "import/tflite/constants.h"
#include "ops/elementwise.h"
#include "ops/view.h"

namespace ocellus::tflite {

std::span<const Table> builtinTables() {
  static const Table kTables[] = {convolutionOperators(), neuralOperators(),     mathOperators(),
                                  tensorOperators(),      indexOperators(),      controlOperators(),
                                  recurrentOperators(),   lstmOperators(),       signalOperators(),
                                  stableHloOperators(),   suppressionOperators()};
  return kTables;
}

std::span<const CustomTable> customTables() {
  static const CustomTable kTables[] = {customSuppressionOperators(), mediaPipeOperators()};
  return kTables;
}

const wire::Tensor& Op::storedOutput(size_t i) const {
  require(i < outputCount(), "output ", i, " is missing");
  return scope.tensor(viewOf(wire.outputs())[i]);
}

ValueId Op::asOutput(ValueId x, size_t i) const { return ops::cast(b, x, dtypeOf(storedOutput(i).type())); }

ValueId Op::activated(Builder& b, ValueId x, wire::Activation activation) {
  using enum wire::Activation;
  switch (activation) {
    case None: return x;
    case Relu: return ops::relu(b, x);
    case ClampToUnit: return ops::clamp(b, x, -1, 1);
    case Relu6: return ops::clamp(b, x, 0, 6);
    case Tanh: return ops::apply(b, Function::Tanh, {x});
    default: unsupported("the fused activation ", static_cast<int>(activation));
  }
}

void Op::keep(size_t i, ValueId value) {
  if (!storedInput(i).is_variable()) return;
  value = ops::reshapeTo(b, value, declaredShape(i));
  file().variables.assign(b, scope.handleOf(tensorIndex(i)), value, storedInput(i));
  replaceInput(i, value);
}

Values Op::translate() {
  return code() == wire::Builtin::CUSTOM
             ? translateWith(customTables(), viewOf(file().kindOf(wire).custom_name()), *this)
             : translateWith(builtinTables(), code(), *this);
}

Values Op::translateOn(const Values& inputs) const {
  SubgraphScope other(&scope, b, scope.file, scope.subgraph);
  other.defineAll(viewOf(wire.inputs()), inputs);
  return Op(other, wire).translate();
}

}  // namespace ocellus::tflite
