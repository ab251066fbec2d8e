#include "backend/cpu/cpu_backend.h"

#include <cstring>

#include "kernels/finish.h"
#include "ops/elementwise.h"
#include "ops/view.h"

namespace ocellus::cpu {
namespace {

/// The first that supports a node runs it.
constexpr const Kernel* kKernels[] = {
    &kCopyKernel,          &kByteCopyKernel,       &kConvKernel,           &kConvTransposeKernel,
    &kMatMulKernel,        &kTypedMatMulKernel,    &kElementwiseKernel,    &kPoolKernel,
    &kReduceKernel,        &kSoftmaxKernel,        &kLayerNormKernel,      &kAttentionKernel,
    &kResizeKernel,        &kGridSampleKernel,     &kGridScatterKernel,    &kQuantizeKernel,
    &kChooseScalingKernel, &kIntegerProductKernel, &kBatchedIntegerKernel, &kIntegerArithmeticKernel,
    &kIntegerPoolKernel,   &kLookUpKernel,         &kPackedMatMulKernel,   &kCropKernel,
    &kFftKernel,           &kFoldKernel,           &kRecurrentKernel,      &kGatherKernel,
    &kScatterKernel,       &kArgReduceKernel,      &kTopKKernel,           &kNonZeroKernel,
    &kRunningSumKernel,    &kLabelOfMaxKernel,     &kSuppressKernel,
};

bool computesNothing(const Call& call) {
  return !call.outputs.empty() &&
         std::ranges::all_of(call.outputs, [](const Tensor& output) { return output.shape().contains(0); });
}

bool isProgram(const Node& node) { return node.op == &ops::kElementwise; }

void poisonAfter(size_t time, const MemoryPlan& memory, Lowering& lowering) {
  for (const Allocation& allocation : memory.allocations) {
    if (allocation.lastUse != time) continue;
    lowering.addStep("poison", 1, 0,
                     [data = lowering.address(allocation.root), bytes = allocation.bytes](size_t, float*) {
                       std::memset(data, 0xff, static_cast<size_t>(bytes));
                     });
  }
}

}  // namespace

CpuBackend::CpuBackend(ThreadPool& pool, const Options& options)
    : options_(options), workspace_{pool, options.threads} {
  workspace_.scratch.resize(options.threads);
}

void CpuBackend::prepare(Graph& graph) {
  if (!options_.referenceOnly) packWeights(graph, weights_);
}

bool CpuBackend::acceptsPitch(const Graph& graph, const Node& node) const {
  const Call call = graph.call(node);
  return !computesNothing(call) && kernelFor(call).acceptsPitch && !ops::isReshaping(node) &&
         !packsAtRunTime(graph, node);
}

MemoryPlan CpuBackend::place(const Graph& graph, bool reuse) const {
  return planMemory(
      graph, [&](const Node& node) { return acceptsPitch(graph, node); }, reuse,
      options_.referenceOnly ? nullptr : isProgram);
}

bool CpuBackend::hasRoomFor(const MemoryPlan& memory) const {
  return workspace_.arena.data() != nullptr && memory.arenaBytes <= static_cast<int64_t>(workspace_.arena.size());
}

Tensor CpuBackend::placed(const Graph& graph, const MemoryPlan& memory, ValueId value) const {
  return graph.tensor(value).borrowing(workspace_.address(graph, memory, value));
}

void CpuBackend::placePorts(Plan& plan, const MemoryPlan& memory) {
  workspace_.arena.reserve(memory.arenaBytes);
  for (const ValueId input : plan.graph.inputs) plan.inputs.push_back(placed(plan.graph, memory, input));
  for (const ValueId output : plan.graph.outputs) plan.outputs.push_back(placed(plan.graph, memory, output));
}

void CpuBackend::lower(Plan& plan, const MemoryPlan& memory, const Node& node) {
  Lowering lowering(plan, memory, workspace_, node);
  if (!computesNothing(lowering.call)) kernelFor(lowering.call).lower(lowering);
  if (options_.poisonDeadBuffers) poisonAfter(&node - plan.graph.nodes.data(), memory, lowering);
}

void CpuBackend::compile(Plan& plan, const MemoryPlan& memory) {
  placePorts(plan, memory);
  for (const Node& node : plan.graph.nodes) lower(plan, memory, node);
}

telemetry::Settings CpuBackend::settingsOf(const Plan& plan) const {
  telemetry::CpuSettings settings{
      options_.threads, kernels::usesRelaxedSimd(), plan.steps.size(), workspace_.arena.size(), {}};
  for (const auto& step : plan.steps) {
    if (step->isFallback) settings.fallbacks.push_back(plan.graph.describe(step->origins));
  }
  return settings;
}

const Kernel& CpuBackend::kernelFor(const Call& call) const {
  for (const Kernel* kernel : kKernels) {
    // A view needs the copy kernel even among reference code, to find that there is nothing to do.
    if ((!options_.referenceOnly || kernel == &kCopyKernel) && kernel->supports(call)) return *kernel;
  }
  return kReferenceKernel;
}

}  // namespace ocellus::cpu
