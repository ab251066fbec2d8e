// A loaded model: all that the bindings see of the engine.
#pragma once

#include <optional>

#include "backend/cpu/cpu_backend.h"
#include "import/model.h"

namespace ocellus {

struct SessionOptions {
  ImportOptions import;
  cpu::Options cpu;
  /// For tests: run the graph as it was imported.
  bool optimize = true;
  /// For tests: give every buffer memory of its own.
  bool reuseBuffers = true;
};

class Session {
 public:
  /// Frees the file before it packs the weights. `sink` may be null.
  static std::unique_ptr<Session> load(Buffer file, const SessionOptions& options, ThreadPool& pool,
                                       telemetry::Sink* sink);
  Session(Model model, const SessionOptions& options, ThreadPool& pool, telemetry::Sink* sink);

  const Model& model() const { return model_; }
  bool isStateful() const { return !variables_.empty(); }
  void setSink(telemetry::Sink* sink) { sink_ = sink; }

  /// Selects the plan for these input shapes, and makes it if need be. The plan and its tensors
  /// are valid until the next call, whether that succeeds or not.
  const Plan& bind(std::span<const Shape> inputShapes);
  /// The plan that was bound last, or null.
  const Plan* plan() const { return current_; }

  /// Runs the bound plan, whose inputs must have been filled, or goes on with a run that yielded.
  Progress advance(double milliseconds = Run::kNoTimeLimit);
  /// Abandons a run that yielded.
  void cancel();
  /// Puts the variables back as they were at load.
  void reset();

 private:
  void checkShapes(std::span<const Shape> shapes) const;
  Graph specialize(std::span<const Shape> shapes) const;
  const Plan& addPlan(const Graph& specialized);
  void report(std::string_view event, uint32_t code) const;

  Model model_;
  SessionOptions options_;
  telemetry::Sink* sink_;
  std::unique_ptr<Backend> backend_;
  std::vector<std::shared_ptr<Variable>> variables_;
  /// The most recently used is last. They share the weights and one arena.
  std::vector<std::unique_ptr<Plan>> plans_;
  const Plan* current_ = nullptr;
  std::optional<Run> run_;
};

}  // namespace ocellus
