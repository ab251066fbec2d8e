#include "backend/webgpu/schedule.h"

#include <algorithm>
#include <bit>

#include "backend/webgpu/kernel.h"
#include "backend/webgpu/words.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/sort.h"
#include "graph/alias_analysis.h"

namespace ocellus::webgpu {
namespace {

struct BatchStep final : Step {
  void run() const override {
    if (status.hasData()) status.store(0, {});
    for (const Transfer& upload : batch->uploads) {
      if (happens(upload)) convertWords(upload.host, upload.words);
    }
    ledger->pending = batch->id;
  }

  void finish() const override {
    const auto fault = status.hasData() ? static_cast<size_t>(status.integer(0)) : 0;
    if (fault != 0) fail(ErrorCode::InvalidInput, faults.at(fault - 1));
    for (const Transfer& readback : batch->readbacks) {
      if (happens(readback)) convertWords(readback.words, readback.host);
    }
  }

  bool happens(const Transfer& transfer) const { return std::ranges::count(ledger->bypassed, &transfer) == 0; }

  Ledger* ledger = nullptr;
  std::shared_ptr<Batch> batch;
  /// It has data if a shader of the batch can report a fault.
  Tensor status;
  std::vector<std::string> faults;
};

/// It only names a dispatch, for profiles.
struct DispatchStep final : Step {
  void run() const override {}
};

/// A copy that has its source inlined goes by the name of that source's kernel.
std::string_view nameOf(const Lowering& lowering, const Node& node) {
  const bool wraps = node.op->regions != nullptr && lowering.inlined[node.inputs[0]];
  return kernelFor(lowering.graph.call(wraps ? *lowering.graph.producer(node.inputs[0]) : node))->name;
}

void dispatchEachFour(Lowering& lowering, const Node& node, const Kernel& kernel) {
  Shader shader(lowering, node);
  const std::string name = shader.newName();
  kernel.define(shader, node, name);
  const Shape& shape = lowering.graph.shape(node.output());
  const int64_t fours = ceilDivide<int64_t>(densePitch(shape), 4);
  shader.finishEach(nameOf(lowering, node), elementCount(shape) / densePitch(shape) * fours, R"(
let row = thread / $fours;
let column = thread % $fours * 4;
$y_setFour(row, column, $value_four(row, column));)",
                    {{"fours", fours}, {"y", shader.write(node.output())}, {"value", name}});
}

/// Sizes come in steps of about a quarter, so that plans for nearby input sizes share buffers.
size_t sizeClassOf(int64_t bytes, int64_t limit) {
  const auto step = static_cast<int64_t>(std::max<uint64_t>(std::bit_floor(static_cast<uint64_t>(bytes)) / 4, 256));
  return toSize(std::min(roundUp(bytes, step), limit));
}

class Scheduler {
 public:
  Scheduler(Plan& plan, Lowering& lowering, cpu::CpuBackend& cpu)
      : plan_(plan), graph_(plan.graph), lowering_(lowering), cpu_(cpu) {
    for (const Value& value : graph_.values) roots_.push_back({.onHost = value.producer == kNone});
  }

  void run() {
    for (size_t i = 0; i < graph_.nodes.size(); ++i) {
      const Node& node = graph_.nodes[i];
      const Processor processor = lowering_.memory.runsOn[i];
      if (processor == Processor::Cpu) runOnCpu(node);
      if (processor == Processor::Gpu && !lowering_.inlined[node.output()]) runOnGpu(node);
    }
    for (const ValueId output : graph_.outputs) {
      // One that is an input, or a view of one, is taken from the engine's memory.
      const ValueId root = lowering_.places[output].root;
      if (graph_.values[root].producer == kNone) roots_[root].isUsedByCpu = true;
      bringToHost(output);
    }
    closeBatch();
    assignBuffers();
  }

 private:
  struct Root {
    bool onHost = false;
    bool onDevice = false;
    bool isUsedByCpu = false;
    /// The dispatches, counted through the plan, during which it needs its buffer.
    size_t firstUse = SIZE_MAX;
    size_t lastUse = 0;
    std::shared_ptr<const DeviceBuffer> buffer = nullptr;
  };

  struct OpenBatch {
    BatchStep* step;
    size_t firstDraft;
    size_t endDraft;
    std::vector<ValueId> uploads = {};
    std::vector<ValueId> readbacks = {};
  };

  void keep(ValueId root, size_t time) {
    roots_[root].firstUse = std::min(roots_[root].firstUse, time);
    roots_[root].lastUse = std::max(roots_[root].lastUse, time);
  }

  void bringToHost(ValueId value) {
    const ValueId root = lowering_.places[value].root;
    if (roots_[root].onHost || !roots_[root].onDevice) return;
    batches_.back().readbacks.push_back(root);
    keep(root, batches_.back().endDraft);
    roots_[root].onHost = true;
  }

  void runOnCpu(const Node& node) {
    const auto overwrite = [&](ValueId value) {
      bringToHost(value);
      Root& root = roots_[lowering_.places[value].root];
      root.onHost = root.isUsedByCpu = true;
      root.onDevice = false;
    };
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == kNone) continue;
      bringToHost(node.inputs[i]);
      roots_[lowering_.places[node.inputs[i]].root].isUsedByCpu = true;
      if (writesInput(node, i)) overwrite(node.inputs[i]);
    }
    std::ranges::for_each(node.outputs, overwrite);
    closeBatch();
    cpu_.lower(plan_, lowering_.memory, node);
  }

  void runOnGpu(const Node& node) {
    const size_t first = lowering_.drafts.size();
    if (!open_) {
      open_ = std::make_unique<BatchStep>();
      batches_.push_back({open_.get(), first, first});
    }
    const Kernel& kernel = *kernelFor(graph_.call(node));
    if (kernel.define) {
      dispatchEachFour(lowering_, node, kernel);
    } else {
      kernel.lower(lowering_, node);
    }
    roots_.resize(lowering_.places.size());
    for (size_t time = first; time < lowering_.drafts.size(); ++time) record(lowering_.drafts[time], time);
    batches_.back().endDraft = lowering_.drafts.size();
  }

  void record(const Draft& draft, size_t time) {
    OpenBatch& batch = batches_.back();
    for (size_t i = 0; i < draft.roots.size(); ++i) {
      const ValueId id = draft.roots[i];
      if (id == kNone) continue;
      Root& root = roots_[id];
      const bool firstFault = id == lowering_.status && !batch.step->status.hasData();
      if (firstFault) batch.step->status = Tensor::zeros(DType::Int32, {1});
      if (firstFault || (root.onHost && !root.onDevice)) {
        batch.uploads.push_back(id);
        keep(id, batch.firstDraft);
      }
      keep(id, time);
      root.onDevice = true;
      root.onHost = root.onHost && !draft.dispatch.bindings[i].isWritten;
    }
    Step& step = *plan_.steps.emplace_back(std::make_unique<DispatchStep>());
    step.kernel = draft.kernel;
    step.origins = draft.origins;
    step.source = telemetry::Source::WebGpu;
    step.pace = Step::Pace::InBatch;
  }

  void closeBatch() {
    if (!open_) return;
    if (open_->status.hasData()) bringToHost(lowering_.status);
    open_->kernel = "submit";
    open_->source = telemetry::Source::WebGpu;
    open_->pace = Step::Pace::Waits;
    open_->ledger = &lowering_.ledger;
    open_->faults = lowering_.faults;
    plan_.steps.push_back(std::move(open_));
  }

  /// Whole buffers, largest first: each root takes the smallest that is free while it lives.
  void chooseBuffers() {
    std::vector<ValueId> order;
    for (ValueId id = 0; id < roots_.size(); ++id) {
      if (roots_[id].firstUse != SIZE_MAX) order.push_back(id);
    }
    const auto key = [&](ValueId id) { return std::pair{-lowering_.bytesOf(id), id}; };
    heapSort(order, [&](ValueId a, ValueId b) { return key(a) < key(b); });
    std::vector<std::vector<const Root*>> tenants;
    for (const ValueId id : order) {
      Root& root = roots_[id];
      const auto overlaps = [&](const Root* other) {
        return other->firstUse <= root.lastUse && root.firstUse <= other->lastUse;
      };
      const auto free = std::find_if(tenants.rbegin(), tenants.rend(),
                                     [&](const auto& others) { return std::ranges::none_of(others, overlaps); });
      if (free != tenants.rend()) {
        root.buffer = free->front()->buffer;
        free->push_back(&root);
        continue;
      }
      const size_t bytes = sizeClassOf(lowering_.bytesOf(id), lowering_.options.maxBufferBytes);
      const auto sameSize = [&](const auto& others) { return others.front()->buffer->bytes == bytes; };
      root.buffer = lowering_.ledger.workspace(bytes, std::ranges::count_if(tenants, sameSize));
      tenants.push_back({&root});
    }
  }

  Transfer transferOf(ValueId root, const BatchStep& step) const {
    const Tensor host = root == lowering_.status ? step.status : cpu_.placed(graph_, lowering_.memory, root);
    const DType word = wordType(host.dtype());
    return {roots_[root].buffer, word == host.dtype() ? host : Tensor::allocate(word, host.shape()), host};
  }

  std::vector<Port> portsAmong(const std::vector<ValueId>& values, const std::vector<ValueId>& transfers) const {
    std::vector<Port> ports;
    for (size_t i = 0; i < values.size(); ++i) {
      const Place& place = lowering_.places[values[i]];
      const size_t transfer = std::ranges::find(transfers, place.root) - transfers.begin();
      if (transfer == transfers.size() || roots_[place.root].isUsedByCpu) continue;
      const size_t offset = toSize(place.offset) * elementSize(wordType(place.type.dtype()));
      ports.push_back({i, transfer, offset, toSize(deviceBytes(place.type))});
    }
    return ports;
  }

  void assignBuffers() {
    chooseBuffers();
    for (const OpenBatch& open : batches_) {
      Batch& batch = *(open.step->batch = lowering_.ledger.addBatch());
      for (const ValueId root : open.uploads) batch.uploads.push_back(transferOf(root, *open.step));
      for (const ValueId root : open.readbacks) batch.readbacks.push_back(transferOf(root, *open.step));
      batch.inputs = portsAmong(graph_.inputs, open.uploads);
      batch.outputs = portsAmong(graph_.outputs, open.readbacks);
      for (Draft& draft : std::span(lowering_.drafts).subspan(open.firstDraft, open.endDraft - open.firstDraft)) {
        for (size_t i = 0; i < draft.roots.size(); ++i) {
          if (draft.roots[i] != kNone) draft.dispatch.bindings[i].buffer = roots_[draft.roots[i]].buffer;
        }
        batch.dispatches.push_back(std::move(draft.dispatch));
      }
    }
  }

  Plan& plan_;
  const Graph& graph_;
  Lowering& lowering_;
  cpu::CpuBackend& cpu_;
  std::vector<Root> roots_;
  std::vector<OpenBatch> batches_;
  std::unique_ptr<BatchStep> open_;
};

}  // namespace

void schedule(Plan& plan, Lowering& lowering, cpu::CpuBackend& cpu) { Scheduler(plan, lowering, cpu).run(); }

Routes routeOnDevice(const Plan& plan, std::span<const size_t> inputs, std::span<const size_t> outputs,
                     Ledger& ledger) {
  Routes routes;
  ledger.bypassed.clear();
  for (const auto& step : plan.steps) {
    if (step->pace != Step::Pace::Waits) continue;
    const Batch& batch = *static_cast<const BatchStep&>(*step).batch;
    const auto route = [&](const std::vector<Port>& ports, const std::vector<Transfer>& transfers,
                           std::span<const size_t> wanted, std::vector<Route>& result) {
      const auto isWanted = [&](const Port& port) { return std::ranges::count(wanted, port.index) != 0; };
      for (const Port& port : ports) {
        if (!isWanted(port)) continue;
        const bool replaces = std::ranges::all_of(
            ports, [&](const Port& other) { return other.transfer != port.transfer || isWanted(other); });
        if (replaces) ledger.bypassed.push_back(&transfers[port.transfer]);
        result.push_back({batch.id, port, replaces});
      }
    };
    route(batch.inputs, batch.uploads, inputs, routes.inputs);
    route(batch.outputs, batch.readbacks, outputs, routes.outputs);
  }
  return routes;
}

}  // namespace ocellus::webgpu
