// The reference code of the quantised primitives, against values that were worked out by hand.
#include <cmath>

#include "ops/integer_product.h"
#include "ops/packed_matrix.h"
#include "support/quantized.h"
#include "support/sessions.h"

namespace ocellus::test {
namespace {

using namespace ops;
using Numbers = std::vector<double>;

Numbers resultOf(FunctionRef<ValueId(Builder&)> build) {
  const Graph graph = graphOf({}, [&](Builder& b, const Values& /*inputs*/) { return Values{build(b)}; });
  return valuesOf(runOn(*sessionOf(graph, referenceOptions()), {})[0]);
}

TEST(Quantization, RoundsByItsRuleAndSaturates) {
  const auto quantized = [](Ties ties) {
    return resultOf([&](Builder& b) {
      return quantize(b, b.constant(tensorOf({6}, {0.25, 0.75, -0.25, 9, -9, NAN})), scalingOf(b, {{0.5}, {1}}),
                      {DType::Int8, -8, 7}, ties);
    });
  };
  EXPECT_EQ(quantized(Ties::ToEven), (Numbers{1, 3, 1, 7, -8, -8}));
  EXPECT_EQ(quantized(Ties::AwayFromZero), (Numbers{2, 3, 0, 7, -8, -8}));
}

TEST(Quantization, ScalesPerAxisAndPerBlock) {
  const Tensor levels = tensorOf({2, 3}, {1, 2, 3, 4, 5, 6}, DType::Uint8);
  EXPECT_EQ(
      resultOf([&](Builder& b) { return dequantize(b, b.constant(levels), scalingOf(b, {{1, 2, 4}, {0, 1, 2}, -1})); }),
      (Numbers{1, 2, 4, 4, 8, 16}));
  const auto blocks = [](Builder& b) {
    return Scaling{b.constant(tensorOf({2, 2}, {1, 2, 4, 8})), b.constant(tensorOf({2, 2}, {0, 1, 2, 3}, DType::Uint8)),
                   1, 2};
  };
  const Numbers reals{1, 2, 4, 8, 12, 24};
  EXPECT_EQ(resultOf([&](Builder& b) { return dequantize(b, b.constant(levels), blocks(b)); }), reals);
  EXPECT_EQ(resultOf([&](Builder& b) {
              return quantize(b, b.constant(tensorOf({2, 3}, reals)), blocks(b), Levels::of(DType::Uint8),
                              Ties::ToEven);
            }),
            valuesOf(levels));
}

TEST(Quantization, RefusesScalesThatDoNotFit) {
  const auto with = [](const Shape& scales, int64_t block) {
    resultOf([&](Builder& b) {
      return dequantize(b, b.constant(Tensor::zeros(DType::Int8, {2, 3})),
                        {b.constant(counting(scales)), kNone, 1, block});
    });
  };
  EXPECT_TRUE(failsWith(ErrorCode::InvalidModel, "scales and of channels", [&] { with({2}, 0); }));
  EXPECT_TRUE(failsWith(ErrorCode::InvalidModel, "scales and of blocks", [&] { with({2, 1}, 2); }));
}

TEST(Quantization, PacksLevelsInAsFewBitsAsTheyNeed) {
  for (const auto& [highest, bits] : {std::pair{1, 2}, std::pair{13, 4}, std::pair{14, 8}}) {
    const Tensor levels = tensorOf({1, 5}, {-2, 0, static_cast<double>(highest), -1, 1}, DType::Int8);
    EXPECT_EQ(resultOf([&](Builder& b) {
                const PackedMatrix matrix = packLevels(b, levels, scalingOf(b, {{2}, {1}}));
                EXPECT_EQ(matrix.bits, bits);
                return unpack(b, matrix);
              }),
              (Numbers{-6, -2, 2.0 * (highest - 1), -4, 0}));
  }
}

TEST(Quantization, SumsExactlyAndPadsWithTheZeroPoint) {
  EXPECT_EQ(resultOf([](Builder& b) {
              return integerConv(b, b.constant(tensorOf({1, 1, 2, 1}, {12, 255}, DType::Uint8)),
                                 b.constant(tensorOf({1, 1, 2, 1}, {3, -128}, DType::Int8)), b.scalar(10, DType::Uint8),
                                 b.scalar(1, DType::Int8), {.after = {0, 1}}, 1);
            }),
            (Numbers{2 * 2 - 245 * 129, 245 * 2}));
  // No float holds this sum.
  const Tensor most = tensorOf({301}, Numbers(301, 255), DType::Uint8);
  EXPECT_EQ(resultOf([&](Builder& b) { return integerMatMul(b, b.constant(most), b.constant(most), kNone, kNone); }),
            Numbers{19'572'525});
}

TEST(Quantization, ChoosesAScalingThatSpansZero) {
  const auto chosen = [](const Numbers& values, bool zero) {
    return resultOf([&](Builder& b) {
      const Scaling scaling = chooseScaling(b, b.constant(tensorOf({std::ssize(values)}, values)));
      return zero ? scaling.zero : scaling.scale;
    })[0];
  };
  EXPECT_EQ(chosen({-100, 410}, false), 2);
  EXPECT_EQ(chosen({-100, 410}, true), 50);
  EXPECT_EQ(chosen({-510, -3}, true), 255);
  EXPECT_EQ(chosen({0, 0}, false), 1);
}

}  // namespace
}  // namespace ocellus::test
