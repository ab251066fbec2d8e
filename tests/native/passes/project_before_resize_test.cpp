#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/resize.h"
#include "support/differential.h"

namespace ocellus::test {
namespace {

using namespace ops;

/// The kernels in their order.
std::vector<std::string> stepsOf(Sampling sampling, int64_t side, bool keepsResized = false) {
  Random random(1);
  const Tensors inputs{random.tensor({2, 5, 6, 24})};
  const Tensor weight = random.tensor({9, 1, 1, 24});
  const Tensor bias = random.tensor({9});
  const auto recipe = [&](Builder& b, const Values& in) {
    // ONNX gives a size for the channels too.
    const ValueId resized =
        resize(b, in[0], {0, 1, 2, 3}, b.list({2, side, side, 24}), {sampling, Coordinates::HalfPixel});
    const ValueId y = conv(b, resized, b.constant(weight), b.constant(bias), {}, 1);
    return keepsResized ? Values{y, resized} : Values{y};
  };
  expectSameAsReference(inputs, recipe);
  return kernelsOf(*sessionOf(graphOf(inputs, recipe)));
}

TEST(ProjectBeforeResizing, MovesAboveAnEnlargement) {
  for (const Sampling sampling : {Sampling::Floor, Sampling::Linear, Sampling::Cubic}) {
    EXPECT_EQ(stepsOf(sampling, 13), (std::vector<std::string>{"conv.pointwise", "resize"}));
  }
}

TEST(ProjectBeforeResizing, StaysBelowAReductionAndAResultThatOthersRead) {
  const std::vector<std::string> unchanged{"resize", "conv.pointwise"};
  EXPECT_EQ(stepsOf(Sampling::Linear, 3), unchanged);
  EXPECT_EQ(stepsOf(Sampling::Linear, 13, true), unchanged);
}

}  // namespace
}  // namespace ocellus::test
