#include "import/tflite/bias.h"

#include <algorithm>
#include <cmath>

#include "import/tflite/quantization.h"
#include "ops/elementwise.h"
#include "ops/view.h"

namespace ocellus::tflite {

ValueId biasOf(const Op& op) {
  ValueId bias = op.optionalInput(2);
  if (bias == kNone) return kNone;
  if (op.b.rank(bias) != 1) bias = ops::reshapeTo(op.b, bias, {-1});
  const auto scalesOf = [&](size_t i) {
    return isQuantized(op.storedInput(i)) ? viewOf(op.storedInput(i).quantization()->scales())
                                          : std::span<const float>();
  };
  const std::array scales{scalesOf(0), scalesOf(1), scalesOf(2)};
  if (scales[0].empty() || scales[1].empty() || op.storedInput(2).type() != wire::ElementType::Int32) return bias;

  const Tensor factors = Tensor::allocate(DType::Float32, {std::max(std::ssize(scales[1]), std::ssize(scales[2]))});
  bool isAsRecorded = true;
  for (size_t i = 0; i < factors.count() && !scales[2].empty(); ++i) {
    const auto at = [&](size_t input) -> double { return scales[input][std::min(i, scales[input].size() - 1)]; };
    factors.setReal(i, at(2) == 0 ? 1 : at(0) * at(1) / at(2));
    isAsRecorded = isAsRecorded && std::abs(factors.real(i) - 1) < 1e-4;
  }
  return isAsRecorded ? bias : ops::apply(op.b, Function::Multiply, {bias, op.b.constant(factors)});
}

}  // namespace ocellus::tflite
