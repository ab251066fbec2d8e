#include "backend/webgpu/webgpu_backend.h"

#include "backend/webgpu/assignment.h"
#include "backend/webgpu/schedule.h"

namespace ocellus::webgpu {
namespace {

class WebGpuBackend final : public Backend {
 public:
  WebGpuBackend(ThreadPool& pool, const cpu::Options& cpuOptions, const Options& options, Ledger& ledger)
      : cpu_(pool, cpuOptions), options_(options), ledger_(ledger) {}

  void prepare(Graph& /*graph*/) override {}

  MemoryPlan place(const Graph& graph, bool reuse) const override {
    return assignAndPlace(graph, options_, [&](const Node& node) { return cpu_.acceptsPitch(graph, node); }, reuse);
  }

  bool hasRoomFor(const MemoryPlan& memory) const override { return cpu_.hasRoomFor(memory); }

  void compile(Plan& plan, const MemoryPlan& memory) override {
    cpu_.placePorts(plan, memory);
    Lowering lowering(plan.graph, memory, options_, ledger_);
    chooseInlining(lowering);
    schedule(plan, lowering, cpu_);
  }

  telemetry::Settings settingsOf(const Plan& plan) const override {
    telemetry::WebGpuSettings settings{options_.float16};
    for (const auto& step : plan.steps) {
      if (step->pace == Step::Pace::InBatch) settings.kernels.push_back(step->kernel);
      if (step->pace == Step::Pace::Waits) ++settings.submits;
      if (step->pace == Step::Pace::AtOnce) settings.onCpu.push_back(plan.graph.describe(step->origins));
    }
    return settings;
  }

 private:
  cpu::CpuBackend cpu_;
  Options options_;
  Ledger& ledger_;
};

}  // namespace

std::unique_ptr<Backend> makeBackend(ThreadPool& pool, const cpu::Options& cpuOptions, const Options& options,
                                     Ledger& ledger) {
  return std::make_unique<WebGpuBackend>(pool, cpuOptions, options, ledger);
}

}  // namespace ocellus::webgpu
