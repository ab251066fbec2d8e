// That the passes do their work, seen in the steps that are left.
#include "passes/passes.h"

#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/state.h"
#include "ops/view.h"
#include "support/differential.h"

namespace ocellus::test {
namespace {

using namespace ops;
using Steps = std::vector<std::string>;

Steps stepsOf(const Tensors& inputs, GraphRecipe recipe) {
  expectSameAsReference(inputs, recipe);
  return kernelsOf(*sessionOf(graphOf(inputs, recipe)));
}

ValueId pointwise(Builder& b, ValueId x, int64_t outputs) {
  return conv(b, x, b.constant(Random(x).tensor({outputs, 1, 1, b.shape(x)[3]})), kNone, {}, 1);
}

ValueId pointwiseChannelsFirst(Builder& b, ValueId x) {
  return toChannelsFirst(b, pointwise(b, toChannelsLast(b, x), 8));
}

TEST(Passes, AChannelsFirstResidualBlockIsTransposedOnlyAtItsEnds) {
  const Steps steps = stepsOf({Random(1).tensor({1, 8, 3, 5})}, [](Builder& b, const Values& in) {
    const auto numbers = [&] { return b.constant(tensorOf({8}, {1, 2, 3, 4, 0.5, 6, 7, 8})); };
    const ValueId first =
        relu(b, batchNorm(b, pointwiseChannelsFirst(b, in[0]), 1, numbers(), numbers(), numbers(), numbers(), 1e-3));
    return Values{relu(b, apply(b, Function::Add, {in[0], pointwiseChannelsFirst(b, first)}))};
  });
  EXPECT_EQ(steps, (Steps{"copy", "conv.pointwise", "conv.pointwise", "copy"}));
}

TEST(Passes, ABatchNormMovesIntoTheWeights) {
  const Graph graph =
      simplifyModel(graphOf({Tensor(DType::Float32, {1, kUnknown, kUnknown, 2})}, [](Builder& b, const Values& in) {
        const ValueId y = conv(b, in[0], b.constant(tensorOf({2, 1, 1, 2}, {1, 2, 3, 4})), kNone, {}, 1);
        return Values{scaleChannels(b, y, 3, b.constant(tensorOf({2}, {10, -1})), b.constant(tensorOf({2}, {5, 6})))};
      }));
  ASSERT_EQ(graph.nodes.size(), 1U);
  EXPECT_EQ(valuesOf(graph.tensor(graph.nodes[0].inputs[1])), (std::vector<double>{10, 20, -3, -4}));
  EXPECT_EQ(valuesOf(graph.tensor(graph.nodes[0].inputs[2])), (std::vector<double>{5, 6}));
}

TEST(Passes, AWeightThatIsSharedIsNotScaledForItsOtherReader) {
  expectSameAsReference(
      {Random(1).tensor({1, 2, 2, 3}), Random(2).tensor({1, 2, 2, 3})}, [](Builder& b, const Values& in) {
        const ValueId weight = b.constant(Random(3).tensor({4, 1, 1, 3}));
        return Values{affine(b, conv(b, in[0], weight, kNone, {}, 1), 3, 1), conv(b, in[1], weight, kNone, {}, 1)};
      });
}

TEST(Passes, ZeroPaddingMovesIntoTheConvolution) {
  const Steps steps = stepsOf({Random(1).tensor({1, 4, 4, 2})}, [](Builder& b, const Values& in) {
    return Values{pointwise(b, pad(b, in[0], {1, 2}, b.list({0, 1}), b.list({2, 1}), PadMode::Constant, kNone), 4)};
  });
  EXPECT_EQ(steps, Steps{"conv.patches"});
}

TEST(Passes, AChannelShuffleIsOneCopy) {
  const Steps steps = stepsOf({Random(1).tensor({1, 3, 5, 8})}, [](Builder& b, const Values& in) {
    const ValueId opened = reshapeTo(b, toChannelsFirst(b, in[0]), {1, 2, 4, 3, 5});
    const ValueId shuffled = reshapeTo(b, transpose(b, opened, {0, 2, 1, 3, 4}), {1, 8, 3, 5});
    return Values{pointwise(b, toChannelsLast(b, shuffled), 4)};
  });
  EXPECT_EQ(steps, (Steps{"copy", "conv.pointwise"}));
}

TEST(Passes, SplitAndConcatenatedChannelsAreNeverCopied) {
  const Steps steps = stepsOf({Random(1).tensor({1, 3, 5, 8})}, [](Builder& b, const Values& in) {
    Values parts = splitEvenly(b, pointwise(b, in[0], 8), 3, 2);
    parts.push_back(apply(b, Function::Add, {parts[1], pointwise(b, parts[1], 4)}));
    return Values{pointwise(b, concat(b, parts, 3), 4)};
  });
  EXPECT_EQ(steps, Steps(3, "conv.pointwise"));
}

TEST(Passes, ShapeArithmeticFoldsWhenShapesAreBound) {
  const auto session =
      sessionOf(graphOf({Tensor(DType::Float32, {kUnknown, kUnknown, 2})},
                        [](Builder& b, const Values& in) { return Values{relu(b, flatten(b, in[0], 1))}; }));
  EXPECT_EQ(runOn(*session, {counting({3, 4, 2})})[0].shape(), (Shape{3, 8}));
  EXPECT_EQ(kernelsOf(*session), Steps{"elementwise"});
}

// Operators that no pass has heard of: all that is known of them is their signature.
void inferSame(Call& call) { call.outputs.emplace_back(call.input(0).dtype(), call.shape(0)); }
void fillWithOnes(const Call& call) { std::fill_n(call.output().floats(), call.output().count(), 1.0F); }

const Operator kNoise{
    .signature = "noise(Tensor x, *, bool train) -> Tensor",
    .infer = inferSame,
    .evaluate = fillWithOnes,
    .effects = {.random = true, .randomFlag = "train"},
};

const Operator kIncrement{
    .signature = "increment(Tensor(a!) x) -> Tensor(a!)",
    .infer = inferSame,
    .evaluate = [](const Call& call) { call.input(0).floats()[0] += 1; },
};

size_t nodesAfterPasses(GraphRecipe recipe) {
  return optimizeForShapes(simplifyModel(graphOf({counting({2})}, recipe))).nodes.size();
}

TEST(Effects, OnlyDeterministicNodesAreFolded) {
  for (const bool train : {false, true}) {
    const auto recipe = [&](Builder& b, const Values&) {
      return Values{b.emit(kNoise, {b.scalar(0)}, {attribute(train)})};
    };
    EXPECT_EQ(nodesAfterPasses(recipe), train ? 1U : 0U);
  }
}

TEST(Effects, OnlyDeterministicNodesAreMerged) {
  for (const bool train : {false, true}) {
    const auto recipe = [&](Builder& b, const Values& in) {
      return Values{b.emit(kNoise, in, {attribute(train)}), b.emit(kNoise, in, {attribute(train)})};
    };
    EXPECT_EQ(nodesAfterPasses(recipe), train ? 2U : 1U);
  }
}

TEST(Effects, DeadCodeRemovalKeepsAWriterAndDropsAReader) {
  EXPECT_EQ(nodesAfterPasses([](Builder& b, const Values& in) {
              const ValueId variable = b.variable(counting({2}));
              b.emit(kIncrement, {variable});
              readVariable(b, variable);
              return in;
            }),
            1U);
}

TEST(Effects, ReadsKeepTheirOrderAroundAWriteThroughAView) {
  const auto session = sessionOf(graphOf({}, [](Builder& b, const Values&) {
    const ValueId variable = b.variable(tensorOf({1}, {5}));
    const ValueId before = relu(b, variable);
    b.emit(kIncrement, {reshapeTo(b, variable, {1, 1})});
    const ValueId after = relu(b, variable);
    return Values{apply(b, Function::Add, {affine(b, before, 10, 0), after})};
  }));
  EXPECT_EQ(runOn(*session, {})[0].real(0), 56);
  EXPECT_EQ(runOn(*session, {})[0].real(0), 67);
  session->reset();
  EXPECT_EQ(runOn(*session, {})[0].real(0), 56);
}

TEST(Passes, AConvolutionOfOneChannelRefusesMoreOnceTheyAreKnown) {
  const Graph graph = graphOf({Tensor(DType::Float32, Shape::filled(4, kUnknown))}, [](Builder& b, const Values& in) {
    return Values{conv(b, in[0], b.constant(counting({4, 1, 1, 1})), kNone, {}, 1)};
  });
  const auto session = sessionOf(graph);
  EXPECT_TRUE(failsWith(ErrorCode::InvalidInput, "cannot take", [&] { runOn(*session, {counting({1, 1, 1, 3})}); }));
  EXPECT_EQ(valuesOf(runOn(*session, {tensorOf({1, 1, 1, 1}, {2})})[0]), (std::vector<double>{0, 2, 4, 6}));
}

}  // namespace
}  // namespace ocellus::test
