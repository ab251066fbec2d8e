// Subgraphs, variables and recurrent layers.
#include <cmath>

#include "import/tflite_writer.h"

namespace ocellus::test::tflite_files {
namespace {

/// Adds each input to a total, which starts at 100.
File accumulator() {
  Tflite m;
  const int32_t x = m.tensor("x", {1}), total = m.tensor("total", {1}), y = m.tensor("y", {1});
  m.op(Builtin::CALL_ONCE, {}, {}, Options::CallOnce, CreateCount(m.fbb, 1).Union());
  const int32_t handle = m.handle("total");
  m.op(Builtin::READ_VARIABLE, {handle}, {total});
  m.op(Builtin::ADD, {total, x}, {y});
  m.op(Builtin::ASSIGN_VARIABLE, {handle, y}, {});
  m.endSubgraph({x}, {y});
  m.op(Builtin::ASSIGN_VARIABLE, {m.handle("total"), m.constant({1}, {100})}, {});
  return m.file({}, {});
}

TEST(TfliteState, VariablesLastUntilAReset) {
  const auto session = loadBytes(accumulator());
  const auto add = [&](double x) { return runOn(*session, {tensorOf({1}, {x})})[0].real(0); };
  EXPECT_TRUE(session->isStateful());
  EXPECT_EQ(add(1), 101);
  EXPECT_EQ(add(2), 103);
  session->reset();
  EXPECT_EQ(add(4), 104);
}

/// Counts its input down, and adds each count to a variable whose handle the loop carries.
File countdown() {
  Tflite m;
  const auto addParameters = [&] { return Indices{m.tensor("n", {1}), m.tensor("handle", {}, ElementType::Resource)}; };
  const int32_t x = m.tensor("x", {1}), handle = m.handle("total"), y = m.tensor("y", {1});
  const Indices last = addParameters();
  m.op(Builtin::WHILE, {x, handle}, last, Options::Loop, CreateLoop(m.fbb, 1, 2).Union());
  m.op(Builtin::READ_VARIABLE, {last[1]}, {y});
  m.endSubgraph({x}, {y});

  const Indices tested = addParameters();
  const int32_t more = m.tensor("more", {1}, ElementType::Bool);
  m.op(Builtin::GREATER, {tested[0], m.constant({}, {0})}, {more});
  m.endSubgraph(tested, {more});

  const Indices now = addParameters();
  const int32_t before = m.tensor("before", {1}), after = m.tensor("after", {1}), next = m.tensor("next", {1});
  m.op(Builtin::READ_VARIABLE, {now[1]}, {before});
  m.op(Builtin::ADD, {before, now[0]}, {after});
  m.op(Builtin::ASSIGN_VARIABLE, {now[1], after}, {});
  m.op(Builtin::SUB, {now[0], m.constant({}, {1})}, {next});
  return m.file(now, {next, now[1]});
}

TEST(TfliteState, ALoopChangesAVariable) {
  const auto session = loadBytes(countdown());
  const auto run = [&](double n) { return runOn(*session, {tensorOf({1}, {n})})[0].real(0); };
  EXPECT_EQ(run(4), 10);
  EXPECT_EQ(run(0), 10);
  EXPECT_EQ(run(2), 13);
  session->reset();
  EXPECT_EQ(run(1), 1);
}

File choice(int32_t otherwise) {
  Tflite m;
  const int32_t x = m.tensor("x", {1}), isSmall = m.tensor("small", {1}, ElementType::Bool), y = m.tensor("y");
  m.op(Builtin::LESS, {x, m.constant({}, {5})}, {isSmall});
  m.op(Builtin::IF, {isSmall, x}, {y}, Options::Branches, CreateBranches(m.fbb, 1, otherwise).Union());
  m.endSubgraph({x}, {y});
  const int32_t value = m.tensor("value", {1}), squared = m.tensor("squared");
  m.op(Builtin::SQUARE, {value}, {squared});
  m.endSubgraph({value}, {squared});
  const int32_t same = m.tensor("same", {1});
  return m.file({same}, {same});
}

TEST(TfliteState, ABranchFollowsItsCondition) {
  EXPECT_TRUE(gives(choice(2), tensorOf({1}, {3}), tensorOf({1}, {9})));
  EXPECT_TRUE(gives(choice(2), tensorOf({1}, {7}), tensorOf({1}, {7})));
  EXPECT_TRUE(loadFailsWith(choice(3), InvalidModel, "no subgraph number 3"));
  EXPECT_TRUE(loadFailsWith(choice(0), LimitExceeded, "nested"));
}

/// One cell, in which every weight is 1 and every bias 0. A projection doubles its output.
File lstm(bool projects) {
  Tflite m;
  const int32_t x = m.tensor("x", {1, 2, 1}), w = m.constant({1, 1}, {1}), zero = m.constant({1}, {0}),
                y = m.tensor("y");
  const int32_t projection = projects ? m.constant({1, 1}, {2}) : -1;
  m.op(Builtin::UNIDIRECTIONAL_SEQUENCE_LSTM, {x,
                                               w,
                                               w,
                                               w,
                                               w,
                                               w,
                                               w,
                                               w,
                                               w,
                                               -1,
                                               -1,
                                               -1,
                                               zero,
                                               zero,
                                               zero,
                                               zero,
                                               projection,
                                               -1,
                                               m.variable({1, 1}),
                                               m.variable({1, 1})},
       {y}, Options::SequenceLstm, CreateSequenceLstm(m.fbb, wire::Activation::Tanh).Union());
  return m.file({x}, {y});
}

TEST(TfliteState, AnLstmGoesOnWhereTheLastRunStopped) {
  for (const bool projects : {false, true}) {
    const auto session = loadBytes(lstm(projects));
    double hidden = 0;
    double cell = 0;
    for (const int64_t steps : {2, 3}) {
      const ocellus::Tensor y = runOn(*session, {counting({1, steps, 1})})[0];
      for (size_t step = 0; step < y.count(); ++step) {
        const double sum = static_cast<double>(step) + hidden;
        const double gate = 1 / (1 + std::exp(-sum));
        cell = gate * (cell + std::tanh(sum));
        hidden = gate * std::tanh(cell) * (projects ? 2 : 1);
        EXPECT_NEAR(y.real(step), hidden, 1e-5);
      }
    }
    session->reset();
    EXPECT_EQ(runOn(*session, {counting({1, 1, 1})})[0].real(0), 0);
  }
}

TEST(TfliteState, SurvivesDamage) {
  for (const File& file : {accumulator(), countdown(), choice(2), lstm(false), lstm(true)}) {
    expectCorruptCopiesToBeHandled(file);
  }
}

}  // namespace
}  // namespace ocellus::test::tflite_files
