#include "base/error.h"
#include "plan/plan.h"
#include "telemetry/recorder.h"

namespace ocellus {

Progress Run::advance(double milliseconds, telemetry::Sink* sink) {
  const bool timed = milliseconds != kNoTimeLimit;
  const double deadline = timed ? telemetry::nowMicroseconds() + milliseconds * 1000 : 0;
  while (next_ < plan_->steps.size()) {
    runStep(sink);
    if (++next_ < plan_->steps.size() && timed && telemetry::nowMicroseconds() >= deadline) return Progress::Yielded;
  }
  return Progress::Done;
}

void Run::runStep(telemetry::Sink* sink) const {
  const Step& step = *plan_->steps[next_];
  const telemetry::OperatorId id{step.kernel, step.source, next_};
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
