#include "kernels/sparse_gemm.h"

#include <cmath>

#include "base/arithmetic.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "support/differential.h"

namespace ocellus::test {
namespace {

using namespace kernels;

Tensor withZeros(Random& random, const Shape& shape, int64_t percent) {
  const Tensor tensor = random.tensor(shape);
  for (size_t i = 0; i < tensor.count(); ++i) {
    if (random.between(1, 100) <= percent) tensor.setReal(i, random.coin() ? 0.0 : -0.0);
  }
  return tensor;
}

TEST(SparseGemm, GivesTheBitsOfTheDenseProduct) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const int64_t rows = seed % 10 == 0 ? 131 : random.between(3, 9);
    const int64_t depth = random.between(1, seed % 4 == 1 ? 320 : 40);
    const int64_t columns = random.between(1, 110);
    const Tensor a = withZeros(random, {rows, depth + 3}, random.pick({0, 50, 90, 100}));
    a.setReal(0, seed % 3 == 0 ? NAN : 1);
    const Tensor weights = random.tensor({depth, columns});
    const Tensor residual = random.tensor({rows, columns});
    const auto [height, inner, width] = std::array{toSize(rows), toSize(depth), toSize(columns)};
    const Tensor panels = Tensor::allocate(DType::Float32, {static_cast<int64_t>(packedSize(inner, width))});
    packPanels(weights.floats(), width, 1, inner, width, panels.floats());
    const auto productBy = [&](void (*kernel)(const Gemm&)) {
      const Tensor c = Tensor::zeros(DType::Float32, {rows, columns + 1});
      const Finish finish{weights.floats(), seed % 2 == 0 ? residual.floats() : nullptr, width, -1, 2};
      kernel({a.floats(), inner + 3, panels.floats(), c.floats(), width + 1, height, inner, width, finish});
      return c;
    };
    EXPECT_TRUE(hasSameBits(productBy(gemmSkippingZeros), productBy(gemm)));
  }
}

TEST(SparseGemm, ASampleIsNearTheDensity) {
  Random random(1);
  for (const int64_t columns : {3, 16, 100}) {
    const Tensor x = withZeros(random, {500, columns}, 70);
    EXPECT_NEAR(sampleDensity(x.floats(), toSize(columns), 500, toSize(columns)), 0.3, 0.1);
  }
}

TEST(SparseGemm, ConvolutionsOfMostlyZeros) {
  Random random(2);
  ASSERT_GT(densityThatGains(400, 56), 0.3);
  for (const int64_t side : {1, 2}) {
    expectSameAsReference({withZeros(random, {1, 6, 7, 400 / (side * side)}, 85)}, [&](Builder& b, const Values& in) {
      const ValueId weight = b.constant(random.tensor({56, side, side, b.shape(in[0])[3]}, 0.1));
      return Values{ops::relu(b, ops::conv(b, in[0], weight, b.constant(random.tensor({56})), {}, 1))};
    });
  }
}

TEST(SparseGemm, ZeroTimesAnInfiniteWeightStaysNan) {
  Random random(3);
  const Tensor weight = random.tensor({64, 48});
  weight.setReal(100, INFINITY);
  expectSameAsReference({withZeros(random, {20, 64}, 95)}, [&](Builder& b, const Values& in) {
    return Values{ops::matMul(b, in[0], b.constant(weight), kNone, false)};
  });
}

}  // namespace
}  // namespace ocellus::test
