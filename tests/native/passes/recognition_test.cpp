// That each exporter's spelling becomes one step with the same results, and that near misses stay as they are.
#include <cmath>
#include <limits>

#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/math_composites.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/state.h"
#include "ops/view.h"
#include "passes/passes.h"
#include "support/differential.h"

namespace ocellus::test {
namespace {

using namespace ops;
using enum Function;
using Steps = std::vector<std::string>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A value with operators, so that a spelling reads as a formula.
struct Term {
  Builder& b;
  ValueId id;

  Term with(ValueId other) const { return {b, other}; }
  Term number(double value) const { return with(b.scalar(value)); }
  Term then(Function function) const { return with(apply(b, function, {id})); }
  Term then(Function function, Term other) const { return with(apply(b, function, {id, other.id})); }
  Term operator+(Term other) const { return then(Add, other); }
  Term operator-(Term other) const { return then(Subtract, other); }
  Term operator*(Term other) const { return then(Multiply, other); }
  Term operator/(Term other) const { return then(Divide, other); }
  Term operator+(double other) const { return *this + number(other); }
  Term operator*(double other) const { return *this * number(other); }
  Term operator/(double other) const { return *this / number(other); }
  Term power(double exponent) const { return then(Power, number(exponent)); }
  Term where(Term condition, double otherwise) const {
    return with(apply(b, Select, {condition.id, id, b.scalar(otherwise)}));
  }

  Term mean(const Dims& axes = {-1}) const { return with(reduce(b, id, Reduction::Mean, axes, true)); }
  Term sum() const { return with(reduce(b, id, Reduction::Sum, {-1}, true)); }
  Term softmax(int64_t axis = -1) const { return with(ops::softmax(b, id, axis)); }
  Term as(const Dims& shape) const { return with(reshapeTo(b, id, shape)); }
  Term permuted(const Dims& order) const { return with(transpose(b, id, order)); }
  Term flipped() const { return with(swapLastAxes(b, id)); }
  Term times(Term other, bool transposed = false) const { return with(matMul(b, id, other.id, kNone, transposed)); }
};

using Terms = std::vector<Term>;
using Spelling = FunctionRef<Term(const Terms&)>;

Values spell(Builder& b, const Values& inputs, Spelling spelling) {
  Terms terms;
  for (const ValueId input : inputs) terms.push_back({b, input});
  return {spelling(terms).id};
}

Steps stepsOf(const Tensors& inputs, Spelling spelling) {
  const auto recipe = [&](Builder& b, const Values& in) { return spell(b, in, spelling); };
  expectSameAsReference(inputs, recipe);
  return kernelsOf(*sessionOf(graphOf(inputs, recipe)));
}

Tensors randomTensors(std::initializer_list<Shape> shapes) {
  Random random(1);
  Tensors tensors;
  for (const Shape& shape : shapes) tensors.push_back(random.tensor(shape, 2));
  return tensors;
}

TEST(Recognition, LayerAndRmsNorms) {
  using Norm = Term (*)(Term x, Term scale, Term shift);
  const std::pair<const char*, Norm> spellings[] = {
      {"PyTorch and Paddle",
       [](Term x, Term scale, Term shift) {
         const Term centred = x - x.mean();
         return centred / (centred.power(2).mean() + 1e-3).then(Sqrt) * scale + shift;
       }},
      {"centred twice, over two axes",
       [](Term x, Term scale, Term /*shift*/) {
         const Term variance = (x - x.mean({1, 2})).power(2).mean({2, 1});
         return scale.with(x.b.constant(counting({3, 6}))) * ((x - x.mean({1, 2})) * (variance + 1e-3).then(Rsqrt));
       }},
      {"by sums",
       [](Term x, Term /*scale*/, Term shift) {
         const Term centred = x - x.sum() / 6;
         return centred / ((centred * centred).sum() * (1.0 / 6) + 1e-3).power(0.5) + shift.as({1, 1, 6});
       }},
      {"tf2onnx",
       [](Term x, Term scale, Term shift) {
         const Term centred = x - x.mean();
         const Term factor = x.number(1) / ((centred * centred).mean() + 1e-3).then(Sqrt) * scale;
         return x * factor + (shift - x.mean() * factor);
       }},
      {"TFLite",
       [](Term x, Term scale, Term shift) {
         const Term factor = ((x - x.mean()).power(2).mean() + 1e-3).then(Rsqrt) * scale;
         return x * factor + (x.mean().then(Negate) * factor + shift);
       }},
      {"Llama", [](Term x, Term scale,
                   Term /*shift*/) { return scale * (x * (x.number(1) / (x.power(2).mean() + 1e-3).then(Sqrt))); }},
      {"Gemma", [](Term x, Term scale, Term /*shift*/) { return x * ((x * x).mean() + 1e-3).power(-0.5) * scale; }},
  };
  for (const auto& [name, norm] : spellings) {
    EXPECT_EQ(stepsOf(randomTensors({{2, 3, 6}, {6}, {6}}), [&](const Terms& in) { return norm(in[0], in[1], in[2]); }),
              Steps{"layer_norm"})
        << name;
  }
}

TEST(Recognition, WhatOnlyResemblesALayerNorm) {
  const Tensors inputs = randomTensors({{4, 4}, {4, 4}, {4, 1}});
  const auto deviation = [](Term x, const Dims& axes) { return (x.power(2).mean(axes) + 1e-3).then(Sqrt); };
  const auto norms = [&](Spelling spelling) { return std::ranges::count(stepsOf(inputs, spelling), "layer_norm"); };
  EXPECT_EQ(norms([&](const Terms& in) { return in[0] / deviation(in[0], {0}); }), 0);
  EXPECT_EQ(norms([&](const Terms& in) { return in[0] / deviation(in[1], {1}); }), 0);
  EXPECT_EQ(norms([&](const Terms& in) { return in[0] / deviation(in[0] - in[0].mean(), {1}); }), 0);
  // These are RMS norms with other work around them.
  EXPECT_EQ(norms([&](const Terms& in) { return (in[0] - in[0].mean({0})) / deviation(in[0] - in[0].mean({0}), {1}); }),
            1);
  EXPECT_EQ(stepsOf(inputs, [&](const Terms& in) { return in[0] / deviation(in[0], {1}) * in[2]; }),
            (Steps{"layer_norm", "elementwise"}));
}

TEST(Recognition, ANormIsNotMovedPastAWriteToItsInput) {
  const Tensors inputs{tensorOf({2}, {7, 1})};
  const Graph graph = graphOf(inputs, [](Builder& b, const Values& in) {
    const ValueId state = b.variable(tensorOf({2}, {0, 2}));
    const ValueId normal = standardize(b, state, {0}, 0);
    assignVariable(b, state, in[0]);
    return Values{apply(b, Multiply, {normal, in[0]})};
  });
  EXPECT_TRUE(isClose(runOn(*sessionOf(graph), inputs)[0], tensorOf({2}, {-7, 1})));
}

TEST(Recognition, Gelus) {
  using Activation = Term (*)(Term x);
  const auto functionOf = [](Activation activation) {
    const Tensors inputs{tensorOf({9}, {-kInfinity, -30, -2.5, -0.3, 0, 0.01, 1, 4, kInfinity})};
    const auto recipe = [&](Builder& b, const Values& in) { return Values{activation({b, in[0]}).id}; };
    expectSameAsReference(inputs, recipe);
    const Graph graph = simplifyModel(graphOf(inputs, recipe));
    return graph.nodes.size() == 1 ? soleFunction(graph.nodes.data()) : std::nullopt;
  };
  EXPECT_EQ(functionOf([](Term x) { return x * ((x / 1.4142135).then(Erf) + 1) * 0.5; }), Gelu);
  EXPECT_EQ(functionOf([](Term x) { return x * 0.5 * ((x * 0.70710677).then(Erf) + 1); }), Gelu);
  EXPECT_EQ(functionOf([](Term x) { return ((x / 1.4142135).then(Erf) * 0.5 + 0.5) * x; }), Gelu);
  EXPECT_EQ(functionOf([](Term x) { return x * 0.5 * (x.number(1) - (x.then(Negate) * 0.70710677).then(Erf)); }), Gelu);
  EXPECT_EQ(functionOf([](Term x) { return x * 0.5 * (((x + x.power(3) * 0.044715) * 0.79788458).then(Tanh) + 1); }),
            GeluTanh);
  EXPECT_EQ(functionOf([](Term x) { return x * ((x * 0.79788456 * (x * 0.044715 * x + 1)).then(Tanh) + 1) / 2; }),
            GeluTanh);

  EXPECT_EQ(functionOf([](Term x) { return x * ((x / 1.4).then(Erf) + 1) * 0.5; }), std::nullopt);
  EXPECT_EQ(functionOf([](Term x) { return x * ((x / 1.4142135).then(Tanh) + 1) * 0.5; }), std::nullopt);
  EXPECT_EQ(functionOf([](Term x) { return x * ((x / 1.4142135).then(Erf) + 2) * 0.5; }), std::nullopt);
}

TEST(Recognition, HardSwishes) {
  using Activation = Term (*)(Term x);
  static constexpr auto kUpTo = [](Term x, double top) { return x.with(clamp(x.b, x.id, 0, top)); };
  const auto isRecognized = [](Activation activation) {
    const Tensors inputs{tensorOf({8}, {-30, -3, -2.5, -0.3, 0, 1, 3, 4})};
    const auto recipe = [&](Builder& b, const Values& in) { return Values{activation({b, in[0]}).id}; };
    expectSameAsReference(inputs, recipe);
    const Graph graph = simplifyModel(graphOf(inputs, recipe));
    return graph.nodes.size() == 1 && soleFunction(graph.nodes.data()) == HardSwish;
  };
  EXPECT_TRUE(isRecognized([](Term x) { return x * kUpTo(x + 3, 6) / 6; }));
  EXPECT_TRUE(isRecognized([](Term x) { return kUpTo(x + 3, 6) * 0.16666667 * x; }));
  EXPECT_TRUE(isRecognized([](Term x) { return x * kUpTo(x * 0.16666667 + 0.5, 1); }));

  EXPECT_FALSE(isRecognized([](Term x) { return x * kUpTo(x * 0.2 + 0.5, 1); }));
  EXPECT_FALSE(isRecognized([](Term x) { return x * kUpTo(x + 3, 6); }));
  EXPECT_FALSE(isRecognized([](Term x) { return x * kUpTo(x + 2, 6) / 6; }));
}

/// Two sequences of 5 queries and 7 keys, with 3 heads of depth 4, and then any others.
Tensors attentionInputs(std::initializer_list<Tensor> others = {}) {
  Tensors inputs = randomTensors({{2, 5, 12}, {2, 7, 12}, {2, 7, 12}});
  inputs.insert(inputs.end(), others);
  return inputs;
}

Term heads(Term x) { return x.as({2, -1, 3, 4}).permuted({0, 2, 1, 3}); }
Term joined(Term x) { return x.permuted({0, 2, 1, 3}).as({2, 5, -1}); }
Term products(const Terms& in) { return heads(in[0]).times(heads(in[1]).flipped()); }
Term weighted(Term weights, const Terms& in) { return joined(weights.times(heads(in[2]))); }

/// For [2, 1, 1, 7]: the second sequence is masked altogether.
Tensor paddingMask(double seen, double hidden, DType dtype = DType::Float32) {
  std::vector<double> values(14, hidden);
  std::fill_n(values.begin(), 4, seen);
  return tensorOf({2, 1, 1, 7}, values, dtype);
}

TEST(Recognition, EagerAttentionKeepsWhatAFullyMaskedRowGives) {
  for (const double hidden : {-3.4028234e38, -kInfinity}) {
    EXPECT_EQ(stepsOf(attentionInputs({paddingMask(0, hidden)}),
                      [](const Terms& in) { return weighted((products(in) / 2 + in[3]).softmax(), in); }),
              Steps{"attention"});
    EXPECT_EQ(
        stepsOf(attentionInputs({paddingMask(1, 0, DType::Bool), Random(2).tensor({3, 5, 7})}),
                [&](const Terms& in) { return weighted((in[4] + products(in).where(in[3], hidden)).softmax(), in); })
            .back(),
        "attention");
  }
}

TEST(Recognition, ExportedSdpa) {
  const Steps steps = stepsOf(attentionInputs({paddingMask(0, -kInfinity)}), [](const Terms& in) {
    const Term keys = heads(in[1]).as({6, 7, 4}).flipped().as({2, 3, 4, 7});
    const Term weights = ((heads(in[0]) * 0.7).times(keys * 0.7) + in[3]).softmax();
    return weighted(weights.with(apply(weights.b, Select, {weights.then(IsNan).id, weights.number(0).id, weights.id})),
                    in);
  });
  EXPECT_EQ(steps, Steps{"attention"});
}

TEST(Recognition, AttentionWithItsHeadsFoldedIntoTheBatch) {
  const Steps steps = stepsOf(attentionInputs({paddingMask(0, -3)}), [](const Terms& in) {
    const Term scores = (heads(in[0]) * 0.5).as({6, 5, 4}).times(heads(in[1]).as({6, 7, 4}), true);
    const Term weights = (scores.as({2, 3, 5, 7}) + in[3]).as({6, 5, 7}).softmax();
    return joined(weights.times(heads(in[2]).as({6, 7, 4})).as({2, 3, 5, 4}));
  });
  EXPECT_EQ(steps, Steps{"attention"});
}

TEST(Recognition, AttentionOnOneProjectionAsPaddleAndTimmWriteIt) {
  const Steps steps = stepsOf(randomTensors({{2, 5, 36}}), [](const Terms& in) {
    const Term all = in[0].as({2, 5, 3, 3, 4}).permuted({2, 0, 3, 1, 4});
    const auto part = [&](int i) { return all.with(gather(all.b, all.id, all.b.scalar(i, DType::Int64), 0)); };
    return joined((part(0) * 0.5).times(part(1).flipped()).softmax().times(part(2)));
  });
  EXPECT_EQ(steps, Steps{"attention"});
}

TEST(Recognition, AttentionWithRepeatedKeyHeadsAndACap) {
  const Steps steps = stepsOf(randomTensors({{2, 5, 24}, {2, 3, 7, 4}, {2, 3, 7, 4}}), [](const Terms& in) {
    const auto repeated = [](Term x) {
      return x.with(expand(x.b, x.as({2, 3, 1, 7, 4}).id, x.b.list({2, 3, 2, 7, 4}))).as({2, 6, 7, 4});
    };
    const Term scores = in[0].as({2, 5, 6, 4}).permuted({0, 2, 1, 3}).times(repeated(in[1]).flipped());
    return joined(((scores / 3).then(Tanh) * 3).softmax().times(repeated(in[2])));
  });
  EXPECT_EQ(steps, Steps{"attention"});
}

TEST(Recognition, AttentionWithTransposedScores) {
  const Tensors inputs = attentionInputs({paddingMask(0, -3)});
  EXPECT_EQ(stepsOf(inputs,
                    [](const Terms& in) {
                      return weighted((heads(in[1]).times(heads(in[0]), true).flipped() + in[3]).softmax(), in);
                    }),
            Steps{"attention"});
  EXPECT_EQ(stepsOf(inputs,
                    [](const Terms& in) {
                      return joined(heads(in[2]).flipped().times(products(in).softmax().flipped()).flipped());
                    }),
            Steps{"attention"});
}

TEST(Recognition, AttentionBroadcastsAsItsProductsDid) {
  for (const Shape& mask : {Shape{2, 1, 5, 7}, {3, 2, 1, 1, 7}, {3, 1, 4, 5, 1}, {4, 1, 7}, {}}) {
    const Steps steps = stepsOf(randomTensors({{3, 2, 4, 5, 8}, {2, 1, 8, 7}, {3, 1, 4, 7, 6}, mask}),
                                [](const Terms& in) { return (in[0].times(in[1]) + in[3]).softmax().times(in[2]); });
    EXPECT_EQ(std::ranges::count(steps, "attention"), 1);
  }
}

TEST(Recognition, AttentionWaitsForTheSizesOfItsMask) {
  const Tensors types = attentionInputs({Tensor(DType::Float32, {kUnknown, 1, kUnknown, kUnknown})});
  const auto session = sessionOf(graphOf(types, [](Builder& b, const Values& in) {
    return spell(b, in, [](const Terms& x) { return weighted((products(x) + x[3]).softmax(), x); });
  }));
  runOn(*session, attentionInputs({paddingMask(0, -3)}));
  EXPECT_EQ(kernelsOf(*session), Steps{"attention"});
}

TEST(Recognition, ASoftmaxOverTheQueriesIsNotAttention) {
  const Steps steps = stepsOf(attentionInputs(), [](const Terms& in) { return weighted(products(in).softmax(2), in); });
  EXPECT_EQ(std::ranges::count(steps, "attention"), 0);
}

}  // namespace
}  // namespace ocellus::test
