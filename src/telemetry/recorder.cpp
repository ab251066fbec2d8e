#include "telemetry/recorder.h"

#include "base/clock.h"

namespace ocellus::telemetry {

double nowMicroseconds() { return static_cast<double>(steadyNanoseconds()) / 1000; }

void Recorder::reportEvent(std::string_view name, Status status) {
  events_.push_back({.name = name, .source = status.source, .code = status.code});
}

void Recorder::reportOperatorEvent(const OperatorId& id, Status status) {
  events_.push_back({.name = id.kernel, .source = status.source, .code = status.code, .step = id});
}

void Recorder::reportSettings(std::string_view name, const Settings& settings) {
  events_.push_back({.name = name, .source = sourceOf(settings), .settings = settings});
}

uint32_t Recorder::beginOperator(const OperatorId& id) {
  open_.push_back({id, nowMicroseconds()});
  return static_cast<uint32_t>(open_.size() - 1);
}

void Recorder::endOperator(uint32_t handle) {
  if (handle >= open_.size()) return;
  reportMeasuredOperator(open_[handle].id, nowMicroseconds() - open_[handle].start);
  open_.erase(open_.begin() + handle, open_.end());
}

void Recorder::reportMeasuredOperator(const OperatorId& id, double microseconds) {
  events_.push_back({.name = id.kernel, .source = id.source, .step = id, .microseconds = microseconds});
}

}  // namespace ocellus::telemetry
