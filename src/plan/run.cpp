#include "base/error.h"
#include "plan/plan.h"
#include "telemetry/recorder.h"

namespace ocellus {

Deadline::Deadline(double milliseconds)
    : microseconds_(milliseconds == kNever ? kNever : telemetry::nowMicroseconds() + milliseconds * 1000) {}

bool Deadline::hasPassed() const { return microseconds_ != kNever && telemetry::nowMicroseconds() >= microseconds_; }

Progress Run::advance(const Deadline& deadline, telemetry::Sink* sink) {
  while (next_ < plan_->steps.size()) {
    runStep(sink);
    if (++next_ < plan_->steps.size() && deadline.hasPassed()) return Progress::Yielded;
  }
  return Progress::Done;
}

void Run::runStep(telemetry::Sink* sink) const {
  const Step& step = *plan_->steps[next_];
  const telemetry::OperatorId id{step.kernel, step.source, firstIndex_ + next_, subgraph_};
  const uint32_t handle = sink ? sink->beginOperator(id) : 0;
  try {
    step.run();
  } catch (const Error& error) {
    if (sink) {
      sink->endOperator(handle);
      sink->reportOperatorEvent(id, {step.source, telemetry::Status::kError});
    }
    fail(error.code(), plan_->graph.describe(step.origins), ": ", error.what());
  }
  if (sink) sink->endOperator(handle);
}

}  // namespace ocellus
