// A model made ready for one set of input shapes: a flat list of steps, which run with no
// allocation, name look-up or shape logic.
#pragma once

#include <limits>
#include <memory>

#include "graph/graph.h"
#include "telemetry/sink.h"

namespace ocellus {

class Step {
 public:
  virtual ~Step() = default;
  virtual void run() const = 0;

  /// For profiles. It lives as long as the program.
  std::string_view kernel;
  telemetry::Source source = telemetry::Source::Cpu;
  Origins origins;
  /// It runs an operator's reference code, which is slow.
  bool isFallback = false;
};

struct Plan {
  /// Steps borrow its constants.
  Graph graph;
  std::vector<std::unique_ptr<Step>> steps;
  /// The caller fills the inputs before each run, since a run may overwrite them.
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

enum class Progress : uint8_t { Done, Yielded };

/// One pass over a plan. Its whole state is here, so it can be left between any two steps.
class Run {
 public:
  static constexpr double kNoTimeLimit = std::numeric_limits<double>::infinity();

  explicit Run(const Plan& plan) : plan_(&plan) {}

  /// Runs at least one step, and yields once `milliseconds` have passed. `sink` may be null.
  Progress advance(double milliseconds, telemetry::Sink* sink);

 private:
  void runStep(telemetry::Sink* sink) const;

  const Plan* plan_;
  uint32_t next_ = 0;
};

}  // namespace ocellus
