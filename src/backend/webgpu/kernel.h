// What the code that turns one node into dispatches has to work with.
#pragma once

#include "backend/webgpu/shader.h"

namespace ocellus::webgpu {

/// The shaders for one kind of node. It has either `define` or `lower`.
struct Kernel {
  /// All shapes are static, no tensor is empty (but see `countsBindings`), and all are of types that `isOnDevice`.
  bool (*supports)(const Call& call);

  /// For a node that is a function of the position in its output: adds `fn NAME_four(row: i32,
  /// column: i32)`, which is like the reader of that name, though lanes past the last column may hold
  /// anything. It gets a dispatch of its own, or goes into that of its only reader. Names that it
  /// adds must start with NAME.
  void (*define)(Shader& shader, const Node& node, const std::string& name) = nullptr;
  /// With `define`: the kernel's name in profiles, and about how many loads one element takes.
  std::string_view name = {};
  double (*cost)(const Call& call) = nullptr;

  /// For any other node: makes a Shader for each dispatch, and finishes it.
  void (*lower)(Lowering& lowering, const Node& node) = nullptr;

  /// If it reads an input through `_four` alone, and with that input's own columns: about how often it
  /// reads each element. Such an input may be computed in its shader, and never stored. Otherwise 0.
  double (*readsOf)(const Call& call, size_t input) = nullptr;
  /// It views its tensors with other columns than their own, or uses `_raw` with dense strides.
  bool needsDense = false;
  /// A bit for each input that, as a constant, it takes through `floatWeights` or `wordWeights`. Such a
  /// one has a binding however small it is, and its bytes stay bytes.
  unsigned packs = 0;
  /// With `define`: every workgroup computes the whole result in a prologue, into 1 kB of shared memory.
  bool hasPrologue = false;
  /// With `lower`: its workgroups have the threads and the room for those, and about 256 outputs or more each.
  bool takesPrologues = false;
  /// It keeps within the limit on bindings by itself, and binds no empty tensor, so it is offered any node.
  bool countsBindings = false;
};

/// Null for a node that stays on the CPU.
const Kernel* kernelFor(const Call& call);

extern const Kernel kArgReduceKernel;
extern const Kernel kAttentionKernel;
extern const Kernel kBitCastKernel;
extern const Kernel kChooseScalingKernel;
extern const Kernel kConvolutionKernel;
extern const Kernel kCopyKernel;
extern const Kernel kCropKernel;
extern const Kernel kCumulateKernel;
extern const Kernel kDepthwiseKernel;
extern const Kernel kDequantizeKernel;
extern const Kernel kElementwiseKernel;
extern const Kernel kEmbeddingKernel;
extern const Kernel kFoldKernel;
extern const Kernel kGatherKernel;
extern const Kernel kGlobalPoolKernel;
extern const Kernel kGridSampleKernel;
extern const Kernel kIntegerArithmeticKernel;
extern const Kernel kLayerNormKernel;
extern const Kernel kLookUpKernel;
extern const Kernel kMatMulKernel;
extern const Kernel kPackedMatMulKernel;
extern const Kernel kPadKernel;
extern const Kernel kPoolKernel;
extern const Kernel kQuantizeKernel;
extern const Kernel kRangeKernel;
extern const Kernel kRecurrentKernel;
extern const Kernel kReduceKernel;
extern const Kernel kRegionKernel;
extern const Kernel kResizeKernel;
extern const Kernel kScatterKernel;
extern const Kernel kSmallProductKernel;
extern const Kernel kSoftmaxKernel;
extern const Kernel kTopKKernel;
extern const Kernel kUnpackKernel;

}  // namespace ocellus::webgpu
