// A graph is planned for the shapes of its arguments as far as those decide it. What is left, a
// branch or a size that depends on data, is a procedure of its own, which is planned in the same
// way once a run has produced the few numbers that it awaits.
#pragma once

#include "runtime/planner.h"

namespace ocellus {

struct Stage;

class Procedure {
 public:
  /// The first `awaited` inputs are planned for by their data, and the others by type and shape.
  explicit Procedure(Graph graph, size_t awaited = 0);

  const Graph& graph() const { return graph_; }
  size_t awaited() const { return awaited_; }

  /// The stage for these arguments, with steps that are ready to run. It is made if need be.
  const std::shared_ptr<Stage>& stageFor(std::span<const Tensor> arguments, Planner& planner);
  /// Drops the stages, at any depth, that no run since this one has used.
  void forgetBefore(uint64_t run);
  /// Drops all stages, so that the graph may be changed.
  Graph& restart();

 private:
  std::shared_ptr<Stage> makeStage(std::span<const Tensor> arguments, Planner& planner) const;

  Graph graph_;
  size_t awaited_;
  /// Its plans bring nodes of their own, whose weights are not packed yet.
  bool translatesLate_ = false;
  /// The most recently used is last.
  std::vector<std::shared_ptr<Stage>> stages_;
};

struct StageLoop {
  /// The limit, the condition and the carried values, where the stage's plan leaves them.
  std::vector<Tensor> inputs;
  /// It takes the number and the carried values, and reads the captured ones in place.
  Procedure body;
  std::vector<Tensor> resultTypes;
  std::string description;
};

struct Stage {
  std::vector<Tensor> key;
  PlacedPlan placed;
  /// The outputs of the whole procedure, as far as they are known.
  std::vector<Tensor> resultTypes;

  std::optional<StageLoop> loop;
  /// Absent if the plan gives the results. It takes `awaited`, and then the results of the loop.
  std::optional<Procedure> rest;
  std::vector<Tensor> awaited;

  /// The last run that used it, and how that run's telemetry numbers it.
  uint64_t run = 0;
  uint32_t subgraph = 0;
  uint32_t firstIndex = 0;
};

}  // namespace ocellus
