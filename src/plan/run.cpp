#include <utility>

#include "plan/plan.h"
#include "telemetry/recorder.h"

namespace ocellus {

Deadline::Deadline(double milliseconds)
    : microseconds_(milliseconds == kNever ? kNever : telemetry::nowMicroseconds() + milliseconds * 1000) {}

bool Deadline::hasPassed() const { return microseconds_ != kNever && telemetry::nowMicroseconds() >= microseconds_; }

Progress Run::advance(const Deadline& deadline, telemetry::Sink* sink) {
  if (waitingSince_) finishStep(sink);
  while (next_ < plan_->steps.size()) {
    const Step& step = *plan_->steps[next_];
    if (step.pace == Step::Pace::Waits) {
      waitingSince_ = sink ? telemetry::nowMicroseconds() : 0;
      step.run();
      return Progress::Waiting;
    }
    if (step.pace == Step::Pace::AtOnce) runStep(sink);
    ++next_;
    if (step.pace == Step::Pace::AtOnce && next_ < plan_->steps.size() && deadline.hasPassed())
      return Progress::Yielded;
  }
  return Progress::Done;
}

telemetry::OperatorId Run::idOfStep() const {
  const Step& step = *plan_->steps[next_];
  return {step.kernel, step.source, firstIndex_ + next_, subgraph_};
}

void Run::runStep(telemetry::Sink* sink) const {
  const uint32_t handle = sink ? sink->beginOperator(idOfStep()) : 0;
  try {
    plan_->steps[next_]->run();
  } catch (const Error& error) {
    if (sink) sink->endOperator(handle);
    failInStep(error, sink);
  }
  if (sink) sink->endOperator(handle);
}

void Run::finishStep(telemetry::Sink* sink) {
  const double start = std::exchange(waitingSince_, std::nullopt).value();
  try {
    plan_->steps[next_]->finish();
  } catch (const Error& error) {
    failInStep(error, sink);
  }
  if (sink) sink->reportMeasuredOperator(idOfStep(), telemetry::nowMicroseconds() - start);
  ++next_;
}

void Run::failInStep(const Error& error, telemetry::Sink* sink) const {
  const Step& step = *plan_->steps[next_];
  if (sink) sink->reportOperatorEvent(idOfStep(), {step.source, telemetry::Status::kError});
  // The error of a whole batch names its node itself.
  fail(error.code(), step.pace == Step::Pace::Waits ? "" : plan_->graph.describe(step.origins) + ": ", error.what());
}

}  // namespace ocellus
