// The integer kernels against the reference code, to the bit, under each kind of dot product.
#include <cmath>

#include "kernels/integer_product.h"
#include "ops/elementwise.h"
#include "ops/integer_map.h"
#include "ops/movement.h"
#include "ops/packed_matrix.h"
#include "ops/pool.h"
#include "support/differential.h"
#include "support/quantized.h"

namespace ocellus::test {
namespace {

using namespace ops;
using kernels::DotProduct;

constexpr DotProduct kDotProducts[] = {DotProduct::Unusable, DotProduct::Unsigned, DotProduct::Signed};

/// Calls `check` for each seed, on CPUs of each kind in turn.
Kernels forSeeds(uint32_t count, FunctionRef<Kernels(Random&)> check) {
  Kernels seen;
  for (uint32_t seed = 0; seed < count; ++seed) {
    SCOPED_TRACE(seed);
    kernels::imitateDotProduct(kDotProducts[seed % 3]);
    Random random(seed);
    seen.merge(check(random));
  }
  kernels::imitateDotProduct(DotProduct::Unusable);
  return seen;
}

ByteResult randomResult(Random& random) {
  Levels levels = Levels::of(randomByteType(random));
  const int64_t zero = random.between(levels.lowest + 60, levels.highest - 60);
  if (random.coin()) levels = {levels.dtype, levels.lowest + 20, levels.highest - 30};
  return {levels, zero};
}

/// With any types, zero points and kind of result. Some weights and zero points come at run time.
Kernels checkProduct(Random& random, const Operator& op, const Shape& input, const Shape& weightShape, int64_t outputs,
                     Attributes attributes, bool weightIsInput) {
  const Tensor x = randomLevels(random, randomByteType(random), input);
  const Tensor weight = randomLevels(random, randomByteType(random), weightShape);
  const Tensor xZero = randomLevels(random, x.dtype(), {});
  const int64_t middle = weight.dtype() == DType::Uint8 ? 128 : 0;
  const Tensor weightZero = random.pick({Tensor::scalar(weight.dtype(), static_cast<double>(middle)),
                                         Tensor::scalar(weight.dtype(), static_cast<double>(middle - 9)),
                                         randomLevels(random, weight.dtype(), {outputs})});
  const double depth = static_cast<double>(weight.count()) / static_cast<double>(outputs);
  const Tensor scale = random.tensor(random.pick<Shape>({{}, {outputs}}), 0.01 / std::sqrt(depth));
  const ByteResult result =
      random.pick({randomResult(random), randomResult(random), {{DType::Int32}}, {{DType::Float32}}});
  const Tensor bias =
      isByte(result.levels.dtype) ? randomLevels(random, DType::Int16, {outputs}) : random.tensor({outputs}, 20);
  const DType biasType = isByte(result.levels.dtype) ? DType::Int32 : DType::Float32;
  const bool isSums = result.levels.dtype == DType::Int32;
  const bool omitsZeros = random.between(0, 7) == 0;
  const bool hasPitch = random.coin();
  attributes.emplace_back(Program());
  return expectSameAsReference(
      {x, weight, xZero},
      [&](Builder& b, const Values& in) {
        const ValueId rows = hasPitch ? sliceAxis(b, concat(b, {in[0], in[0]}, -1), -1, 1, input.back() + 1) : in[0];
        const ValueId y =
            b.emit(op,
                   {rows, weightIsInput ? in[1] : b.constant(weight),
                    isSums ? kNone : cast(b, b.constant(bias), biasType), isSums ? kNone : b.constant(scale),
                    omitsZeros ? kNone : in[2], omitsZeros ? kNone : b.constant(weightZero)},
                   result.after(attributes));
        if (b.dtype(y) != DType::Float32) return Values{y};
        const ValueId sum = apply(b, Function::Add, {y, b.constant(Random(1).tensor(b.shape(y)))});
        return Values{apply(b, Function::Abs, {clamp(b, sum, -30, 40)})};
      },
      0);
}

Window randomWindow(Random& random) {
  const auto pair = [&](int64_t low, int64_t high) {
    return Dims{random.between(low, high), random.between(low, high)};
  };
  return {pair(1, 2), random.coin() ? Dims{1, 1} : pair(1, 2), Padding::Explicit, pair(0, 2), pair(0, 2)};
}

TEST(IntegerKernels, Convolution) {
  const Kernels seen = forSeeds(48, [](Random& random) {
    const int64_t groups = random.pick({1, 1, 2});
    const int64_t depth = random.between(2, 18);
    const int64_t outputs = groups * random.between(1, 18);
    const bool pointwise = random.coin();
    const Dims kernel = pointwise ? Dims{1, 1} : Dims{random.between(1, 2), random.between(1, 3)};
    return checkProduct(random, kIntegerConv, {random.between(1, 2), 3, random.between(5, 6), groups * depth},
                        {outputs, kernel[0], kernel[1], depth}, outputs,
                        (pointwise ? Window() : randomWindow(random)).attributes({groups}), random.between(0, 5) == 0);
  });
  EXPECT_TRUE(seen.contains("conv.integer.pointwise") && seen.contains("conv.integer.patches") &&
              seen.contains("pack"));
  EXPECT_FALSE(seen.contains("reference"));
}

TEST(IntegerKernels, Depthwise) {
  const Kernels seen = forSeeds(72, [](Random& random) {
    const int64_t channels = random.pick({1, 5, 8, 16, 24, 35});
    const Dims kernel = random.pick<Dims>({{3, 3}, {3, 3}, {3, 3}, {1, 1}, {2, 2}, {1, 3}, {2, 5}});
    return checkProduct(random, kIntegerConv, {random.between(1, 2), 5, 9, channels},
                        {channels, kernel[0], kernel[1], 1}, channels, randomWindow(random).attributes({channels}),
                        false);
  });
  EXPECT_TRUE(seen.contains("conv.integer.depthwise"));
  EXPECT_FALSE(seen.contains("reference"));
}

TEST(IntegerKernels, DepthwiseThatSlides) {
  forSeeds(36, [](Random& random) {
    const int64_t channels = random.pick({8, 24});
    Window window = randomWindow(random);
    window.strides[1] = window.dilations[1] = 1;
    const Tensor x = randomLevels(random, randomByteType(random), {2, 5, random.between(3, 5), channels});
    const Tensors parts{randomLevels(random, DType::Int8, {channels, 3, 3, 1}), random.tensor({channels}, 0.003)};
    const ByteResult result = random.pick({randomResult(random), {Levels::of(DType::Uint8), 100}});
    return expectSameAsReference(
        {x},
        [&](Builder& b, const Values& in) {
          return Values{b.emit(
              kIntegerConv, {in[0], b.constant(parts[0]), kNone, b.constant(parts[1]), b.scalar(9, x.dtype()), kNone},
              result.after(window.attributes({channels, Program()})))};
        },
        0);
  });
}

TEST(IntegerKernels, MatMul) {
  const Kernels seen = forSeeds(48, [](Random& random) {
    const int64_t depth = random.between(1, 50);
    const int64_t outputs = random.between(1, 26);
    const bool transposed = random.coin();
    Shape weight = random.pick<Shape>({{}, {}, {2}});
    weight.append(transposed ? Dims{outputs, depth} : Dims{depth, outputs});
    return checkProduct(random, kIntegerMatMul, {2, random.between(1, 7), depth}, weight, outputs,
                        {attribute(transposed)}, weight.size() == 3);
  });
  EXPECT_TRUE(seen.contains("matmul.integer") && seen.contains("matmul.integer.batched"));
}

TEST(IntegerKernels, ProductsThatAreCutIntoTasksAndChunks) {
  forSeeds(3, [](Random& random) {
    checkProduct(random, kIntegerMatMul, {2, 1100}, {1100, 60}, 60, {attribute(false)}, false);
    return checkProduct(random, kIntegerConv, {1, 50, 60, 2}, {9, 2, 1, 2}, 9, Window().attributes({1}), false);
  });
}

TEST(IntegerKernels, Arithmetic) {
  const Kernels seen = forSeeds(30, [](Random& random) {
    const Shape shape{random.between(1, 3), random.between(1, 20), random.pick({3, 16, 21})};
    Shape other = shape;
    for (int64_t& size : other) size = random.coin() ? size : 1;
    const Tensors inputs{randomLevels(random, randomByteType(random), shape),
                         randomLevels(random, randomByteType(random), other)};
    const bool multiplies = random.coin();
    const bool swaps = random.coin();
    const Attributes attributes =
        randomResult(random).after({attribute(multiplies), Dims{3, 90}, multiplies ? 0.01 : 0.6, -0.5});
    return expectSameAsReference(
        inputs,
        [&](Builder& b, const Values& in) {
          return Values{b.emit(kIntegerArithmetic, {in[swaps ? 1 : 0], in[swaps ? 0 : 1]}, attributes)};
        },
        0);
  });
  EXPECT_EQ(seen, Kernels{"arithmetic.integer"});
}

TEST(IntegerKernels, Pool) {
  const Kernels seen = forSeeds(24, [](Random& random) {
    const PoolKind kind = random.pick({PoolKind::Max, PoolKind::Average, PoolKind::AverageWithPadding});
    // Divisors that are powers of two are exact however the division is done.
    const Attributes attributes = randomResult(random).after(randomWindow(random).attributes(
        {attribute(kind), Dims{2, 2}, attribute(Rounding::Floor), attribute(false), int64_t{7}, 0.7}));
    return expectSameAsReference(
        {randomLevels(random, randomByteType(random), {2, 5, 6, random.between(1, 35)})},
        [&](Builder& b, const Values& in) { return Values{b.emit(kIntegerPool, in, attributes)}; }, 0);
  });
  EXPECT_TRUE(seen.contains("pool.integer") && !seen.contains("reference"));
}

TEST(IntegerKernels, Conversions) {
  const Kernels seen = forSeeds(24, [](Random& random) {
    const DType dtype = random.pick({DType::Int8, DType::Uint8, DType::Int16, DType::Uint16});
    const Shape shape{3, random.between(2, 40)};
    const Tensor x = random.tensor(shape, elementSize(dtype) == 1 ? 50 : 10'000);
    // Ties, and what has no level.
    for (size_t i = 0; i < x.count(); i += 2) x.floats()[i] = std::round(x.floats()[i]) + 0.125F;
    x.floats()[1] = NAN;
    x.floats()[3] = -INFINITY;
    const Ties ties = random.pick({Ties::ToEven, Ties::AwayFromZero});
    return expectSameAsReference(
        {x, randomLevels(random, dtype, shape), random.tensor(shape)},
        [&](Builder& b, const Values& in) {
          const Scaling chosen = chooseScaling(b, in[2]);
          return Values{levelsOf(b, in[0], 0.25, 11, dtype, ties), concat(b, {in[2], realsOf(b, in[1], 0.3F, 5)}, 1),
                        quantize(b, in[2], chosen, Levels::of(DType::Uint8), ties), chosen.scale, chosen.zero};
        },
        0);
  });
  EXPECT_TRUE(seen.contains("quantize") && seen.contains("dequantize") && !seen.contains("reference"));
}

TEST(IntegerKernels, PackedMatMul) {
  const Kernels seen = forSeeds(36, [](Random& random) {
    const int64_t bits = random.pick({2, 4, 8});
    const int64_t depth = random.pick<int64_t>({random.between(1, 70), 64, 300});
    const int64_t block = random.pick<int64_t>({16, 32, depth});
    const int64_t outputs = random.between(1, 27);
    const Shape blocks{outputs, (depth + block - 1) / block};
    const Tensors parts{randomLevels(random, DType::Uint8, {outputs, (depth * bits + 7) / 8}),
                        random.tensor(blocks, 0.1 / (1 << bits)), random.tensor(blocks, 0.1), random.tensor({outputs})};
    return expectSameAsReference({random.tensor({random.pick({1, 2, 3, 7}), depth})}, [&](Builder& b,
                                                                                          const Values& in) {
      const PackedMatrix weight{b.constant(parts[0]), b.constant(parts[1]), b.constant(parts[2]), bits, block, depth};
      const ValueId y = packedMatMul(b, in[0], weight, b.constant(parts[3]));
      // A second use of the same codes, with other scales.
      const ValueId z =
          packedMatMul(b, in[0], {weight.codes, weight.offsets, weight.offsets, bits, block, depth}, kNone);
      return Values{apply(b, Function::Tanh,
                          {relu(b, apply(b, Function::Add, {y, applyScalar(b, Function::Divide, z, 1 << bits)}))})};
    });
  });
  EXPECT_EQ(seen, (Kernels{"matmul.packed", "matmul.packed.vector"}));
}

}  // namespace
}  // namespace ocellus::test
