#include "plan/memory_plan.h"

#include "ops/elementwise.h"
#include "ops/movement.h"
#include "ops/view.h"
#include "support/sessions.h"

namespace ocellus::test {
namespace {

using namespace ops;

MemoryPlan planOf(const Graph& graph) {
  return planMemory(graph, [](const Node& node) { return !isReshaping(node); });
}

ValueId negate(Builder& b, ValueId x) { return apply(b, Function::Negate, {x}); }

const Allocation& allocationOf(const MemoryPlan& plan, ValueId value) {
  return *std::ranges::find(plan.allocations, plan.placements[value].root, &Allocation::root);
}

struct ViewCase {
  const Operator* op;
  ValueId (*build)(Builder& b, ValueId x);
};

// Each takes a [1, 4, 16].
const ViewCase kViews[] = {
    {&kReshape, [](Builder& b, ValueId x) { return reshapeTo(b, x, {8, 8}); }},
    {&kSqueeze, [](Builder& b, ValueId x) { return squeeze(b, x, {0}); }},
    {&kUnsqueeze, [](Builder& b, ValueId x) { return unsqueeze(b, x, {1}); }},
    {&kTranspose, [](Builder& b, ValueId x) { return transpose(b, x, {1, 0, 2}); }},
    {&kSlice, [](Builder& b, ValueId x) { return sliceAxis(b, x, 1, 1, 3); }},
    {&kExpand, [](Builder& b, ValueId x) { return expand(b, x, b.list({1, 1, 4, 16})); }},
};

/// Node 0 makes the source and node 1 the view, which is not read until node 4.
Graph graphWithView(const ViewCase& view) {
  return graphOf({counting({1, 4, 16})}, [&](Builder& b, const Values& in) {
    const ValueId viewed = view.build(b, negate(b, in[0]));
    const ValueId between = negate(b, negate(b, in[0]));
    return Values{between, negate(b, viewed)};
  });
}

// This fails if a view's signature loses its alias annotation.
TEST(MemoryPlan, AViewSharesItsSourceAndKeepsItAlive) {
  for (const ViewCase& view : kViews) {
    SCOPED_TRACE(view.op->name());
    const Graph graph = graphWithView(view);
    const MemoryPlan plan = planOf(graph);
    const ValueId source = graph.nodes[0].output();
    EXPECT_EQ(plan.placements[graph.nodes[1].output()].root, source);
    EXPECT_EQ(allocationOf(plan, source).lastUse, 4U);
  }
}

TEST(MemoryPlan, WithoutTheAnnotationTheSameOperatorIsACopy) {
  const Operator unannotated{.signature = "reshape(Tensor x, Tensor shape, *, ZeroSize zero) -> Tensor",
                             .infer = kReshape.infer,
                             .regions = kReshape.regions};
  Graph graph = graphWithView(kViews[0]);
  graph.nodes[1].op = &unannotated;
  const MemoryPlan plan = planOf(graph);
  EXPECT_NE(plan.placements[graph.nodes[1].output()].root, plan.placements[graph.nodes[0].output()].root);
  EXPECT_EQ(allocationOf(plan, graph.nodes[0].output()).lastUse, 1U);
}

TEST(MemoryPlan, ANodeThatWorksInPlaceTakesOverOnlyADeadInput) {
  const Graph graph = graphOf({counting({256})}, [](Builder& b, const Values& in) {
    const ValueId kept = apply(b, Function::Exp, {in[0]});
    return Values{apply(b, Function::Add, {apply(b, Function::Tanh, {kept}), reshapeTo(b, kept, {1, 256})})};
  });
  const MemoryPlan plan = planMemory(
      graph, [](const Node&) { return false; }, true, [](const Node& node) { return node.op == &kElementwise; });
  const auto rootOf = [&](size_t node) { return plan.placements[graph.nodes[node].output()].root; };
  EXPECT_EQ(rootOf(0), graph.inputs[0]);
  EXPECT_NE(rootOf(1), rootOf(0));
  EXPECT_EQ(plan.arenaBytes, 2 * 1024);
}

TEST(MemoryPlan, AChainNeedsTwoBuffers) {
  const Graph graph = graphOf({counting({256})}, [](Builder& b, const Values& in) {
    ValueId x = in[0];
    for (int i = 0; i < 9; ++i) x = negate(b, x);
    return Values{x};
  });
  EXPECT_EQ(planOf(graph).arenaBytes, 2 * 1024);
}

TEST(MemoryPlan, ProducersWriteStraightIntoAConcatenation) {
  const Graph graph = graphOf({counting({5, 2}), counting({5, 3})}, [](Builder& b, const Values& in) {
    const ValueId left = negate(b, in[0]);
    return Values{concat(b, {left, negate(b, in[1])}, 1)};
  });
  const Placement second = planOf(graph).placements[graph.nodes[1].output()];
  EXPECT_EQ(second.root, graph.outputs[0]);
  EXPECT_EQ(second.offset, 8);
  EXPECT_EQ(second.pitch, 5);
}

TEST(MemoryPlan, AnOutputIsAlwaysDense) {
  const Graph graph =
      graphOf({counting({5, 4})}, [](Builder& b, const Values& in) { return Values{sliceAxis(b, in[0], 1, 1, 3)}; });
  EXPECT_EQ(planOf(graph).placements[graph.outputs[0]].pitch, 2);
}

TEST(MemoryPlan, BuffersThatAreLiveTogetherNeverOverlap) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const MemoryPlan plan = planOf(graphOf({counting({400})}, [&](Builder& b, const Values& in) {
      Values values = in;
      const auto any = [&] { return values[random.between(0, std::ssize(values) - 1)]; };
      for (int i = 0; i < 25; ++i)
        values.push_back(negate(b, sliceAxis(b, concat(b, {any(), any()}, 0), 0, 0, random.between(1, 400))));
      return Values{values.back()};
    }));
    for (const Allocation& a : plan.allocations) {
      for (const Allocation& b : plan.allocations) {
        const int64_t distance = plan.arenaOffsets[b.root] - plan.arenaOffsets[a.root];
        const bool together = a.firstUse <= b.lastUse && b.firstUse <= a.lastUse;
        ASSERT_FALSE(a.root != b.root && together && distance >= 0 && distance < a.bytes) << seed;
      }
    }
  }
}

}  // namespace
}  // namespace ocellus::test
