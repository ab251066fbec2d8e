#include "backend/cpu/cpu_backend.h"

#include <cstring>

#include "backend/cpu/lowering.h"
#include "backend/cpu/weights.h"
#include "kernels/finish.h"
#include "ops/view.h"

namespace ocellus::cpu {
namespace {

/// The first that supports a node runs it.
constexpr const Kernel* kKernels[] = {
    &kCopyKernel,
    &kByteCopyKernel,
    &kConvKernel,
    &kConvTransposeKernel,
    &kMatMulKernel,
    &kElementwiseKernel,
    &kPoolKernel,
    &kReduceKernel,
    &kSoftmaxKernel,
    &kLayerNormKernel,
    &kAttentionKernel,
    &kResizeKernel,
    &kGridSampleKernel,
    &kGridScatterKernel,
    &kQuantizeKernel,
    &kChooseScalingKernel,
    &kIntegerProductKernel,
    &kBatchedIntegerKernel,
    &kIntegerArithmeticKernel,
    &kIntegerPoolKernel,
    &kLookUpKernel,
    &kPackedMatMulKernel,
    &kCropKernel,
    &kFftKernel,
    &kFoldKernel,
    &kRecurrentKernel,
    &kGatherKernel,
    &kScatterKernel,
    &kArgReduceKernel,
    &kTopKKernel,
    &kNonZeroKernel,
    &kRunningSumKernel,
    &kLabelOfMaxKernel,
    &kSuppressKernel,
};

bool computesNothing(const Call& call) {
  return !call.outputs.empty() &&
         std::ranges::all_of(call.outputs, [](const Tensor& output) { return output.shape().contains(0); });
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(ThreadPool& pool, const Options& options) : options_(options), workspace_{pool, options.threads} {
    workspace_.scratch.resize(options.threads);
  }

  void prepare(Graph& graph) override {
    if (!options_.referenceOnly) packWeights(graph, weights_);
  }

  bool acceptsPitch(const Graph& graph, const Node& node) const override {
    const Call call = graph.call(node);
    return !computesNothing(call) && kernelFor(call).acceptsPitch && !ops::isReshaping(node) &&
           !packsAtRunTime(graph, node);
  }

  bool hasRoomFor(const MemoryPlan& memory) const override {
    return workspace_.arena.data() != nullptr && memory.arenaBytes <= static_cast<int64_t>(workspace_.arena.size());
  }

  void compile(Plan& plan, const MemoryPlan& memory) override {
    workspace_.arena.reserve(memory.arenaBytes);
    const Graph& graph = plan.graph;
    for (size_t time = 0; time < graph.nodes.size(); ++time) {
      Lowering lowering(plan, memory, workspace_, graph.nodes[time]);
      if (!computesNothing(lowering.call)) kernelFor(lowering.call).lower(lowering);
      if (options_.poisonDeadBuffers) poisonAfter(time, memory, lowering);
    }
    const auto placed = [&](ValueId id) { return graph.tensor(id).borrowing(workspace_.address(graph, memory, id)); };
    for (const ValueId input : graph.inputs) plan.inputs.push_back(placed(input));
    for (const ValueId output : graph.outputs) plan.outputs.push_back(placed(output));
  }

  telemetry::Settings settingsOf(const Plan& plan) const override {
    telemetry::CpuSettings settings{
        options_.threads, kernels::usesRelaxedSimd(), plan.steps.size(), workspace_.arena.size(), {}};
    for (const auto& step : plan.steps) {
      if (step->isFallback) settings.fallbacks.push_back(plan.graph.describe(step->origins));
    }
    return settings;
  }

 private:
  const Kernel& kernelFor(const Call& call) const {
    for (const Kernel* kernel : kKernels) {
      // A view needs the copy kernel even among reference code, to find that there is nothing to do.
      if ((!options_.referenceOnly || kernel == &kCopyKernel) && kernel->supports(call)) return *kernel;
    }
    return kReferenceKernel;
  }

  static void poisonAfter(size_t time, const MemoryPlan& memory, Lowering& lowering) {
    for (const Allocation& allocation : memory.allocations) {
      if (allocation.lastUse != time) continue;
      lowering.addStep("poison", 1, 0,
                       [data = lowering.address(allocation.root), bytes = allocation.bytes](size_t, float*) {
                         std::memset(data, 0xff, static_cast<size_t>(bytes));
                       });
    }
  }

  Options options_;
  Workspace workspace_;
  WeightPool weights_;
};

}  // namespace

std::unique_ptr<Backend> makeBackend(ThreadPool& pool, const Options& options) {
  return std::make_unique<CpuBackend>(pool, options);
}

}  // namespace ocellus::cpu
