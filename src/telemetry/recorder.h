#pragma once

#include <optional>
#include <utility>

#include "telemetry/sink.h"

namespace ocellus::telemetry {

/// At least one of `code`, `settings` and `microseconds` is set.
struct Event {
  std::string_view name;
  Source source;
  std::optional<uint32_t> code = std::nullopt;
  std::optional<Settings> settings = std::nullopt;
  std::optional<OperatorId> step = std::nullopt;
  std::optional<double> microseconds = std::nullopt;
};

/// Keeps events until they are taken, so that no user code runs in the middle of a run.
class Recorder final : public Sink {
 public:
  std::vector<Event> take() { return std::exchange(events_, {}); }

  void reportEvent(std::string_view name, Status status) override;
  void reportOperatorEvent(const OperatorId& id, Status status) override;
  void reportSettings(std::string_view name, const Settings& settings) override;
  uint32_t beginOperator(const OperatorId& id) override;
  void endOperator(uint32_t handle) override;
  void reportMeasuredOperator(const OperatorId& id, double microseconds) override;

 private:
  struct Open {
    OperatorId id;
    double start;
  };

  std::vector<Event> events_;
  std::vector<Open> open_;
};

/// From a clock that never goes back.
double nowMicroseconds();

}  // namespace ocellus::telemetry
