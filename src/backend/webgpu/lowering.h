#pragma once

#include "backend/webgpu/ledger.h"
#include "plan/memory_plan.h"

namespace ocellus::webgpu {

struct Options {
  /// WebGPU's default for maxStorageBufferBindingSize.
  int64_t maxBufferBytes = 1 << 27;
  /// Weights, and values that the CPU never sees, are stored in 16 bits. Shaders compute in 32.
  bool float16 = false;
};

/// Constants up to this many elements share one binding.
inline constexpr size_t kMaxTableElements = 4096;
/// Of WebGPU's eight storage buffers, one is for those and one for faults.
inline constexpr size_t kMaxTensorBindings = 6;

inline bool needsBinding(const Tensor& tensor) { return !tensor.hasData() || tensor.count() > kMaxTableElements; }

/// Where a value lies, in elements.
struct Place {
  Tensor type;
  ValueId root;
  int64_t offset;
  int64_t pitch;
};

/// A dispatch whose working memory has no buffers yet.
struct Draft {
  Dispatch dispatch;
  /// For each binding: the root that it is, or kNone if it has its buffer.
  std::vector<ValueId> roots;
  std::string_view kernel;
  Origins origins;
};

/// The state of one plan while its nodes become dispatches.
struct Lowering {
  Lowering(const Graph& graph, const MemoryPlan& memory, const Options& options, Ledger& ledger);

  const Graph& graph;
  const MemoryPlan& memory;
  const Options& options;
  Ledger& ledger;

  /// By value, temporaries included.
  std::vector<Place> places;
  /// By value: it is computed in the shader that reads it.
  std::vector<bool> inlined;
  /// By value: about how many loads an element takes if it is inlined, and otherwise 0.
  std::vector<double> costs;
  std::vector<Draft> drafts;
  /// The root in which a shader leaves the number of a fault, counted from 1, and their messages.
  ValueId status;
  std::vector<std::string> faults;

  /// Dense working memory between the dispatches of one node. It is never float16.
  ValueId temporary(DType dtype, const Shape& shape);
  bool isFloat16(ValueId root) const;
  int64_t bytesOf(ValueId root) const;
};

}  // namespace ocellus::webgpu
