#include "backend/cpu/lowering.h"

#include "base/arithmetic.h"

namespace ocellus::cpu {
namespace {

/// Below this, handing a task to another core costs more than it saves.
constexpr double kMinTaskCycles = 12'000;
/// Enough for the fast cores of a phone to take work from the slow ones.
constexpr size_t kTasksPerThread = 4;

}  // namespace

uint8_t* Workspace::address(const Graph& graph, const MemoryPlan& memory, ValueId value) const {
  const Placement& placement = memory.placements[value];
  const Value& root = graph.values[placement.root];
  const int64_t offset = memory.arenaOffsets[placement.root];
  if (offset >= 0) return arena.data() + offset + placement.offset;
  if (root.storage) return root.storage->data() + placement.offset;
  return (root.variable ? root.variable->current : root.tensor).data() + placement.offset;
}

Blocks::Blocks(size_t total, size_t count, size_t multiple)
    : total_(total),
      multiple_(multiple),
      count_(std::clamp<size_t>(count, 1, std::max<size_t>(ceilDivide(total, multiple), 1))),
      base_(ceilDivide(total, multiple) / count_),
      longer_(ceilDivide(total, multiple) % count_) {}

size_t Blocks::first(size_t block) const {
  return std::min((block * base_ + std::min(block, longer_)) * multiple_, total_);
}

Lowering::Lowering(Plan& plan, const MemoryPlan& memory, Workspace& workspace, const Node& node)
    : graph(plan.graph), node(node), call(graph.call(node)), plan_(plan), memory_(memory), workspace_(workspace) {}

Rows Lowering::rowsOf(ValueId value) const {
  if (value == kNone) return {nullptr, 0};
  return {reinterpret_cast<float*>(address(value)), static_cast<size_t>(memory_.placements[value].pitch)};
}

size_t Lowering::tasksFor(double cycles) const {
  if (threads() == 1) return 1;
  const auto tasks = static_cast<size_t>(
      std::clamp<double>(cycles / kMinTaskCycles, 1, static_cast<double>(threads() * kTasksPerThread)));
  return tasks > threads() ? tasks / threads() * threads() : tasks;
}

Blocks Lowering::split(size_t total, double cycles, size_t maxLength, size_t multiple) const {
  const size_t tasks = std::max(tasksFor(static_cast<double>(total) * cycles), ceilDivide(total, maxLength));
  return {total, tasks > 1 ? roundUp(tasks, std::min(tasks, threads())) : 1, multiple};
}

Step& Lowering::add(std::unique_ptr<TaskStep> step, std::string_view kernel, size_t tasks, size_t scratchFloats) {
  for (Buffer& scratch : workspace_.scratch) scratch.reserve(static_cast<int64_t>(scratchFloats) * 4);
  step->kernel = kernel;
  step->origins = node.origins;
  step->workspace = &workspace_;
  step->tasks = tasks;
  return *plan_.steps.emplace_back(std::move(step));
}

void Lowering::TaskStep::run() const {
  begin();
  workspace->pool.run(workspace->threads, tasks,
                      [this](size_t task, size_t thread) { runTask(task, workspace->scratch[thread].as<float>()); });
}

}  // namespace ocellus::cpu
