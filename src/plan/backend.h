#pragma once

#include "plan/memory_plan.h"
#include "plan/plan.h"

namespace ocellus {

/// Turns nodes into steps. A backend belongs to one session and owns that session's arena.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Replaces weights by the backend's own packed forms. It is harmless twice.
  virtual void prepare(Graph& graph) = 0;
  /// For a static graph. With `reuse`, values that are never live together share memory.
  virtual MemoryPlan place(const Graph& graph, bool reuse) const = 0;
  /// Whether `compile` can keep the arena where it is. If not, all earlier steps become invalid.
  virtual bool hasRoomFor(const MemoryPlan& memory) const = 0;
  /// Fills in the steps, inputs and outputs from `plan.graph`.
  virtual void compile(Plan& plan, const MemoryPlan& memory) = 0;
  virtual telemetry::Settings settingsOf(const Plan& plan) const = 0;
};

}  // namespace ocellus
