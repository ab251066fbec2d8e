// What the code that turns one node into CPU steps has to work with.
#pragma once

#include <algorithm>

#include "base/thread_pool.h"
#include "plan/memory_plan.h"
#include "plan/plan.h"

namespace ocellus::cpu {

/// The memory and threads that all steps of a session share.
struct Workspace {
  ThreadPool& pool;
  size_t threads;
  Buffer arena = {};
  /// One for each thread.
  std::vector<Buffer> scratch = {};

  uint8_t* address(const Graph& graph, const MemoryPlan& memory, ValueId value) const;
};

/// A float tensor as rows of its last axis.
struct Rows {
  float* data;
  size_t pitch;

  float* at(size_t row, size_t column = 0) const { return data + row * pitch + column; }
};

/// A range cut into blocks that differ in length by at most one multiple.
class Blocks {
 public:
  Blocks(size_t total, size_t count, size_t multiple = 1);

  size_t count() const { return count_; }
  size_t first(size_t block) const;
  size_t length(size_t block) const { return first(block + 1) - first(block); }
  size_t maxLength() const { return length(0); }

 private:
  size_t total_;
  size_t multiple_;
  size_t count_;
  size_t base_;
  size_t longer_;
};

class Lowering {
 public:
  Lowering(Plan& plan, const MemoryPlan& memory, Workspace& workspace, const Node& node);

  const Graph& graph;
  const Node& node;
  /// Types and shapes; only constants have data.
  const Call call;

  uint8_t* address(ValueId value) const { return workspace_.address(graph, memory_, value); }
  /// An absent input has null data.
  Rows input(size_t i) const { return rowsOf(node.inputs[i]); }
  Rows output() const { return rowsOf(node.output()); }
  CallStrides strides() const { return stridesOf(graph, memory_.placements, node); }

  std::vector<Region> regionsToCopy() const { return ocellus::regionsToCopy(graph, memory_.placements, node); }
  size_t threads() const { return workspace_.threads; }
  /// How many tasks work of about this many CPU cycles should be cut into.
  size_t tasksFor(double cycles) const;
  /// Cuts `total` items, of about `cycles` each, into tasks of at most `maxLength`.
  Blocks split(size_t total, double cycles, size_t maxLength = SIZE_MAX, size_t multiple = 1) const;

  /// Adds a step that calls `body(task, scratch)` for each task, on any thread. The results must
  /// not depend on how the work was cut. The body may throw only if there is one task. If it has a
  /// `begin`, that comes before the tasks of each run.
  template <class Body>
  Step& addStep(std::string_view kernel, size_t tasks, size_t scratchFloats, Body body) {
    struct BodyStep final : TaskStep {
      explicit BodyStep(Body&& moved) : body(std::move(moved)) {}
      void runTask(size_t task, float* scratch) const override { body(task, scratch); }
      void begin() const override {
        if constexpr (requires { body.begin(); }) body.begin();
      }
      mutable Body body;
    };
    return add(std::make_unique<BodyStep>(std::move(body)), kernel, tasks, scratchFloats);
  }

 private:
  struct TaskStep : Step {
    void run() const final;
    virtual void begin() const = 0;
    virtual void runTask(size_t task, float* scratch) const = 0;

    const Workspace* workspace = nullptr;
    size_t tasks = 0;
  };

  Rows rowsOf(ValueId value) const;
  Step& add(std::unique_ptr<TaskStep> step, std::string_view kernel, size_t tasks, size_t scratchFloats);

  Plan& plan_;
  const MemoryPlan& memory_;
  Workspace& workspace_;
};

/// The fast code for one kind of node.
struct Kernel {
  /// All shapes are static, and the output is not empty.
  bool (*supports)(const Call& call);
  void (*lower)(Lowering& lowering);
  bool acceptsPitch;
};

extern const Kernel kByteCopyKernel;
extern const Kernel kConvKernel;
extern const Kernel kConvTransposeKernel;
extern const Kernel kMatMulKernel;
extern const Kernel kTypedMatMulKernel;
extern const Kernel kElementwiseKernel;
extern const Kernel kGatherKernel;
extern const Kernel kScatterKernel;
extern const Kernel kArgReduceKernel;
extern const Kernel kTopKKernel;
extern const Kernel kNonZeroKernel;
extern const Kernel kRunningSumKernel;
extern const Kernel kPoolKernel;
extern const Kernel kReduceKernel;
extern const Kernel kSoftmaxKernel;
extern const Kernel kLayerNormKernel;
extern const Kernel kAttentionKernel;
extern const Kernel kResizeKernel;
extern const Kernel kSuppressKernel;
extern const Kernel kLabelOfMaxKernel;
extern const Kernel kRecurrentKernel;
extern const Kernel kFoldKernel;
extern const Kernel kFftKernel;
extern const Kernel kCropKernel;
extern const Kernel kGridSampleKernel;
extern const Kernel kGridScatterKernel;
extern const Kernel kQuantizeKernel;
extern const Kernel kChooseScalingKernel;
extern const Kernel kIntegerProductKernel;
extern const Kernel kBatchedIntegerKernel;
extern const Kernel kIntegerArithmeticKernel;
extern const Kernel kIntegerPoolKernel;
extern const Kernel kLookUpKernel;
extern const Kernel kPackedMatMulKernel;
extern const Kernel kCopyKernel;
extern const Kernel kReferenceKernel;

}  // namespace ocellus::cpu
