// Runs that take more than one plan.
#include "ops/control.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/state.h"
#include "ops/view.h"
#include "support/differential.h"
#include "telemetry/recorder.h"

namespace ocellus::test {
namespace {

using namespace ops;
using enum Function;

Tensor number(double value) { return tensorOf({1}, {value}, DType::Int64); }

/// Twice the sum of the first n elements of x + 1, and x + 1 itself.
Values sumOfFirst(Builder& b, const Values& in) {
  const ValueId more = applyScalar(b, Add, in[0], 1);
  const ValueId first = slice(b, more, {0}, b.list({0}), in[1]);
  return {applyScalar(b, Multiply, reduce(b, first, Reduction::Sum, {0}, true), 2), more};
}

TEST(Stages, SizesMayDependOnData) {
  const auto session = sessionOf(graphOf({Tensor(DType::Float32, {kUnknown}), number(0)}, &sumOfFirst));
  Random random(1);
  for (int i = 0; i < 200; ++i) {
    const int64_t size = random.between(1, 3) * (1 + i / 50 * 100);
    const auto n = static_cast<double>(random.between(0, std::min<int64_t>(size, 6)));
    const Tensors outputs = runOn(*session, {counting({size}), number(n)});
    EXPECT_EQ(outputs[0].real(0), n * (n + 1));
    EXPECT_EQ(outputs[1].real(static_cast<size_t>(size - 1)), size);
  }
  expectSameAsReference({counting({9}), number(4)}, &sumOfFirst);
}

TEST(Stages, AStageIsPlannedOnceForEachValue) {
  telemetry::Recorder recorder;
  const auto session = sessionOf(graphOf({counting({4}), number(0)}, &sumOfFirst), {}, &recorder);
  recorder.take();
  for (const double n : {1, 2, 1, 2, 1}) runOn(*session, {counting({4}), number(n)});
  EXPECT_EQ(std::ranges::count(recorder.take(), "plan", &telemetry::Event::name), 2);
}

TEST(Stages, OnlyTheChosenBranchRunsAndWrites) {
  const auto session = sessionOf(graphOf({number(0)}, [](Builder& b, const Values& in) {
    const ValueId count = b.variable(number(0));
    const ValueId before = readVariable(b, count);
    const auto step = [](Builder& inner, const Values& arguments) {
      assignVariable(inner, arguments[0], applyScalar(inner, Add, readVariable(inner, arguments[0]), 1));
      return Values{};
    };
    branch(b, in[0], {count}, step, [](Builder&, const Values&) { return Values{}; });
    return Values{before, readVariable(b, count)};
  }));
  const auto run = [&](double condition) {
    const Tensors outputs = runOn(*session, {number(condition)});
    return std::pair{outputs[0].real(0), outputs[1].real(0)};
  };
  EXPECT_EQ(run(1), std::pair(0.0, 1.0));
  EXPECT_EQ(run(0), std::pair(1.0, 1.0));
  EXPECT_EQ(run(1), std::pair(1.0, 2.0));
  session->reset();
  EXPECT_EQ(run(0), std::pair(0.0, 0.0));
}

TEST(Stages, ABranchThatIsInvalidWaitsForItsCondition) {
  EXPECT_THROW(graphOf({number(0), counting({3})},
                       [](Builder& b, const Values& in) {
                         const auto halve = [](Builder& inner, const Values& x) {
                           return Values{reshapeTo(inner, x[0], {2, -1})};
                         };
                         return branch(b, in[0], {in[1]}, halve, [](Builder&, const Values& x) { return x; });
                       }),
               NotYetKnown);
}

/// Doubles a list until it has `limit` elements, and scans its lengths.
Values doubling(Builder& b, const Values& in) {
  return loop(b, {in[1], kNone, {in[0]}, {in[2]}}, [](Builder& inner, const Iteration& now) {
    const ValueId longer = concat(inner, {now.carried[0], now.carried[0]}, 0);
    const ValueId length = shapeOf(inner, longer);
    return IterationResults{apply(inner, Less, {length, now.captured[0]}), {longer}, {length}};
  });
}

TEST(Stages, ALoopEndsByItsLimitOrItsConditionAndMayChangeShapes) {
  const auto session = sessionOf(graphOf({counting({1}), number(0), number(0)}, &doubling));
  const auto lengths = [&](double iterations, double limit) {
    const Tensors outputs = runOn(*session, {counting({1}), number(iterations), number(limit)});
    EXPECT_EQ(outputs[0].shape()[0], 1 << outputs[1].shape()[0]);
    return valuesOf(outputs[1]);
  };
  EXPECT_EQ(lengths(3, 1000), (std::vector<double>{2, 4, 8}));
  EXPECT_EQ(lengths(99, 100), (std::vector<double>{2, 4, 8, 16, 32, 64, 128}));
  EXPECT_EQ(lengths(0, 100), std::vector<double>());
}

TEST(Stages, CarriedValuesMayTradePlaces) {
  const auto fibonacci = [](Builder& b, const Values& in) {
    return loop(b, {in[0], kNone, {b.list({0}), b.list({1})}}, [](Builder& inner, const Iteration& now) {
      return IterationResults{kNone, {now.carried[1], apply(inner, Add, now.carried)}};
    });
  };
  EXPECT_EQ(runOn(*sessionOf(graphOf({number(0)}, fibonacci)), {number(90)})[0].integer(0), 2880067194370816120);
}

TEST(Stages, NestedLoopsReadCapturedValuesAndPackedWeights) {
  Random random(2);
  const Tensor weight = random.tensor({8, 8}, 0.4);
  const auto recipe = [&](Builder& b, const Values& in) {
    const LoopInputs rows{b.list({3}), kNone, {}, {applyScalar(b, Multiply, in[0], 2), b.constant(weight)}};
    return loop(b, rows, [](Builder& outer, const Iteration& row) {
      const LoopInputs steps{row.number, kNone, {gather(outer, row.captured[0], row.number, 0)}, {row.captured[1]}};
      return IterationResults{kNone, {}, loop(outer, steps, [](Builder& inner, const Iteration& now) {
                                return IterationResults{kNone, {matMul(inner, now.carried[0], now.captured[0])}};
                              })};
    });
  };
  const auto unrolled = [&](Builder& b, const Values& in) {
    Values rows;
    for (int64_t i = 0; i < 3; ++i) {
      rows.push_back(applyScalar(b, Multiply, sliceAxis(b, in[0], 0, i, i + 1), 2));
      for (int64_t k = 0; k < i; ++k) rows.back() = matMul(b, rows.back(), b.constant(weight));
    }
    return Values{concat(b, rows, 0)};
  };
  const Tensor x = random.tensor({3, 2, 8});
  EXPECT_TRUE(isClose(runOn(*sessionOf(graphOf({x}, recipe)), {x})[0],
                      runOn(*sessionOf(graphOf({x}, unrolled), referenceOptions()), {x})[0]));
  EXPECT_FALSE(expectSameAsReference({x}, recipe).contains("pack"));
}

TEST(Stages, BothBranchesShareOnePackedWeight) {
  const Tensor x = counting({2, 8});
  const auto session = sessionOf(graphOf({number(0), x}, [](Builder& b, const Values& in) {
    const auto multiply = [](Builder& inner, const Values& both) { return Values{matMul(inner, both[0], both[1])}; };
    return branch(b, in[0], {in[1], b.constant(counting({8, 8}))}, multiply, multiply);
  }));
  const Call call = session->graph().call(session->graph().nodes.at(0));
  const auto weightOf = [](const Graph& graph) { return graph.values[graph.nodes.at(0).inputs[1]].prepared; };
  EXPECT_NE(weightOf(call.subgraph("then")), nullptr);
  EXPECT_EQ(weightOf(call.subgraph("then")), weightOf(call.subgraph("otherwise")));
}

TEST(Stages, ALoopThatNeverEndsYieldsAndCanBeLeft) {
  const auto session = sessionOf(graphOf({number(0)}, [](Builder& b, const Values& in) {
    return loop(b, {kNone, in[0], {in[0]}},
                [](Builder&, const Iteration& now) { return IterationResults{kNone, now.carried}; });
  }));
  session->bind(std::vector<Shape>{{1}})[0].setReal(0, 1);
  for (int i = 0; i < 100; ++i) EXPECT_EQ(session->advance(0), Progress::Yielded);
  EXPECT_EQ(runOn(*session, {number(0)})[0].real(0), 0);
}

TEST(Stages, AStateGrowsFromRunToRunUntilReset) {
  Model model{.format = "test", .inputs = {{"x", DType::Float32, {1}}}, .outputs = {{"sum"}}};
  model.graph = graphOf({counting({1}), Tensor(DType::Float32, {kUnknown})}, [](Builder& b, const Values& in) {
    const ValueId all = concat(b, {in[1], in[0]}, 0);
    return Values{reduce(b, all, Reduction::Sum, {0}, true), all};
  });
  model.states = {counting({0})};
  Session session(std::move(model), {}, sharedPool(), nullptr);
  session.open();
  EXPECT_TRUE(session.isStateful());
  for (int i = 1; i < 9; ++i) EXPECT_EQ(runOn(session, {tensorOf({1}, {2})})[0].real(0), 2 * i);
  session.reset();
  EXPECT_EQ(runOn(session, {tensorOf({1}, {2})})[0].real(0), 2);
}

TEST(Stages, WhatABodyAwaitsIsNotTakenForAValueOutside) {
  Graph graph;
  Builder b(graph);
  const ValueId condition = b.input(Tensor(DType::Bool));
  const auto awaits = [](Builder& inner, const Values& given) {
    inner.known(given[0], "a size");
    return given;
  };
  const auto neededBy = [](FunctionRef<void()> build) -> std::optional<ValueId> {
    try {
      build();
    } catch (const NotYetKnown& obstacle) {
      return obstacle.needed;
    }
    return std::nullopt;
  };
  EXPECT_EQ(neededBy([&] { ops::branch(b, condition, {condition}, awaits, awaits); }), kNone);
  const auto body = [&](Builder& inner, const ops::Iteration& now) {
    return ops::IterationResults{kNone, awaits(inner, now.carried)};
  };
  EXPECT_EQ(neededBy([&] { ops::loop(b, {kNone, kNone, {condition}}, body); }), kNone);
}

}  // namespace
}  // namespace ocellus::test
