#include "backend/webgpu/kernel.h"

#include "backend/webgpu/words.h"

namespace ocellus::webgpu {
namespace {

/// The first that supports a node runs it.
constexpr const Kernel* kKernels[] = {
    &kSmallProductKernel,
    &kMatMulKernel,
    &kDepthwiseKernel,
    &kConvolutionKernel,
    &kPackedMatMulKernel,
    &kUnpackKernel,
    &kRegionKernel,
    &kPadKernel,
    &kCopyKernel,
    &kElementwiseKernel,
    &kAttentionKernel,
    &kArgReduceKernel,
    &kBitCastKernel,
    &kChooseScalingKernel,
    &kCropKernel,
    &kCumulateKernel,
    &kDequantizeKernel,
    &kFoldKernel,
    &kEmbeddingKernel,
    &kGatherKernel,
    &kGlobalPoolKernel,
    &kGridSampleKernel,
    &kIntegerArithmeticKernel,
    &kLayerNormKernel,
    &kLookUpKernel,
    &kPoolKernel,
    &kQuantizeKernel,
    &kRangeKernel,
    &kRecurrentKernel,
    &kReduceKernel,
    &kResizeKernel,
    &kScatterKernel,
    &kSoftmaxKernel,
    &kTopKKernel,
};

}  // namespace

const Kernel* kernelFor(const Call& call) {
  if (call.outputs.empty() || call.output().shape().contains(0)) return nullptr;
  std::vector<const Tensor*> tensors = call.inputs;
  for (const Tensor& output : call.outputs) tensors.push_back(&output);
  bool hasEmpty = false;
  for (const Tensor* tensor : tensors) {
    if (tensor && !isOnDevice(tensor->dtype())) return nullptr;
    hasEmpty = hasEmpty || (tensor && tensor->shape().contains(0));
  }
  for (const Kernel* kernel : kKernels) {
    if ((!hasEmpty || kernel->countsBindings) && kernel->supports(call)) return kernel;
  }
  return nullptr;
}

}  // namespace ocellus::webgpu
