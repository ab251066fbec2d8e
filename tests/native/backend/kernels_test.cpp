// Every fast kernel against the reference code, on seeded random shapes. Results must also have
// the same bits on any number of threads, and with dead buffers poisoned.
#include <cmath>
#include <limits>
#include <set>

#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/reduction.h"
#include "ops/resize.h"
#include "ops/view.h"
#include "support/differential.h"

namespace ocellus::test {
namespace {

using namespace ops;
using enum Function;

Window randomWindow(Random& random, int64_t maxStride, int64_t maxDilation) {
  const auto pair = [&](int64_t low, int64_t high) {
    return Dims{random.between(low, high), random.between(low, high)};
  };
  Window window{pair(1, maxStride), pair(1, maxDilation),
                random.pick({Padding::Explicit, Padding::Explicit, Padding::SameUpper, Padding::SameLower})};
  if (window.padding == Padding::Explicit) {
    window.before = pair(0, 3);
    window.after = pair(0, 3);
  }
  return window;
}

/// One of the epilogues that kernels treat differently.
ValueId finishRandomly(Builder& b, ValueId x, uint32_t seed) {
  Random random(seed);
  const ValueId residual = b.constant(random.tensor(b.shape(x)));
  const ValueId perChannel = b.constant(random.tensor({b.shape(x).back()}));
  switch (seed % 6) {
    case 0: return x;
    case 1: return clamp(b, x, -0.5, 0.7);
    case 2: return relu(b, apply(b, Add, {residual, x}));
    case 3: return apply(b, Multiply, {x, apply(b, Sigmoid, {x})});
    case 4: return apply(b, Add, {apply(b, Prelu, {relu(b, x), perChannel}), residual});
    default: return apply(b, Multiply, {apply(b, Add, {x, residual}), apply(b, Subtract, {x, perChannel})});
  }
}

struct ConvCase {
  Shape input;
  Shape weight;
  Window window;
  int64_t groups = 1;
  bool transposed = false;
};

Kernels checkConv(const ConvCase& test, uint32_t seed) {
  Random random(seed);
  const Tensor weight =
      random.tensor(test.weight, 1 / std::sqrt(static_cast<double>(elementCount(test.weight.slice(1, 4)))));
  const Tensor bias = random.tensor({test.weight[0]});
  return expectSameAsReference({random.tensor(test.input), weight}, [&](Builder& b, const Values& in) {
    const ValueId w = seed % 7 == 6 ? in[1] : b.constant(weight);
    const ValueId added = seed % 5 == 4 ? kNone : b.constant(bias);
    const ValueId y = test.transposed
                          ? convTranspose(b, in[0], w, added, test.window, test.groups, kNone, {seed % 2, 0})
                          : conv(b, in[0], w, added, test.window, test.groups);
    return Values{finishRandomly(b, y, seed)};
  });
}

TEST(Kernels, DenseAndGroupedConvolution) {
  Kernels seen;
  for (uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t groups = random.pick({1, 1, 2, 3});
    const int64_t depth = random.between(1, 5);
    const bool pointwise = seed % 4 == 0;
    const Dims kernel = pointwise ? Dims{1, 1} : Dims{random.between(1, 3), random.between(1, 4)};
    seen.merge(checkConv({{random.between(1, 2), random.between(5, 7), random.between(7, 9), groups * depth},
                          {groups * random.between(1, pointwise ? 21 : 9), kernel[0], kernel[1], depth},
                          pointwise ? Window() : randomWindow(random, 3, 2),
                          groups},
                         seed));
  }
  EXPECT_TRUE(seen.contains("conv.pointwise") && seen.contains("conv.patches") && seen.contains("pack"));
}

TEST(Kernels, ProductsThatAreCutIntoManyTasks) {
  EXPECT_TRUE(checkConv({{1, 30, 31, 12}, {20, 1, 1, 12}, {}}, 2).contains("conv.pointwise"));
  EXPECT_TRUE(checkConv({{1, 2, 5, 300}, {130, 1, 1, 300}, {}}, 5).contains("conv.pointwise"));
  EXPECT_TRUE(
      checkConv({{1, 40, 41, 3}, {16, 3, 3, 3}, {{2, 2}, {1, 1}, Padding::SameUpper}}, 3).contains("conv.patches"));
}

TEST(Kernels, DepthwiseConvolution) {
  for (uint32_t seed = 0; seed < 70; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t channels = random.between(4, 10);
    const int64_t size = random.pick({2, 3, 3, 5, 5, 7});
    const Window window = randomWindow(random, 2, seed % 5 == 0 ? 2 : 1);
    const int64_t span = (size - 1) * window.dilations[1] + 1;
    const Shape input{random.between(1, 2), random.between(5, 6), span + random.between(0, 17), channels};
    EXPECT_TRUE(checkConv({input, {channels, random.between(1, 3), size, 1}, window, channels}, seed)
                    .contains("conv.depthwise"));
  }
}

TEST(Kernels, WinogradConvolution) {
  Kernels seen;
  for (uint32_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const bool small = seed % 3 == 0;
    const int64_t channels = random.between(13, 18) * (small ? 2 : 1);
    const Shape input{small ? 1 : random.between(1, 2), small ? 6 : random.between(11, 14),
                      small ? 6 : random.between(11, 21), channels};
    const Window window{.before = {1, 1}, .after = {1, small ? 1 : random.between(0, 2)}};
    seen.merge(checkConv({input, {random.between(9, 12) * (seed % 2 + 1), 3, 3, channels}, window}, seed));
  }
  EXPECT_TRUE(seen.contains("conv.winograd2") && seen.contains("conv.winograd4"));
}

TEST(Kernels, StridedWinogradConvolution) {
  for (uint32_t seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t channels = 4 * random.between(3, 5);
    const Shape input{random.between(1, 2), random.between(30, 32), random.between(38, 40), channels};
    const Window window{.strides = {2, 2}, .before = {seed % 2, 1}, .after = {1, 1 - seed % 2}};
    EXPECT_TRUE(
        checkConv({input, {random.between(17, 26), 3, 3, channels}, window}, seed).contains("conv.winograd.strided"));
  }
}

TEST(Kernels, WinogradKeepsWhatIsNotFiniteToTheOutputsThatReadIt) {
  Kernels seen;
  for (uint32_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t stride = seed % 3 == 2 ? 2 : 1;
    const int64_t side = std::array{6, 15, 40}[seed % 3];
    const Tensor x = random.tensor({1, side, side, side == 6 ? 32 : 16});
    for (int i = 0; i < side / 3; ++i) x.setReal(random.between(0, x.count() - 1), random.pick({NAN, INFINITY}));
    const Tensor weight = random.tensor({24, 3, 3, x.shape()[3]}, 0.1);
    seen.merge(expectSameAsReference(
        {x},
        [&](Builder& b, const Values& in) {
          const Window window{.strides = {stride, stride}, .before = {1, 1}, .after = {1, 1}};
          return Values{finishRandomly(b, conv(b, in[0], b.constant(weight), kNone, window, 1), seed / 3)};
        },
        1e-4));
  }
  EXPECT_EQ(seen, (Kernels{"conv.winograd2", "conv.winograd4", "conv.winograd.strided"}));
}

TEST(Kernels, NarrowConvolutionsBecomeDepthwise) {
  for (uint32_t seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t channels = random.between(4, 9);
    const Shape input{2, 7, 9, channels};
    const Window window = randomWindow(random, 2, 2);
    EXPECT_TRUE(checkConv({input, {1, 2, 3, channels}, window}, seed).contains("conv.depthwise"));
    EXPECT_TRUE(checkConv({input, {channels * random.between(2, 7), 3, 2, 1}, window, channels}, seed)
                    .contains("conv.depthwise"));
  }
}

TEST(Kernels, TransposedConvolution) {
  for (uint32_t seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t groups = random.pick({1, 1, 2});
    const int64_t depth = random.between(1, 4);
    const ConvCase test{{random.between(1, 2), 7, random.between(7, 8), groups * depth},
                        {groups * random.between(1, 5), random.between(1, 4), random.between(1, 3), depth},
                        randomWindow(random, 3, 2),
                        groups,
                        true};
    EXPECT_TRUE(checkConv(test, seed).contains("conv.transposed"));
  }
}

TEST(Kernels, MatrixProducts) {
  Kernels seen;
  for (uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t depth = random.between(1, 20);
    const int64_t columns = random.between(1, seed % 3 == 0 ? 70 : 18);
    const bool transposed = random.coin();
    Shape left = random.pick<Shape>({{}, {3}, {2, 1}});
    Shape right = random.pick<Shape>({{}, {}, {1}, {3}});
    left.append({seed % 3 == 0 ? 1 : random.between(1, 15), depth});
    right.append(transposed ? Dims{columns, depth} : Dims{depth, columns});
    const Tensors inputs{random.tensor(left), random.tensor(right), random.tensor({columns})};
    seen.merge(expectSameAsReference(inputs, [&](Builder& b, const Values& in) {
      const ValueId product =
          matMul(b, in[0], seed % 2 == 0 ? in[1] : b.constant(inputs[1]), seed % 5 == 0 ? kNone : in[2], transposed);
      return Values{finishRandomly(b, product, seed / 2)};
    }));
  }
  EXPECT_TRUE(seen.contains("matmul") && seen.contains("matmul.batched"));
}

TEST(Kernels, ProductsThatAreDeeperThanOneSlab) {
  for (uint32_t seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t depth = random.between(321, 1000);
    const int64_t columns = seed == 1 ? 401 : random.between(1, 30);
    const bool transposed = random.coin();
    const Tensor weight = random.tensor(transposed ? Shape{columns, depth} : Shape{depth, columns}, 0.1);
    expectSameAsReference(
        {random.tensor({random.between(1, 8), depth}), random.tensor({columns})}, [&](Builder& b, const Values& in) {
          return Values{finishRandomly(b, matMul(b, in[0], b.constant(weight), in[1], transposed), seed)};
        });
  }
  EXPECT_TRUE(checkConv({{1, 18, 18, 40}, {24, 3, 3, 40}, {}}, 2).contains("conv.winograd4"));
}

TEST(Kernels, Pooling) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const PoolOptions options{random.pick({PoolKind::Max, PoolKind::Average, PoolKind::AverageWithPadding}),
                              {random.between(1, 3), random.between(1, 3)},
                              randomWindow(random, 3, 2),
                              random.pick({Rounding::Floor, Rounding::Ceil, Rounding::CeilInside})};
    const Tensor x = random.tensor({random.between(1, 2), 5, random.between(5, 9), random.pick({1, 3, 6, 16, 19})});
    EXPECT_EQ(expectSameAsReference({x}, [&](Builder& b, const Values& in) { return Values{pool(b, in[0], options)}; }),
              Kernels{"pool"});
  }
}

TEST(Kernels, Resizing) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const ResizeOptions options{static_cast<Sampling>(random.between(0, 5)),
                                static_cast<Coordinates>(random.between(0, 4))};
    const Tensor x =
        random.tensor({random.between(1, 2), random.between(1, 5), random.between(1, 6), random.between(1, 6)});
    const Dims size{random.between(1, 7), random.between(1, 9)};
    const auto recipe = [&](Builder& b, const Values& in) {
      return Values{resize(b, in[0], {1, 2}, b.list(size), options)};
    };
    EXPECT_EQ(expectSameAsReference({x}, recipe), Kernels{"resize"});
  }
}

TEST(Kernels, ReductionsAndSoftmax) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Tensor x = random.tensor({random.between(1, 3), random.pick({1, 2, 5, 40}), random.pick({1, 3, 13, 37})}, 8);
    const int64_t first = random.between(0, 2);
    const Dims axes = Dims::range(first, random.between(first + 1, 3));
    const Reduction kind = random.pick({Reduction::Sum, Reduction::Mean, Reduction::Max, Reduction::Min});
    const auto recipe = [&](Builder& b, const Values& in) {
      return Values{reduce(b, in[0], kind, axes, true), softmax(b, in[0], first)};
    };
    EXPECT_EQ(expectSameAsReference({x}, recipe, 1e-4), (Kernels{"reduce", "softmax"}));
  }
}

TEST(Kernels, ALongMeanDoesNotDrift) {
  const Tensor x = Tensor::allocate(DType::Float32, {1, 400'000, 2});
  std::fill_n(x.floats(), x.count(), 0.1F);
  const auto session = sessionOf(
      graphOf({x}, [](Builder& b, const Values& in) { return Values{reduce(b, in[0], Reduction::Mean, {1}, false)}; }));
  EXPECT_TRUE(isClose(runOn(*session, {x})[0], tensorOf({1, 2}, {0.1, 0.1}), 5e-6));
}

TEST(Kernels, SoftmaxOfMaskedAndHugeScores) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Tensor x = tensorOf({2, 3}, {1e30, -kInfinity, 1e30, -200, 0, -kInfinity});
  const auto session =
      sessionOf(graphOf({x}, [](Builder& b, const Values& in) { return Values{softmax(b, in[0], 1)}; }));
  EXPECT_TRUE(isClose(runOn(*session, {x})[0], tensorOf({2, 3}, {0.5, 0, 0.5, 0, 1, 0}), 1e-7));
}

TEST(Kernels, EveryFunctionOverItsWholeRange) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  std::vector<double> values{0, 88.6, -88.6, 1e20, -1e20, kInfinity, -kInfinity, std::nan("")};
  for (int step = -140; step < 100; ++step)
    values.insert(values.end(), {std::exp(step / 20.0), -std::exp(step / 20.0)});
  const Tensor x = tensorOf({std::ssize(values)}, values);
  const Tensor other = Random(1).tensor(x.shape(), 3);
  for (int number = 1; number <= static_cast<int>(Select); ++number) {
    const FunctionInfo& info = infoOf(static_cast<Function>(number));
    if (info.isPredicate || !info.accepts(DType::Float32)) continue;
    SCOPED_TRACE(info.name);
    expectSameAsReference(
        {x, other},
        [&](Builder& b, const Values& in) {
          Values arguments{in[0], in[1], b.scalar(2)};
          arguments.resize(info.arity);
          return Values{apply(b, info.function, arguments)};
        },
        1e-6);
  }
}

TEST(Kernels, SmallResultsKeepTheirRelativeAccuracy) {
  for (const auto& [function, argument] : {std::pair{Tanh, 1e-4}, {Erf, -1e-5}, {Exp, -80.0}, {Sigmoid, -30.0}}) {
    const Tensor x = tensorOf({1}, {argument});
    const auto session =
        sessionOf(graphOf({x}, [f = function](Builder& b, const Values& in) { return Values{apply(b, f, in)}; }));
    EXPECT_NEAR(runOn(*session, {x})[0].real(0) / infoOf(function).onReals(x.real(0), 0, 0), 1, 1e-6)
        << infoOf(function).name;
  }
}

TEST(Kernels, Broadcasting) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Shape full =
        seed < 4 ? Shape{2, 1, 3, 1100}
                 : Shape{random.between(1, 3), random.between(1, 4), random.pick({1, 5, 70}), random.between(1, 9)};
    Tensors inputs;
    for (int i = 0; i < 3; ++i) {
      Shape shape = full.slice(random.pick({0, 0, 1, 3, 4}), 4);
      for (int64_t& size : shape) size = random.between(0, 2) == 0 ? 1 : size;
      inputs.push_back(random.tensor(shape));
    }
    const auto recipe = [](Builder& b, const Values& in) {
      return Values{apply(b, Tanh, {apply(b, Add, {in[2], apply(b, Multiply, {in[0], in[1]})})})};
    };
    EXPECT_EQ(expectSameAsReference(inputs, recipe), Kernels{"elementwise"});
  }
}

TEST(Kernels, RoundingIsExactAtTies) {
  const Tensor x =
      tensorOf({11}, {0.5, -0.5, 1.5, 2.5, -2.5, 0.49999997, 2.4999998, 8388607.5, 8388609, NAN, -INFINITY});
  const auto recipe = [](Builder& b, const Values& in) {
    return Values{apply(b, RoundHalfAway, in), apply(b, RoundHalfEven, in)};
  };
  EXPECT_EQ(expectSameAsReference({x}, recipe, 0), Kernels{"elementwise"});
}

// The reference shares the copy kernel, so this one has an oracle of its own.
TEST(Kernels, TransposesOfEveryElementSize) {
  for (uint32_t seed = 0; seed < 80; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Dims order{0, 1, 2, 3};
    for (int64_t i = 3; i > 0; --i) std::swap(order[i], order[random.between(0, i)]);
    const Shape shape{random.between(1, 2), random.pick({1, 3, 18}), random.between(1, 6),
                      random.pick({1, 2, 3, 5, 21})};
    const Tensor x = tensorOf(shape, valuesOf(counting(shape)),
                              random.pick({DType::Float32, DType::Float32, DType::Uint8, DType::Int16, DType::Int64}));
    const auto session =
        sessionOf(graphOf({x}, [&](Builder& b, const Values& in) { return Values{transpose(b, in[0], order)}; }));
    const Tensor expected = Tensor::allocate(x.dtype(), shape.permuted(order));
    const Dims strides = denseStrides(shape).permuted(order);
    forEachIndex(expected.shape(),
                 [&](const Index& at, size_t ordinal) { expected.store(ordinal, x.load(at.offset(strides))); });
    EXPECT_TRUE(hasSameBits(runOn(*session, {x})[0], expected));
  }
}

}  // namespace
}  // namespace ocellus::test
