// The kernels for types, positions and totals against the reference code, on seeded random data.
#include <cmath>

#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/search.h"
#include "support/differential.h"

namespace ocellus::test {
namespace {

using namespace ops;
using enum DType;
using enum Function;

constexpr DType kTypes[] = {Float32, Float64, Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Uint64, Bool};

Tensor wholeNumbers(Random& random, const Shape& shape, DType dtype, int64_t low, int64_t high) {
  const Tensor tensor = Tensor::allocate(dtype, shape);
  for (size_t i = 0; i < tensor.count(); ++i) tensor.setReal(i, static_cast<double>(random.between(low, high)));
  return tensor;
}

Tensor extremesOf(DType dtype, const Shape& shape) {
  return tensorOf(shape, {0, 1, -1, 2.5, -7.5, 31, 127, 255, -32768, 0x1p31 - 128, -0x1p31, 3e9, 1e19, -INFINITY, NAN},
                  dtype);
}

/// Many ties, and now and then something that is not a number.
Tensor awkwardFloats(Random& random, const Shape& shape) {
  const int64_t spread = random.pick({2, 1000});
  const Tensor x = wholeNumbers(random, shape, Float32, -spread, spread);
  for (size_t i = 0; i < x.count(); i += random.between(1, 60))
    x.floats()[i] = random.pick({NAN, INFINITY, -INFINITY, -0.0F, 0.5F});
  return x;
}

Shape linesOf(Random& random) {
  return {random.pick({1, 2, 9}), random.pick({1, 3, 21, 37, 300}), random.pick({1, 1, 3, 5, 19})};
}

TEST(TensorKernels, ProductsOfIntegersAndDoubles) {
  uint32_t seed = 0;
  for (const DType dtype : {Int32, Uint32, Int64, Uint64, Float64}) {
    Random random(++seed);
    const int64_t depth = random.between(1, 9);
    const int64_t limit = dtype == Float64 ? 1000 : 1 << 30;
    const Tensors inputs{wholeNumbers(random, {2, 1, 5, depth}, dtype, 0, limit),
                         wholeNumbers(random, {3, depth, random.between(1, 37)}, dtype, 0, limit)};
    const auto recipe = [](Builder& b, const Values& in) { return Values{matMul(b, in[0], in[1], kNone, false)}; };
    EXPECT_EQ(expectSameAsReference(inputs, recipe, 0), Kernels{"matmul.typed"});
  }
}

TEST(TensorKernels, EveryCast) {
  for (const DType from : kTypes) {
    SCOPED_TRACE(dtypeName(from));
    expectSameAsReference(
        {extremesOf(from, {15})},
        [](Builder& b, const Values& in) {
          Values results;
          for (const DType to : kTypes) results.push_back(cast(b, in[0], to));
          return results;
        },
        0);
  }
}

TEST(TensorKernels, EveryFunctionOnEveryType) {
  for (const DType dtype : kTypes) {
    SCOPED_TRACE(dtypeName(dtype));
    const auto recipe = [&](Builder& b, const Values& in) {
      Values results;
      for (int number = 1; number <= static_cast<int>(Select); ++number) {
        const FunctionInfo& info = infoOf(static_cast<Function>(number));
        // The other functions of floats have a test of their own.
        if (!info.accepts(dtype) || (dtype == Float32 && !info.isPredicate)) continue;
        Values arguments{in[0], in[1], b.scalar(100, dtype)};
        arguments.resize(info.arity);
        results.push_back(apply(b, info.function, arguments));
      }
      return results;
    };
    expectSameAsReference({extremesOf(dtype, {15, 1}), extremesOf(dtype, {15})}, recipe, 0);
  }
}

TEST(TensorKernels, AMaskBecomesOneStep) {
  Random random(1);
  const Tensors inputs{wholeNumbers(random, {3, 1101}, Int64, 0, 1), random.tensor({3, 1101}),
                       wholeNumbers(random, {3, 1}, Bool, 0, 1)};
  const auto recipe = [](Builder& b, const Values& in) {
    const ValueId keep = apply(b, Or, {apply(b, Not, {applyScalar(b, Equal, in[0], 0)}), in[2]});
    return Values{cast(b, applyScalar(b, Multiply, apply(b, Select, {keep, in[1], b.scalar(-1)}), 100), Int8)};
  };
  EXPECT_EQ(expectSameAsReference(inputs, recipe, 0), Kernels{"elementwise"});
  const auto session = sessionOf(graphOf(inputs, recipe));
  runOn(*session, inputs);
  EXPECT_EQ(kernelsOf(*session).size(), 1);
}

TEST(TensorKernels, PowersAndRoundingsAreExact) {
  const Tensor bases = tensorOf({13, 1}, {0, -0.0, 1, -1, 2, -3, 10, 0.25, 81, 1e-40, INFINITY, -INFINITY, NAN});
  const Tensor powers = tensorOf({11}, {0, 1, -1, 4, 5, 0.5, -2, 300, -300, INFINITY, NAN});
  expectSameAsReference({bases, powers}, [](Builder& b, const Values& in) { return Values{apply(b, Power, in)}; }, 0);
  const Tensor x = tensorOf({10}, {2049, 2051, 257, 259, 65519, -65520, 0x1p-25, 0x3p-25, 3.4e38, NAN});
  expectSameAsReference(
      {x},
      [](Builder& b, const Values& in) { return Values{apply(b, RoundToFloat16, in), apply(b, RoundToBfloat16, in)}; },
      0);
}

TEST(TensorKernels, WavesOfLargeAngles) {
  for (const double scale : {10.0, 1e5, 1e7}) {
    expectSameAsReference(
        {Random(1).tensor({500}, scale)},
        [](Builder& b, const Values& in) { return Values{apply(b, Sin, in), apply(b, Cos, in)}; }, 2e-7);
  }
}

TEST(TensorKernels, GathersAndScatters) {
  for (uint32_t seed = 0; seed < 80; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Shape shape{random.between(2, 3), random.between(2, 5), random.pick({2, 3, 9}),
                      random.pick({1, 2, 5, seed < 8 ? 700 : 6})};
    const DType dtype = random.pick({Float32, Float32, Uint8, Int16, Int64});
    const int64_t axis = random.between(0, 2);
    const int64_t batch = random.between(0, axis);
    Shape slices = shape.slice(0, batch);
    slices.append(random.between(2, 40));
    Shape elements = shape;
    elements[1] -= 1;
    elements[axis] = 4;
    const Shape points{shape[0], 3, random.between(1, 3)};
    Tensors inputs{wholeNumbers(random, shape, dtype, 0, 100)};
    for (const Shape& indices : {slices, elements, points})
      inputs.push_back(wholeNumbers(random, indices, random.pick({Int32, Int64}), -2, 1));
    inputs.push_back(wholeNumbers(random, {4}, Int32, -1, 3));
    const Update update = dtype == Float32 && random.coin() ? Update::Add : Update::Replace;
    const bool areConstant = random.coin();
    const auto recipe = [&](Builder& b, Values in) {
      for (size_t i = 1; areConstant && i < in.size(); ++i) in[i] = b.constant(inputs[i]);
      const ValueId x = in[0];
      const auto changed = [&](ValueId value) { return applyScalar(b, Add, value, 1); };
      const Values read{gather(b, x, in[1], axis, batch), gatherElements(b, x, in[2], axis), gatherNd(b, x, in[3])};
      return Values{read[0],
                    read[1],
                    read[2],
                    gatherNd(b, x, in[3], points.back() < 3 ? 1 : 0),
                    scatter(b, x, in[1], changed(read[0]), axis, update, batch),
                    scatterElements(b, x, in[2], changed(read[1]), axis, update),
                    scatterNd(b, x, in[3], changed(read[2]), update),
                    updateSlice(b, x, changed(sliceAxis(b, sliceAxis(b, x, 0, 0, 1), axis, 0, 1)), in[4])};
    };
    EXPECT_FALSE(expectSameAsReference(inputs, recipe, 0).contains("reference"));
  }
}

TEST(TensorKernels, ScattersOfConstantBlocksBecomeCopies) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Shape shape{random.between(1, 3), random.between(2, 6), random.between(1, 5)};
    const bool shuffles = seed % 3 == 0;
    const auto recipe = [&](Builder& b, const Values& in) {
      ValueId x = in[0];
      for (int write = 0; write < 3; ++write) {
        const int64_t depth = random.between(1, 3);
        ValueId old = x;
        Dims start;
        for (int64_t axis = 0; axis < depth; ++axis) {
          const int64_t first = random.coin() ? 0 : random.between(0, shape[axis] - 1);
          start.append(first);
          old = sliceAxis(b, old, axis, first, random.coin() ? shape[axis] : random.between(first + 1, shape[axis]));
        }
        const Shape extent = b.shape(old).slice(0, depth);
        Shape listed = extent;
        listed.append(depth);
        const Tensor points = Tensor::allocate(Int64, listed);
        forEachIndex(extent, [&](const Index& at, size_t ordinal) {
          const size_t count = points.count() / depth;
          // The first and last stay, so that it still looks like a block.
          const size_t place = shuffles && ordinal != 0 && ordinal + 1 != count ? count - 1 - ordinal : ordinal;
          for (int64_t axis = 0; axis < depth; ++axis)
            points.store(place * depth + axis, {.integer = start[axis] + at.at(axis)});
        });
        x = scatterNd(b, x, b.constant(points), applyScalar(b, Add, old, 1));
      }
      return Values{x};
    };
    const Kernels kernels = expectSameAsReference({random.tensor(shape)}, recipe, 0);
    EXPECT_TRUE(shuffles || !kernels.contains("scatter"));
  }
}

TEST(TensorKernels, ABadIndexIsNamedBeforeAnythingIsWritten) {
  for (const double index : {3.0, -4.0, 0x1p32, -0x1p63}) {
    const Tensors inputs{counting({2, 3}), tensorOf({2, 2}, {0, 0, 1, index}, Int64)};
    const auto session = sessionOf(graphOf(inputs, [](Builder& b, const Values& in) {
      return Values{scatterNd(b, in[0], in[1], b.constant(counting({2})))};
    }));
    EXPECT_TRUE(failsWith(ErrorCode::InvalidInput,
                          text("index ", inputs[1].integer(3), " is outside an axis of size 3"),
                          [&] { runOn(*session, inputs); }));
  }
}

TEST(TensorKernels, Rankings) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Shape shape = linesOf(random);
    const Tensor x = seed % 6 == 0 ? wholeNumbers(random, shape, Int8, -128, 127) : awkwardFloats(random, shape);
    const int64_t k = std::min(random.pick<int64_t>({1, 2, 15, 300}), shape[1]);
    const auto recipe = [&](Builder& b, const Values& in) {
      return Values{argReduce(b, in[0], Reduction::Max, 1, true), argReduce(b, in[0], Reduction::Min, 1, true),
                    topK(b, in[0], b.list({k}), 1, seed % 2 == 0).positions};
    };
    EXPECT_FALSE(expectSameAsReference({x}, recipe, 0).contains("reference"));
  }
}

TEST(TensorKernels, NonZero) {
  for (const int64_t size : {1, 16, 45}) {
    Random random(size);
    expectSameAsReference(
        {wholeNumbers(random, {3, size}, Float32, 0, 1)},
        [](Builder& b, const Values& in) { return Values{nonZero(b, in[0])}; }, 0);
  }
}

TEST(TensorKernels, Totals) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Tensor x = wholeNumbers(random, linesOf(random), random.pick({Float32, Int32, Int64}), -99, 99);
    const Dims axes = random.pick({Dims{1}, Dims{0, 2}, Dims{2, 1}});
    const auto recipe = [&](Builder& b, const Values& in) {
      return Values{cumulate(b, in[0], Add, 1),
                    reduce(b, in[0], Reduction::Sum, axes, true),
                    reduce(b, in[0], Reduction::Min, axes, false),
                    reduce(b, in[0], Reduction::Max, axes, true),
                    reduce(b, cast(b, in[0], Float32), Reduction::Mean, axes, true),
                    reduce(b, applyScalar(b, Less, in[0], -95), Reduction::Max, axes, true)};
    };
    EXPECT_FALSE(expectSameAsReference({x}, recipe).contains("reference"));
  }
}

}  // namespace
}  // namespace ocellus::test
