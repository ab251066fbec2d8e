#pragma once

#include "backend/cpu/weights.h"
#include "plan/backend.h"

namespace ocellus::cpu {

struct Options {
  size_t threads = 1;
  /// For tests: run every node on its reference code.
  bool referenceOnly = false;
  /// For tests: fill each buffer with NaN as soon as the memory plan says that it is dead.
  bool poisonDeadBuffers = false;
};

class CpuBackend final : public Backend {
 public:
  CpuBackend(ThreadPool& pool, const Options& options);

  void prepare(Graph& graph) override;
  MemoryPlan place(const Graph& graph, bool reuse) const override;
  bool hasRoomFor(const MemoryPlan& memory) const override;
  void compile(Plan& plan, const MemoryPlan& memory) override;
  telemetry::Settings settingsOf(const Plan& plan) const override;

  // The parts of `place` and `compile`, for a backend that leaves some nodes to this one.
  bool acceptsPitch(const Graph& graph, const Node& node) const;
  /// Makes room in the arena, and fills in the plan's inputs and outputs.
  void placePorts(Plan& plan, const MemoryPlan& memory);
  void lower(Plan& plan, const MemoryPlan& memory, const Node& node);
  Tensor placed(const Graph& graph, const MemoryPlan& memory, ValueId value) const;

 private:
  const Kernel& kernelFor(const Call& call) const;

  Options options_;
  Workspace workspace_;
  WeightPool weights_;
};

}  // namespace ocellus::cpu
