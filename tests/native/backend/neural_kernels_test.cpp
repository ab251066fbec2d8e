// The kernels of recurrent layers, crops and Fourier transforms against the reference code.
#include <cmath>

#include "ops/crop.h"
#include "ops/fourier.h"
#include "ops/patches.h"
#include "ops/recurrent.h"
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
