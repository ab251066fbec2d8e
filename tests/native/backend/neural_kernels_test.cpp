// The kernels of recurrent layers, signals, volumes and crops against the reference code.
#include <cmath>

#include "ops/convolution.h"
#include "ops/crop.h"
#include "ops/elementwise.h"
#include "ops/fourier.h"
#include "ops/matmul.h"
#include "ops/patches.h"
#include "ops/recurrent.h"
#include "ops/resize.h"
#include "ops/spatial.h"
#include "ops/view.h"
#include "support/differential.h"

namespace ocellus::test {
namespace {

using namespace ops;

Tensor randomIntegers(Random& random, int64_t count, int64_t largest) {
  std::vector<double> values(static_cast<size_t>(count));
  for (double& value : values) value = static_cast<double>(random.between(0, largest));
  return tensorOf({count}, values, DType::Int32);
}

TEST(Kernels, RecurrentLayers) {
  for (uint32_t seed = 0; seed < 72; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Recurrence base{static_cast<CellKind>(seed % 6), static_cast<Direction>(random.between(0, 2))};
    const int64_t directions = base.direction == Direction::Both ? 2 : 1;
    const int64_t size = seed < 66 ? random.between(1, 13) : 37;
    const int64_t width = size * static_cast<int64_t>(gateCount(base.kind));
    const int64_t steps = random.between(1, 4);
    const int64_t batch = seed % 13 == 0 ? 50 : random.between(1, 5);
    for (CellActivations& activations : base.activations) {
      for (Activation* activation : {&activations.gates, &activations.candidate, &activations.output}) {
        if (seed / 6 % 2 == 0) *activation = {static_cast<Activation::Kind>(random.between(0, 10)), 0.2F, 0.6F};
      }
    }
    if (seed % 5 == 0) base.gateClip = 0.7;
    if (seed % 7 == 0) base.cellClip = 0.4;
    const Tensors inputs{random.tensor({steps, batch, directions * width}),
                         random.tensor({directions, width, size}, 1 / std::sqrt(static_cast<double>(size))),
                         random.tensor({directions, batch, size}), randomIntegers(random, batch, steps)};
    EXPECT_TRUE(expectSameAsReference(inputs, [&](Builder& b, const Values& in) {
                  Random choices(seed + 100);
                  Recurrence layer = base;
                  layer.weight = seed % 11 == 0 ? in[1] : b.constant(inputs[1]);
                  if (choices.coin()) layer.bias = b.constant(choices.tensor({directions, width}));
                  if (choices.coin()) layer.hidden = in[2];
                  if (choices.coin()) layer.lengths = in[3];
                  if (width == 4 * size && choices.coin()) layer.cell = in[2];
                  if (choices.coin()) layer.peepholes = b.constant(choices.tensor({directions, 3 * size}));
                  const RecurrentResults results = recur(b, in[0], layer);
                  return Values{results.sequence, results.hidden, results.cell};
                }).contains("recurrent"));
  }
}

TEST(Kernels, ProductsOfFewRows) {
  for (uint32_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t columns = random.between(16, 90);
    const Tensors inputs{random.tensor({seed % 2 + 1, 7}), random.tensor({seed % 2 + 1, columns})};
    const Tensor weight = random.tensor({7, columns});
    const Tensor bias = random.tensor({columns});
    EXPECT_EQ(expectSameAsReference(inputs,
                                    [&](Builder& b, const Values& in) {
                                      const ValueId product = matMul(b, in[0], b.constant(weight), b.constant(bias));
                                      return Values{relu(b, apply(b, Function::Add, {product, in[1]}))};
                                    }),
              Kernels{"matmul"});
  }
}

TEST(Kernels, LongSignalsInPartsAndWithEpilogues) {
  Random random(3);
  const Window window{{2}, {1}, Padding::Explicit, {1}, {2}};
  const Tensor depthwise = random.tensor({270, 3, 1});
  const Tensor dense = random.tensor({90, 4, 2});
  const auto finished = [](Builder& b, ValueId y) { return Values{apply(b, Function::Tanh, {relu(b, y)})}; };
  EXPECT_EQ(expectSameAsReference({random.tensor({1, 501, 270})},
                                  [&](Builder& b, const Values& in) {
                                    return finished(b,
                                                    spatialConv(b, in[0], b.constant(depthwise), kNone, window, 270));
                                  }),
            Kernels{"conv.depthwise"});
  EXPECT_EQ(expectSameAsReference({random.tensor({1, 401, 2})},
                                  [&](Builder& b, const Values& in) {
                                    return finished(
                                        b, spatialConvTranspose(b, in[0], b.constant(dense), kNone, window, 1));
                                  }),
            Kernels{"conv.transposed"});
}

TEST(Kernels, SumOfConvolutionsThatWereReshapedDifferently) {
  Random random(4);
  const Tensor weight = random.tensor({4, 1, 1, 4});
  EXPECT_EQ(expectSameAsReference({random.tensor({1, 2, 3, 4}), random.tensor({1, 3, 2, 4})},
                                  [&](Builder& b, const Values& in) {
                                    const auto term = [&](ValueId x) {
                                      return reshapeTo(b, conv(b, x, b.constant(weight), kNone, {}, 1), {6, 4});
                                    };
                                    return Values{apply(b, Function::Add, {term(in[0]), term(in[1])})};
                                  }),
            Kernels{"conv.pointwise"});
}

TEST(Kernels, TransposedConvolutionsThatBecomeOrdinary) {
  for (uint32_t seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const bool depthwise = seed % 2 == 0;
    const Window window{depthwise ? Dims{2, random.between(1, 3)} : Dims{1, 1},
                        {1, random.between(1, 2)},
                        Padding::Explicit,
                        {random.between(0, 2), 1},
                        {1, random.between(0, 1)}};
    const Tensor weight = random.tensor({5, 3, 4, depthwise ? 1 : 5});
    EXPECT_TRUE(expectSameAsReference({random.tensor({2, 3, 4, 5})}, [&](Builder& b, const Values& in) {
                  return Values{convTranspose(b, in[0], b.constant(weight), kNone, window, depthwise ? 5 : 1, kNone,
                                              {seed / 2 % 2, 0})};
                }).contains(depthwise ? "conv.depthwise" : "conv.patches"));
  }
}

TEST(Kernels, LabelsOfMaxima) {
  for (uint32_t seed = 0; seed < 18; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const size_t axes = seed % 3 + 1;
    const auto each = [&](int64_t low, int64_t high) { return Dims::filled(axes, random.between(low, high)); };
    const PoolOptions options{
        PoolKind::Max, each(1, 3), {each(1, 2), each(1, 2), Padding::Explicit, each(0, 1), each(0, 1)}};
    Shape shape{2};
    shape.append(each(5, 6));
    shape.append(random.between(1, 6));
    const Tensor x = random.tensor(shape, 3);
    for (size_t i = 0; i < x.count(); ++i)
      x.setReal(i, i % 11 == 0 ? NAN : (i % 7 == 0 ? -INFINITY : std::round(x.real(i))));
    EXPECT_TRUE(expectSameAsReference({x}, [&](Builder& b, const Values& in) {
                  const ValueId labels =
                      cast(b, pixelPositions(b, in[0]), seed % 2 == 0 ? DType::Int64 : DType::Float32);
                  return Values{spatialLabelOfMax(b, in[0], labels, options)};
                }).contains("pool.labels"));
  }
}

TEST(Kernels, ResizesOfAnyAxes) {
  for (uint32_t seed = 0; seed < 28; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const ResizeOptions stated{
        random.pick({Sampling::RoundHalfUp, Sampling::Linear, Sampling::Cubic}),
        random.pick({Coordinates::HalfPixel, Coordinates::HalfPixelCentred, Coordinates::Region}), -0.5, random.coin(),
        random.coin()};
    Shape shape;
    for (size_t axis = 0; axis < seed % 4 + 2; ++axis) shape.append(random.between(3, 5));
    const Tensor factors = tensorOf({2}, {random.pick({0.4, 0.7}), random.pick({0.6, 1.0, 1.7})});
    const Dims axes{random.between(0, std::ssize(shape) - 2), -1};
    const Kernels used = expectSameAsReference({random.tensor(shape)}, [&](Builder& b, const Values& in) {
      ResizeOptions options = stated;
      if (options.coordinates == Coordinates::Region) options.region = b.constant(tensorOf({4}, {0.1, 1.2, 0.8, 0.3}));
      return Values{resize(b, in[0], axes, b.constant(factors), options)};
    });
    EXPECT_EQ(used, Kernels{"resize"});
  }
}

TEST(Kernels, Crops) {
  for (uint32_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const CropOptions options{static_cast<CropRule>(seed % 6),
                              {random.between(1, 3), random.between(1, 4)},
                              6,
                              random.between(0, 2),
                              random.coin(),
                              3};
    const Tensors inputs{random.tensor({2, 5, 7, random.between(1, 9)}), random.tensor({9, 4}, 1.3),
                         randomIntegers(random, 9, 1)};
    EXPECT_TRUE(expectSameAsReference(inputs, [&](Builder& b, const Values& in) {
                  return Values{crop(b, in[0], in[1], in[2], options)};
                }).contains("crop"));
  }
}

TEST(Kernels, FourierTransformsOfAnyLength) {
  Random random(1);
  for (const int64_t length : {1, 2, 3, 4, 5, 8, 12, 30, 49, 64, 100, 127, 131, 262}) {
    SCOPED_TRACE(length);
    const Tensors inputs{random.tensor({length < 100 ? random.between(1, 9) : 2, length, random.between(1, 2)})};
    EXPECT_TRUE(expectSameAsReference(inputs, [&](Builder& b, const Values& in) {
                  return Values{dft(b, in[0], 1, kNone, false), dft(b, in[0], 1, kNone, true)};
                }).contains("fft"));
  }
}

TEST(Kernels, FoldAndUnfold) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t stride = random.between(1, 4);
    const int64_t dilation = random.between(1, 2);
    const Tensor x = random.tensor({2, random.between(1, 5), random.between(1, 6), random.between(1, 6)});
    EXPECT_TRUE(expectSameAsReference({x}, [&](Builder& b, const Values& in) {
                  const ValueId sums = fold(b, in[0], 1, stride, dilation);
                  return Values{sums, unfold(b, sums, 1, x.shape()[2], stride, dilation)};
                }).contains("fold"));
  }
}

}  // namespace
}  // namespace ocellus::test
