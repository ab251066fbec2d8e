// Recurrent layers, windows on one and three axes, suppression, crops and Fourier transforms, against
// values worked out by hand or from their definitions.
#include <cmath>

#include "ops/crop.h"
#include "ops/fourier.h"
#include "ops/patches.h"
#include "ops/recurrent.h"
#include "ops/reference_fixture.h"
#include "ops/spatial.h"
#include "ops/suppression.h"

namespace ocellus::test {
namespace {

using namespace ops;
using enum DType;
using enum ErrorCode;
using Neural = ReferenceFixture;

constexpr Activation kLinear{Activation::Kind::Affine, 1, 0};

TEST_F(Neural, RnnRunsBothWaysOverEachSequencesOwnLength) {
  const Recurrence layer{.kind = CellKind::Rnn,
                         .direction = Direction::Both,
                         .weight = given({2, 1, 1}, {2, 10}),
                         .lengths = given({2}, {3, 2}, Int32),
                         .activations = {{{.candidate = kLinear}, {.candidate = kLinear}}}};
  const auto results = recurrentLayer(b, given({3, 2, 1}, {1, 4, 2, 5, 3, 6}), given({2, 1, 1}, {1, 1}), kNone, layer);
  EXPECT_TRUE(is(results.sequence, {3, 2, 2}, {1, 321, 4, 54, 4, 32, 13, 5, 11, 3, 0, 0}));
  EXPECT_TRUE(is(results.hidden, {2, 2, 1}, {11, 13, 321, 54}));
  EXPECT_TRUE(failsWith(InvalidInput, "a sequence length is 3", [&] { recur(b, counted({2, 2, 2}), layer); }));
  EXPECT_TRUE(failsWith(InvalidModel, "the sequence lengths", [&] { recur(b, counted({3, 1, 2}), layer); }));
}

TEST_F(Neural, GatesOfEachKindOfCell) {
  const auto step = [&](CellKind kind, const std::vector<double>& sums, double cellClip = INFINITY) {
    const int64_t gates = std::ssize(sums);
    return recur(b, given({1, 1, gates}, sums),
                 {.kind = kind,
                  .weight = given({1, gates, 1}, gates == 3 ? std::vector<double>{0, 0, 1} : std::vector<double>(4)),
                  .bias = gates == 3 ? given({1, 3}, {0, 0, 8}) : kNone,
                  .hidden = given({1, 1, 1}, {4}),
                  .cell = gates == 4 ? given({1, 1, 1}, {10}) : kNone,
                  .activations = {{{kLinear, kLinear, kLinear}}},
                  .cellClip = cellClip})
        .sequence;
  };
  EXPECT_TRUE(is(step(CellKind::Gru, {0.25, 0.5, 2}), {1, 1, 1}, {1 + 0.75 * (2 + 2 + 8)}));
  EXPECT_TRUE(is(step(CellKind::GruResetAfter, {0.25, 0.5, 2}), {1, 1, 1}, {1 + 0.75 * (2 + 6)}));
  EXPECT_TRUE(is(step(CellKind::Lstm, {0.25, 2, 0.5, 4}), {1, 1, 1}, {2 * (5 + 1)}));
  EXPECT_TRUE(is(step(CellKind::Lstm, {0.25, 2, 0.5, 4}, 3), {1, 1, 1}, {2 * 3}));
  EXPECT_TRUE(is(step(CellKind::LstmForgetFromInput, {0.25, 2, 0.5, 4}), {1, 1, 1}, {2 * (7.5 + 1)}));
  EXPECT_TRUE(is(step(CellKind::LstmInputFromForget, {0.25, 2, 0.5, 4}), {1, 1, 1}, {2 * (5 + 2)}));
}

TEST_F(Neural, ConvolutionsInThreeDimensionsFollowTheDefinition) {
  for (uint32_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto triple = [&](int64_t low, int64_t high) {
      return Dims{random.between(low, high), random.between(low, high), random.between(low, high)};
    };
    const Window window{triple(1, 2), triple(1, 2), Padding::Explicit, triple(0, 1), triple(0, 1)};
    const Dims kernel = triple(1, 3);
    const Tensor x = random.tensor({2, 5, 5, 5, 2});
    const Tensor weight = random.tensor({2, kernel[0], kernel[1], kernel[2], 2});
    const bool transposed = seed % 2 == 1;
    const ValueId result = transposed ? spatialConvTranspose(b, b.constant(x), b.constant(weight), kNone, window, 1)
                                      : spatialConv(b, b.constant(x), b.constant(weight), kNone, window, 1);
    Shape shape{2, 0, 0, 0, 2};
    for (size_t i = 0; i < 3; ++i) {
      const int64_t reach = (kernel[i] - 1) * window.dilations[i] - window.before[i] - window.after[i];
      shape[i + 1] = (transposed ? 4 * window.strides[i] + reach : (4 - reach) / window.strides[i]) + 1;
    }
    const Tensor expected = Tensor::zeros(Float32, shape);
    const Shape& dense = transposed ? shape : x.shape();
    forEachIndex(transposed ? x.shape() : shape, [&](const Index& at, size_t /*ordinal*/) {
      forEachIndex({kernel[0], kernel[1], kernel[2], 2}, [&](const Index& tap, size_t /*ordinal*/) {
        Index other{at.at(0), 0, 0, 0, tap.at(3)};
        for (size_t i = 0; i < 3; ++i) {
          other.at(i + 1) = at.at(i + 1) * window.strides[i] - window.before[i] + tap.at(i) * window.dilations[i];
          if (other.at(i + 1) < 0 || other.at(i + 1) >= dense[i + 1]) return;
        }
        const Index& from = transposed ? at : other;
        const Index& to = transposed ? other : at;
        expected.floats()[to.offset(denseStrides(shape))] +=
            static_cast<float>(x.at(from) * weight.at({to.at(4), tap.at(0), tap.at(1), tap.at(2), from.at(4)}));
      });
    });
    EXPECT_TRUE(isClose(b.known(result, "the result"), expected));
  }
}

TEST_F(Neural, PoolsOnOneAndThreeAxes) {
  const Window line{{2}, {1}, Padding::SameUpper, {0}, {0}};
  const ValueId bytes = given({1, 3, 1}, {-3, -4, -5}, Int8);
  EXPECT_TRUE(is(spatialPool(b, bytes, {PoolKind::Max, {2}, line}), {1, 2, 1}, {-3, -5}, Int8));
  EXPECT_TRUE(is(lpPool(b, given({1, 3, 1}, {-3, 4, -2}), 2, {{PoolKind::Sum, {2}, line}}), {1, 2, 1}, {5, 2}));

  const Window volume{{1, 1, 1}, {1, 1, 1}, Padding::Explicit, {0, 0, 0}, {1, 0, 0}};
  const ValueId x = given({1, 2, 2, 2, 1}, {0, 1, 7, 2, 3, 7, 5, 7});
  EXPECT_TRUE(is(spatialPool(b, x, {PoolKind::Average, {2, 2, 2}, volume}), {1, 2, 1, 1, 1}, {4, 5.5}));
  const PoolOptions largest{PoolKind::Max, {2, 2, 2}, volume};
  EXPECT_TRUE(is(spatialLabelOfMax(b, x, pixelPositions(b, x), largest), {1, 2, 1, 1, 1}, {2, 5}, Int64));
}

TEST_F(Neural, ColumnsOverlapAndAddUp) {
  const Window window{{2}, {1}, Padding::Explicit, {1}, {0}};
  const ValueId columns = imageToColumns(b, given({1, 5, 1}, {1, 2, 3, 4, 5}), {3}, window);
  EXPECT_TRUE(is(columns, {1, 2, 3, 1}, {0, 1, 2, 2, 3, 4}));
  EXPECT_TRUE(is(columnsToImage(b, columns, b.list({5}), window), {1, 5, 1}, {1, 4, 3, 4, 0}));
  EXPECT_TRUE(failsWith(InvalidModel, "does not fit", [&] { unfold(b, counted({3}), 0, 4, 1); }));
}

TEST_F(Neural, SuppressionHardAndSoft) {
  // The first two overlap by exactly a half.
  const ValueId boxes = given({1, 3, 4}, {0, 0, 2, 2, 0, 0, 2, 1, 5, 5, 6, 6});
  const ValueId scores = given({1, 2, 3}, {0.5, 0.9, 0.4, 0.1, 0.25, 0.3});
  SuppressionOptions options{.limit = 2, .iouThreshold = b.scalar(0.5), .scoreThreshold = b.scalar(0.25)};
  Selection kept = suppress(b, boxes, scores, options);
  EXPECT_TRUE(is(kept.indices, {4, 3}, {0, 0, 1, 0, 0, 0, 0, 1, 2, 0, 0, 0}, Int64));
  EXPECT_TRUE(is(kept.count, {1}, {3}, Int64));

  options.inclusiveIou = options.inclusiveScore = true;
  EXPECT_TRUE(is(suppress(b, boxes, scores, options).scores, {4}, {0.9, 0.4, 0.3, 0.25}));

  kept = suppress(b, boxes, given({1, 1, 3}, {0.5, 0.9, 0.4}), {9, b.scalar(1), kNone, b.scalar(0.125)});
  EXPECT_TRUE(is(kept.scores, {3}, {0.9, 0.4, 0.5 * std::exp(-1)}));
}

TEST_F(Neural, CropsOfARamp) {
  const ValueId image = counted({2, 4, 4, 1});
  const ValueId second = given({1}, {1}, Int32);
  const auto of = [&](const std::vector<double>& box, const CropOptions& options) {
    return crop(b, image, given({1, 4}, box), second, options);
  };
  EXPECT_TRUE(is(of({0, 0, 4, 2}, {.rule = CropRule::AlignMean, .size = {1, 2}, .halfPixel = true}), {1, 1, 2, 1},
                 {18.5, 20.5}));
  EXPECT_TRUE(is(of({0, 0, 2, 2}, {CropRule::AlignMax, {1, 1}}), {1, 1, 1, 1}, {23.5}));
  EXPECT_TRUE(is(of({0, 0, 2, 2}, {CropRule::AlignMaxTerm, {1, 1}}), {1, 1, 1, 1}, {26.0 / 4}));
  EXPECT_TRUE(is(of({0, 0, 6, 2}, {CropRule::PoolMax, {1, 2}, 0.5}), {1, 1, 2, 1}, {21, 23}));
  EXPECT_TRUE(
      is(of({0.5, 0, 1.5, 1}, {.rule = CropRule::Linear, .size = {1, 3}, .fill = -1}), {1, 1, 3, 1}, {23.5, 25, -1}));
  EXPECT_TRUE(failsWith(InvalidInput, "not finite", [&] { of({0, 0, NAN, 1}, {CropRule::PoolMax, {1, 1}}); }));
  EXPECT_TRUE(failsWith(InvalidInput, "in image 1 of 1",
                        [&] { crop(b, counted({1, 4, 4, 1}), counted({1, 4}), second, {CropRule::Linear, {1, 1}}); }));
}

TEST_F(Neural, FourierTransformsAndTheirInverses) {
  const ValueId spectrum = halfDft(b, given({3, 1}, {1, 2, 3}), 0, b.list({4}));
  EXPECT_TRUE(is(spectrum, {3, 2}, {6, 0, -2, -2, 2, 0}));
  EXPECT_TRUE(is(inverseHalfDft(b, spectrum, 0, kNone), {4, 1}, {1, 2, 3, 0}));
  const ValueId odd = halfDft(b, counted({5, 1, 1}), 0, kNone);
  EXPECT_TRUE(is(inverseHalfDft(b, odd, 0, b.list({5})), {5, 1, 1}, {0, 1, 2, 3, 4}));
}

}  // namespace
}  // namespace ocellus::test
