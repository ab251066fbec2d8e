#pragma once

#include "plan/memory_plan.h"
#include "plan/plan.h"

namespace ocellus {

/// Turns nodes into steps. A backend belongs to one session and owns that session's arena.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Once for each graph: replaces weights by the backend's own packed forms.
  virtual void prepare(Graph& graph) = 0;
  virtual bool acceptsPitch(const Graph& graph, const Node& node) const = 0;
  /// Whether `compile` can keep the arena where it is. If not, all earlier steps become invalid.
  virtual bool hasRoomFor(const MemoryPlan& memory) const = 0;
  /// Fills in the steps, inputs and outputs from `plan.graph`.
  virtual void compile(Plan& plan, const MemoryPlan& memory) = 0;
  virtual telemetry::Settings settingsOf(const Plan& plan) const = 0;
};

}  // namespace ocellus
