#pragma once

#include "runtime/procedure.h"

namespace ocellus {

/// One run of a model, through all its stages and loops. Its whole state is here, so it can be
/// left between any two steps: that is how an abort is seen, even in a loop that never ends.
class Execution {
 public:
  /// The inputs of the stage's plan must have been filled. Each run has a higher `number`.
  Execution(const std::shared_ptr<Stage>& first, Planner& planner, uint64_t number);

  Progress advance(const Deadline& deadline);

  /// Once it is done. They are valid until the session plans or runs again.
  const std::vector<Tensor>& results() const { return stage_->placed.plan.outputs; }
  /// While there is a sink: the stages so far, each once, in the order that telemetry numbers them.
  const std::vector<std::shared_ptr<Stage>>& visited() const { return visited_; }

 private:
  struct Scan {
    Tensor sliceType;
    std::vector<uint8_t> bytes;
  };

  struct OpenLoop {
    Stage* stage;
    /// The number of the next iteration, and copies of the carried values.
    std::vector<Tensor> arguments;
    std::vector<Scan> scans;
  };

  void start(const std::shared_ptr<Stage>& stage);
  void enter(Procedure& procedure, std::span<const Tensor> arguments);
  void openLoop();
  void finishIteration();
  void continueLoop(bool goesOn);

  Planner& planner_;
  uint64_t number_;
  /// Its procedure is not entered again while it runs, and so keeps it.
  Stage* stage_ = nullptr;
  std::optional<Run> run_;
  std::vector<OpenLoop> loops_;
  std::vector<std::shared_ptr<Stage>> visited_;
};

}  // namespace ocellus
