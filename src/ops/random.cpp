#include "ops/random.h"

#include <numbers>

#include "base/clock.h"
#include "base/error.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

/// SplitMix64 (Steele, Lea and Flood, 2014).
uint64_t nextBits(uint64_t& state) {
  uint64_t z = state += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

/// Shared by all nodes without a seed. The steady clock is the finer of the two.
uint64_t& unseededState() {
  auto time = static_cast<uint64_t>(wallNanoseconds());
  static uint64_t state = nextBits(time) + static_cast<uint64_t>(steadyNanoseconds());
  return state;
}

void infer(Call& call) {
  const auto dtype = call.choice<DType>("dtype");
  if (!isFloat(dtype)) unsupported("random ", dtype, " numbers");
  const size_t rank = listLength(call.input(0), "a shape");
  const std::optional<Dims> shape = integerList(call.input(0), rank, "the shape");
  for (const int64_t size : shape.value_or(Dims())) require(size >= 0, "the shape has the size ", size);
  call.outputs.emplace_back(dtype, shape.value_or(Shape::filled(rank, kUnknown)));
}

void draw(const Call& call) {
  const Tensor& output = call.output();
  uint64_t& state = call.inputs[1] ? *reinterpret_cast<uint64_t*>(call.input(1).data()) : unseededState();
  // No more bits than the type has, or rounding could reach 1.
  for (size_t i = 0, count = output.count(); i < count; ++i) {
    const uint64_t bits = nextBits(state);
    if (output.dtype() == DType::Float32) {
      output.floats()[i] = static_cast<float>(static_cast<int32_t>(bits >> 40)) * 0x1p-24F;
    } else {
      output.store(i, {static_cast<double>(bits >> 11) * 0x1p-53});
    }
  }
}

}  // namespace

const Operator kRandom{
    .signature = "random(Tensor shape, Tensor(a!)? state, *, ScalarType dtype) -> Tensor",
    .infer = infer,
    .evaluate = draw,
    .effects = {.random = true},
    .sizing = {"shape"},
};

ValueId randomUniform(Builder& b, ValueId shape, Seed seed, DType dtype) {
  const ValueId state = seed ? b.variable(Tensor::list({static_cast<int64_t>(nextBits(*seed))})) : kNone;
  return b.emit(kRandom, {shape, state}, {attribute(dtype)});
}

// Box and Muller's transform.
ValueId randomNormal(Builder& b, ValueId shape, Seed seed, DType dtype) {
  using enum Function;
  const ValueId logarithm = apply(b, Log, {affine(b, randomUniform(b, shape, seed, dtype), -1, 1)});
  const ValueId angle = affine(b, randomUniform(b, shape, seed ? Seed(~*seed) : seed, dtype), 2 * std::numbers::pi, 0);
  return apply(b, Multiply, {apply(b, Sqrt, {affine(b, logarithm, -2, 0)}), apply(b, Cos, {angle})});
}

ValueId multinomial(Builder& b, ValueId logits, ValueId samples, Seed seed) {
  using enum Function;
  requireRank(b.tensor(logits), 2, "the log-probabilities");
  const ValueId weights = apply(b, Exp, {apply(b, Subtract, {logits, reduce(b, logits, Reduction::Max, {1}, true)})});
  const ValueId totals = unsqueeze(b, cumulate(b, weights, Add, 1), {1});
  const ValueId shape = concat(b, {sizeOfAxis(b, logits, 0), asInt64List(b, samples), b.list({1})}, 0);
  // The class that is drawn is the first whose running total exceeds a random share of the whole.
  const ValueId share =
      apply(b, Multiply, {randomUniform(b, shape, seed, b.dtype(logits)), sliceAxis(b, totals, 2, -1, INT64_MAX)});
  return argReduce(b, apply(b, Less, {share, totals}), Reduction::Max, 2, false);
}

}  // namespace ocellus::ops
