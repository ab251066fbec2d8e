// A model made ready for one set of input shapes: a flat list of steps, which run with no
// allocation, name look-up or shape logic.
#pragma once

#include <limits>
#include <memory>

#include "base/error.h"
#include "graph/graph.h"
#include "telemetry/sink.h"

namespace ocellus {

class Step {
 public:
  enum class Pace : uint8_t {
    AtOnce,
    /// A device does it, as part of the next step that waits.
    InBatch,
    /// `run` sets work up for the embedder, and `finish` follows once that is done.
    Waits,
  };

  virtual ~Step() = default;
  virtual void run() const = 0;
  virtual void finish() const {}

  /// For profiles. It lives as long as the program.
  std::string_view kernel;
  telemetry::Source source = telemetry::Source::Cpu;
  Origins origins;
  /// It runs an operator's reference code, which is slow.
  bool isFallback = false;
  Pace pace = Pace::AtOnce;
};

struct Plan {
  /// Steps borrow its constants.
  Graph graph;
  std::vector<std::unique_ptr<Step>> steps;
  /// The caller fills the inputs before each run, since a run may overwrite them.
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

enum class Progress : uint8_t { Done, Yielded, Waiting };

class Deadline {
 public:
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  /// From now.
  explicit Deadline(double milliseconds);
  bool hasPassed() const;

 private:
  double microseconds_;
};

/// One pass over a plan. Its whole state is here, so it can be left between any two steps.
class Run {
 public:
  /// Telemetry numbers the steps from `firstIndex`, within the part of the run that is `subgraph`.
  explicit Run(const Plan& plan, uint32_t subgraph = 0, uint32_t firstIndex = 0)
      : plan_(&plan), subgraph_(subgraph), firstIndex_(firstIndex) {}

  /// Runs at least one step, and yields once the deadline has passed. `sink` may be null.
  Progress advance(const Deadline& deadline, telemetry::Sink* sink);

 private:
  void runStep(telemetry::Sink* sink) const;
  void finishStep(telemetry::Sink* sink);
  telemetry::OperatorId idOfStep() const;
  [[noreturn]] void failInStep(const Error& error, telemetry::Sink* sink) const;

  const Plan* plan_;
  uint32_t subgraph_;
  uint32_t firstIndex_;
  uint32_t next_ = 0;
  /// While a step waits: since when, in microseconds.
  std::optional<double> waitingSince_;
};

}  // namespace ocellus
