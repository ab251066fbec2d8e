#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/reduction.h"
#include "ops/view.h"
#include "support/sessions.h"
#include "telemetry/recorder.h"

namespace ocellus::test {
namespace {

using namespace ops;
using telemetry::Event;
using telemetry::Source;
using telemetry::Status;

/// Three steps: the mean over axis 1 of |x|, doubled.
Graph threeSteps(const Shape& shape) {
  return graphOf({Tensor(DType::Float32, shape)}, [](Builder& b, const Values& in) {
    return Values{
        applyScalar(b, Function::Multiply, reduce(b, apply(b, Function::Abs, in), Reduction::Mean, {1}, false), 2)};
  });
}

TEST(Session, ManyShapesInARowEachGiveTheirOwnResult) {
  const auto session = sessionOf(threeSteps({1, kUnknown}));
  Random random(1);
  for (int i = 0; i < 60; ++i) {
    const int64_t width = random.between(1, 9) * (1 + i / 10);
    EXPECT_NEAR(runOn(*session, {counting({1, width})})[0].real(0), static_cast<double>(width - 1), 1e-4);
  }
}

TEST(Session, AWrongShapeIsNamedAndTheNextRunWorks) {
  const auto session = sessionOf(threeSteps({1, kUnknown}));
  EXPECT_TRUE(failsWith(ErrorCode::InvalidInput, "[2, 3], but the model takes [1, -1]",
                        [&] { runOn(*session, {counting({2, 3})}); }));
  EXPECT_TRUE(failsWith(ErrorCode::InvalidInput, "no input shapes", [&] { session->advance(); }));
  EXPECT_EQ(runOn(*session, {counting({1, 3})})[0].real(0), 2);
}

TEST(Session, SizesThatDoNotWorkOutAreTheCallersFault) {
  const auto session = sessionOf(graphOf({Tensor(DType::Float32, {kUnknown})}, [](Builder& b, const Values& in) {
    return Values{reshapeTo(b, in[0], {2, -1})};
  }));
  EXPECT_TRUE(failsWith(ErrorCode::InvalidInput, "cannot reshape [5]", [&] { runOn(*session, {counting({5})}); }));
}

TEST(Session, AHugeShapeIsRefusedBeforeMemoryIsTaken) {
  const auto session = sessionOf(threeSteps({kUnknown, kUnknown}));
  EXPECT_TRUE(
      failsWith(ErrorCode::LimitExceeded, "2 GiB", [&] { session->bind(std::vector<Shape>{{1 << 20, 1 << 20}}); }));
}

TEST(Session, EmptyTensorsRun) {
  EXPECT_EQ(runOn(*sessionOf(threeSteps({kUnknown, 3})), {counting({0, 3})})[0].shape(), Shape{0});
}

TEST(Session, ARunCanYieldAfterEachStepAndResume) {
  const auto session = sessionOf(threeSteps({1, 3}));
  std::ranges::copy(std::array{1.0F, -2.0F, 6.0F}, session->plans()[0]->inputs[0].floats());
  EXPECT_EQ(session->advance(0), Progress::Yielded);
  EXPECT_EQ(session->advance(0), Progress::Yielded);
  EXPECT_EQ(session->advance(0), Progress::Done);
  EXPECT_EQ(session->plans()[0]->outputs[0].real(0), 6);
}

TEST(Telemetry, AStatusPacksItsSourceIntoTheUpperHalf) {
  EXPECT_EQ(Status().packed(), 4294967296U);
  EXPECT_EQ((Status{Source::WebGpu, 7}.packed()), 3 * 4294967296U + 7);
}

TEST(Telemetry, ReportsSettingsThenEachStepThenTheStatus) {
  telemetry::Recorder recorder;
  const auto session = sessionOf(threeSteps({1, 3}), {}, &recorder);
  const std::vector<Event> loading = recorder.take();
  ASSERT_EQ(loading.size(), 3U);
  EXPECT_EQ(loading[2].code, Status::kOk);
  EXPECT_EQ(loading[0].source, Source::Interpreter);
  EXPECT_EQ(std::get<telemetry::CpuSettings>(loading[1].settings.value()).steps, 3U);

  runOn(*session, {counting({1, 3})});
  const std::vector<Event> running = recorder.take();
  ASSERT_EQ(running.size(), 4U);
  EXPECT_EQ(running[1].name, "reduce");
  EXPECT_EQ(running[1].step.value().index, 1U);
  EXPECT_GE(running[1].microseconds.value(), 0);
  EXPECT_EQ(running[3].code, Status::kOk);
}

TEST(Telemetry, ReportsACancelledRun) {
  telemetry::Recorder recorder;
  const auto session = sessionOf(threeSteps({1, 3}), {}, &recorder);
  session->advance(0);
  session->cancel();
  EXPECT_EQ(recorder.take().back().code, Status::kCancelled);
}

TEST(Telemetry, NamesTheStepThatFailedAndTheNextRunStartsAfresh) {
  telemetry::Recorder recorder;
  const auto index = [](double value) { return tensorOf({1}, {value}, DType::Int64); };
  const auto recipe = [](Builder& b, const Values& in) {
    return Values{gather(b, b.constant(counting({3})), in[0], 0)};
  };
  const auto session = sessionOf(graphOf({index(0)}, recipe), {}, &recorder);
  EXPECT_TRUE(failsWith(ErrorCode::InvalidInput, "index 3", [&] { runOn(*session, {index(3)}); }));
  const std::vector<Event> events = recorder.take();
  EXPECT_EQ(events[events.size() - 2].step.value().kernel, "gather");
  EXPECT_EQ(events.back().code, Status::kError);
  EXPECT_EQ(runOn(*session, {index(-1)})[0].real(0), 2);
}

}  // namespace
}  // namespace ocellus::test
