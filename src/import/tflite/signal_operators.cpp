// Fourier transforms and complex numbers.
#include "import/tflite/complex.h"
#include "import/tflite/operator.h"
#include "ops/bit_cast.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/fourier.h"
#include "ops/indexing.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::tflite {
namespace {

using namespace ops;
using enum wire::Builtin;
using enum Function;

Values partsOf(Builder& b, ValueId z) {
  require(b.dtype(z) == DType::Uint64, "the input is ", b.tensor(z), ", which is not complex");
  return unstack(b, bitCast(b, z, DType::Float32), -1, 2);
}

ValueId magnitude(Op& op) {
  const Values parts = partsOf(op.b, op.input(0));
  return apply(op.b, Sqrt, {apply(op.b, Add, {square(op.b, parts[0]), square(op.b, parts[1])})});
}

ValueId realFft2d(Op& op) {
  Builder& b = op.b;
  const ValueId lengths = op.input(1);
  const std::optional<Dims> known = integerList(b.tensor(lengths), 2, "the lengths of the transform");
  ValueId spectrum = halfDft(b, unsqueeze(b, op.input(0), {-1}), -2, element(b, lengths, 1));
  // This is how converters spell a transform along one axis.
  const bool isOneRow = known && (*known)[0] == 1;
  spectrum = isOneRow ? sliceAxis(b, spectrum, -3, 0, 1) : dft(b, spectrum, -3, element(b, lengths, 0), false);
  return bitCast(b, spectrum, DType::Uint64);
}

constexpr Translation<wire::Builtin, Op> kOperators[] = {
    {COMPLEX_ABS, magnitude},
    {IMAG, [](Op& op) { return partsOf(op.b, op.input(0))[1]; }},
    {REAL, [](Op& op) { return realPart(op.b, op.input(0)); }},
    {RFFT2D, realFft2d},
};

}  // namespace

ValueId realPart(Builder& b, ValueId z) { return partsOf(b, z)[0]; }

ValueId complexOf(Builder& b, ValueId real, ValueId imaginary) {
  return bitCast(b, stack(b, {real, expand(b, imaginary, shapeOf(b, real))}, -1), DType::Uint64);
}

ValueId complexProduct(Builder& b, ValueId left, ValueId right) {
  const Values x = partsOf(b, left);
  const Values y = partsOf(b, right);
  const auto term = [&](size_t i, size_t j) { return apply(b, Multiply, {x[i], y[j]}); };
  return complexOf(b, apply(b, Subtract, {term(0, 0), term(1, 1)}), apply(b, Add, {term(0, 1), term(1, 0)}));
}

Table signalOperators() { return kOperators; }

}  // namespace ocellus::tflite
