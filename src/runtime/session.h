// A loaded model: all that the bindings see of the engine.
#pragma once

#include "backend/webgpu/schedule.h"
#include "backend/webgpu/webgpu_backend.h"
#include "import/model.h"
#include "runtime/execution.h"

namespace ocellus {

struct SessionOptions {
  ImportOptions import;
  cpu::Options cpu;
  /// Run only this many of the file's operators; see `keepFirstOperators`.
  std::optional<size_t> firstOperators = std::nullopt;
  /// The size of the model's files, which `load` fills in.
  int64_t fileBytes = 0;
  /// For tests: run the graph as it was imported.
  bool optimize = true;
  /// For tests: give every buffer memory of its own.
  bool reuseBuffers = true;
};

class Session {
 public:
  /// Frees the files, unless operators were postponed. `sink` may be null. `open` must come next.
  static std::unique_ptr<Session> load(Buffer file, SessionOptions options, ThreadPool& pool, telemetry::Sink* sink);
  Session(Model model, const SessionOptions& options, ThreadPool& pool, telemetry::Sink* sink);

  /// Whether the model is large enough to gain from a GPU.
  bool gainsFromGpu() const;
  /// Packs the weights for that GPU, or else for the CPU, and plans for the declared shapes if they are fixed.
  void open(const std::optional<webgpu::Options>& gpu = std::nullopt);

  /// Without its graph, which is `graph`.
  const Model& model() const { return model_; }
  const Graph& graph() const { return main_.graph(); }
  bool isStateful() const { return planner_.hasVariables() || !states_.empty(); }
  /// Whether a run on the declared shapes is known to take more than one plan.
  bool hasStages() const { return hasStages_; }
  void setSink(telemetry::Sink* sink) { planner_.sink = sink; }

  /// Null on the CPU. A run that is waiting needs its pending batch carried out.
  webgpu::Ledger* ledger() { return ledger_.get(); }
  /// For when the GPU is gone for good. Nothing is bound afterwards, and variables keep their contents.
  void moveToCpu();

  /// Selects the plan for these input shapes, and makes it if need be. Gives the inputs to fill,
  /// which are valid until the next call, whether that succeeds or not.
  std::span<const Tensor> bind(std::span<const Shape> inputShapes);
  /// Whether the bound plan is the whole model. If so, its inputs and outputs stay where they are
  /// from run to run. If not, each run needs a `bind`, and only then are the outputs known.
  bool isFixed() const { return bound_ && !bound_->rest && states_.empty(); }
  std::span<const Tensor> outputs() const;
  /// On the GPU, after `bind`: keeps these inputs and outputs on the device where it can, until `cancel`.
  webgpu::Routes routeOnDevice(std::span<const size_t> inputs, std::span<const size_t> outputs);
  /// The plans of the last run, if a sink saw it, or else the one that is bound, if any.
  std::vector<const Plan*> plans() const;

  /// Runs the bound plan, whose inputs must have been filled, or goes on with a run that is not done.
  Progress advance(double milliseconds = Deadline::kNever);
  /// Abandons a run that is not done.
  void cancel();
  /// Puts the variables and states back as they were at load.
  void reset();

 private:
  Procedure simplifiedMain();
  std::vector<Tensor> declaredArguments() const;
  void describeOutputs();
  std::vector<Tensor> argumentsFor(std::span<const Shape> shapes) const;
  void checkShapes(std::span<const Shape> shapes) const;
  void start();
  void finish();
  void report(std::string_view event, uint32_t code) const;

  Model model_;
  ThreadPool& pool_;
  cpu::Options cpuOptions_;
  std::unique_ptr<webgpu::Ledger> ledger_;
  Planner planner_;
  Procedure main_;
  std::vector<Tensor> states_;
  std::shared_ptr<Stage> bound_;
  std::optional<Execution> execution_;
  bool hasStages_ = false;
  bool running_ = false;
  uint64_t runs_ = 0;
};

}  // namespace ocellus
