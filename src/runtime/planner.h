#pragma once

#include "plan/backend.h"

namespace ocellus {

struct PlanOptions {
  /// For tests; both are on by default.
  bool optimize;
  bool reuseBuffers;
  /// See GrowthLimit.
  int64_t fileBytes;
};

/// A plan, with what it takes to make its steps again when the arena has moved.
struct PlacedPlan {
  Plan plan;
  MemoryPlan memory;
  uint64_t arena = 0;
};

/// Takes graphs through the passes and the backend, for all the plans of one session.
class Planner {
 public:
  explicit Planner(const PlanOptions& options) : options_(options) {}

  /// May be null.
  telemetry::Sink* sink = nullptr;

  /// No plan of an earlier backend may be left.
  void setBackend(std::unique_ptr<Backend> backend) { backend_ = std::move(backend); }
  /// All that changes weights, and all that packs them, in the graph and its subgraphs.
  void simplify(Graph& graph);
  void pack(Graph& graph) const;
  Graph bind(const Graph& graph, std::span<const Tensor> inputs) const;
  /// For a static graph. With `keepOutputs`, they stay where they are while other plans run.
  PlacedPlan plan(const Graph& graph, bool keepOutputs);
  /// Call it before a plan's inputs are filled.
  void refresh(PlacedPlan& placed);

  int64_t fileBytes() const { return options_.fileBytes; }
  bool hasVariables() const { return !variables_.empty(); }
  void resetVariables();

 private:
  std::unique_ptr<Backend> backend_;
  PlanOptions options_;
  /// Counts the moves of the arena, which all plans share.
  uint64_t arena_ = 1;
  std::vector<std::weak_ptr<Variable>> variables_;
};

}  // namespace ocellus
