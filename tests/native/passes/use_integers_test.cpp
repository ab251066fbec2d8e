// Quantised graphs as importers write them: which kernels they get, and that the results are within
// one step of the graph as it was written.
#include <cmath>

#include "graph/printer.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/integer_product.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/packed_matrix.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/reduction.h"
#include "ops/shape_composites.h"
#include "ops/view.h"
#include "support/differential.h"
#include "support/quantized.h"

namespace ocellus::test {
namespace {

using namespace ops;
using enum Function;
using Names = std::vector<std::string>;

class UseIntegers : public testing::Test {
 protected:
  Tensor bytes(const Shape& shape, DType dtype = DType::Uint8) { return randomLevels(random, dtype, shape); }

  /// With a scale for each position of the axis.
  ValueId weights(Builder& b, const Shape& shape, int64_t axis) {
    Quantization quantization{{}, std::vector<int64_t>(shape[axis]), axis};
    for (int64_t i = 0; i < shape[axis]; ++i) quantization.scales.push_back(0.001F * static_cast<float>(1 + i % 3));
    return dequantize(b, b.constant(bytes(shape, DType::Int8)), scalingOf(b, quantization));
  }

  /// Gives the kernels in their order. Integers may be one step off, though few are.
  static Names kernelsFor(const Tensors& inputs, GraphRecipe recipe) {
    const Graph graph = graphOf(inputs, recipe);
    const Tensors expected = runOn(*sessionOf(graph, referenceOptions()), inputs);
    const auto session = sessionOf(graph);
    const Tensors actual = runOn(*session, inputs);
    for (size_t i = 0; i < expected.size(); ++i) {
      if (isFloat(expected[i].dtype()) || actual[i].shape() != expected[i].shape()) {
        EXPECT_TRUE(isClose(actual[i], expected[i], 1e-4)) << printGraph(graph);
        continue;
      }
      EXPECT_EQ(actual[i].dtype(), expected[i].dtype());
      size_t differing = 0;
      for (size_t k = 0; k < expected[i].count(); ++k) {
        EXPECT_NEAR(actual[i].real(k), expected[i].real(k), 1) << "at " << k;
        differing += actual[i].real(k) != expected[i].real(k) ? 1 : 0;
      }
      EXPECT_LE(differing, 1 + expected[i].count() / 50);
    }
    return kernelsOf(*session);
  }

  Random random{1};
};

TEST_F(UseIntegers, ChannelsFirstConvolutionTakesItsPaddingBiasAndClamp) {
  EXPECT_EQ(
      kernelsFor({bytes({1, 5, 5, 3})},
                 [&](Builder& b, const Values& in) {
                   const ValueId ones = b.list({1, 1});
                   const ValueId x = pad(b, realsOf(b, toChannelsFirst(b, in[0]), 0.02F, 99), {2, 3}, ones, ones,
                                         PadMode::Constant, kNone);
                   const ValueId y = toChannelsFirst(
                       b, conv(b, toChannelsLast(b, x), toChannelsLast(b, weights(b, {4, 3, 3, 3}, 0)), kNone, {}, 1));
                   const ValueId biased = apply(b, Add, {y, b.constant(random.tensor({4, 1, 1}))});
                   return Values{levelsOf(b, clamp(b, biased, 0, 1.5), 0.013F, -5, DType::Int8)};
                 }),
      (Names{"conv.integer.patches", "copy"}));
}

TEST_F(UseIntegers, TiesFollowTheirRule) {
  const auto halve = [](Ties ties) {
    const Tensors inputs{tensorOf({4, 1}, {1, 3, -1, -5}, DType::Int8)};
    const auto session = sessionOf(graphOf(inputs, [&](Builder& b, const Values& in) {
      const ValueId weight = realsOf(b, b.constant(tensorOf({1, 2}, {1, 0}, DType::Int8)), 1, 0);
      return Values{levelsOf(b, matMul(b, realsOf(b, in[0], 1, 0), weight), 2, 0, DType::Int8, ties)};
    }));
    const Tensor result = runOn(*session, inputs)[0];
    EXPECT_EQ(kernelsOf(*session), Names{"matmul.integer"});
    return valuesOf(result);
  };
  EXPECT_EQ(halve(Ties::ToEven), (std::vector<double>{0, 0, 2, 0, 0, 0, -2, 0}));
  EXPECT_EQ(halve(Ties::AwayFromZero), (std::vector<double>{1, 0, 2, 0, -1, 0, -3, 0}));
}

TEST_F(UseIntegers, AProductThatIsReadTwiceOrCouldOverflowEndsInFloats) {
  const auto product = [&](Builder& b, ValueId x) { return matMul(b, realsOf(b, x, 0.02F, 3), weights(b, {9, 5}, 1)); };
  const Names apart{"matmul.integer", "quantize"};
  EXPECT_EQ(kernelsFor({bytes({4, 9})},
                       [&](Builder& b, const Values& in) {
                         const ValueId y = product(b, in[0]);
                         return Values{y, levelsOf(b, y, 0.03F, 128)};
                       }),
            apart);
  EXPECT_EQ(
      kernelsFor({bytes({4, 9})},
                 [&](Builder& b, const Values& in) { return Values{levelsOf(b, product(b, in[0]), 2e-8F, 128)}; }),
      apart);
}

TEST_F(UseIntegers, ScalesAlongTheDepthLeaveTheProductInFloats) {
  EXPECT_EQ(kernelsFor({bytes({4, 9})},
                       [&](Builder& b, const Values& in) {
                         return Values{matMul(b, realsOf(b, in[0], 0.02F, 3), weights(b, {9, 5}, 0))};
                       }),
            (Names{"dequantize", "matmul"}));
}

TEST_F(UseIntegers, FunctionsOfOneTensorBecomeOneTable) {
  EXPECT_EQ(kernelsFor({bytes({300}, DType::Int8)},
                       [](Builder& b, const Values& in) {
                         const ValueId x = realsOf(b, in[0], 0.03F, -7);
                         const ValueId gate =
                             realsOf(b, levelsOf(b, apply(b, Sigmoid, {x}), 1.0F / 256, 0), 1.0F / 256, 0);
                         return Values{levelsOf(b, apply(b, Multiply, {x, gate}), 0.02F, 20)};
                       }),
            Names{"look.up"});
}

TEST_F(UseIntegers, MovementWorksOnTheIntegersAndNeedlessPairsVanish) {
  EXPECT_EQ(kernelsFor({bytes({4, 6}), bytes({2, 4})},
                       [](Builder& b, const Values& in) {
                         const ValueId moved = reshapeTo(b, sliceAxis(b, realsOf(b, in[0], 0.1F, 9), 0, 1, 3), {3, 4});
                         const ValueId snapped = realsOf(b, levelsOf(b, moved, 0.1F, 9), 0.1F, 9);
                         return Values{levelsOf(b, concat(b, {snapped, realsOf(b, in[1], 0.07F, 1)}, 0), 0.1F, 9)};
                       }),
            (Names{"copy", "look.up"}));
}

TEST_F(UseIntegers, PaddingThatIsNoStepStaysInFloats) {
  EXPECT_EQ(kernelsFor({bytes({5})},
                       [](Builder& b, const Values& in) {
                         return Values{pad(b, realsOf(b, in[0], 0.1F, 9), {0}, b.list({1}), b.list({1}),
                                           PadMode::Constant, b.scalar(0.125))};
                       }),
            (Names{"dequantize", "copy"}));
}

TEST_F(UseIntegers, ArithmeticPoolsAndMeans) {
  EXPECT_EQ(kernelsFor({bytes({2, 6, 6, 5}), bytes({2, 1, 1, 5}, DType::Int8)},
                       [](Builder& b, const Values& in) {
                         const ValueId x = realsOf(b, in[0], 0.021F, 100);
                         const ValueId y = realsOf(b, in[1], 0.013F, -3);
                         Values results{apply(b, Subtract, {x, y}), relu(b, apply(b, Multiply, {y, x})),
                                        pool(b, x, {PoolKind::Average, {3, 3}, {}}),
                                        reduce(b, x, Reduction::Mean, {1, 2}, false)};
                         for (ValueId& result : results) result = levelsOf(b, result, 0.031F, 120);
                         return results;
                       }),
            (Names{"arithmetic.integer", "arithmetic.integer", "pool.integer", "pool.integer"}));
}

TEST_F(UseIntegers, DynamicQuantisationIsOneProduct) {
  EXPECT_EQ(kernelsFor({random.tensor({3, 12}), random.tensor({3, 7})},
                       [&](Builder& b, const Values& in) {
                         const Scaling chosen = chooseScaling(b, in[0]);
                         const ValueId x = quantize(b, in[0], chosen, Levels::of(DType::Uint8), Ties::ToEven);
                         const ValueId sums =
                             integerMatMul(b, x, b.constant(bytes({12, 7}, DType::Int8)), chosen.zero, kNone);
                         const ValueId scale = apply(b, Multiply, {chosen.scale, b.constant(random.tensor({7}, 0.01))});
                         const ValueId y = apply(b, Multiply, {cast(b, sums, DType::Float32), scale});
                         const ValueId biased = apply(b, Add, {b.constant(random.tensor({7})), y});
                         return Values{apply(b, Add, {apply(b, Gelu, {biased}), in[1]})};
                       }),
            (Names{"choose.scaling", "quantize", "elementwise", "matmul.integer"}));
}

TEST_F(UseIntegers, LargeWeightsStayPackedUnderFloats) {
  const auto packed = [&](Builder& b) {
    const Tensor levels = bytes({128, 128}, DType::Int8);
    for (size_t i = 0; i < levels.count(); ++i) levels.setReal(i, std::floor(levels.real(i) / 16));
    return packedMatrixOf(b, levels, random.tensor({128, 4}, 0.01), random.tensor({128, 4}, 0.01), 32);
  };
  EXPECT_EQ(kernelsFor({random.tensor({1, 1, 3, 128})},
                       [&](Builder& b, const Values& in) {
                         const ValueId kernel = toChannelsLast(b, reshapeTo(b, packed(b), {128, 128, 1, 1}));
                         return Values{conv(b, in[0], kernel, kNone, {}, 1),
                                       matMul(b, in[0], swapLastAxes(b, packed(b))),
                                       matMul(b, in[0], weights(b, {128, 130}, 1)),
                                       // Its blocks lie along the outputs.
                                       matMul(b, in[0], packed(b))};
                       }),
            (Names{"matmul.packed", "matmul.packed", "matmul.packed", "matmul"}));
}

TEST_F(UseIntegers, TablesStayNarrowUnderGather) {
  for (const int64_t axis : {0, 1}) {
    const Tensors inputs{tensorOf({2, 2}, {3, 0, -1, 3}, DType::Int32)};
    const Graph graph = graphOf(
        inputs, [&](Builder& b, const Values& in) { return Values{gather(b, weights(b, {40, 30}, axis), in[0], 0)}; });
    const auto session = sessionOf(graph);
    EXPECT_TRUE(isClose(runOn(*session, inputs)[0], runOn(*sessionOf(graph, referenceOptions()), inputs)[0]));
    for (const Value& value : session->graph().values) {
      if (value.tensor.hasData()) {
        EXPECT_LE(value.tensor.byteSize(), 40U * 30U);
      }
    }
  }
}

}  // namespace
}  // namespace ocellus::test
