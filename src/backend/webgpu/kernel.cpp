#include "backend/webgpu/kernel.h"

#include "backend/webgpu/words.h"

namespace ocellus::webgpu {
namespace {

/// The first that supports a node runs it.
constexpr const Kernel* kKernels[] = {
    &kSmallProductKernel, &kMatMulKernel, &kDepthwiseKernel, &kConvolutionKernel,
    &kPackedMatMulKernel, &kUnpackKernel, &kCopyKernel,      &kElementwiseKernel,
};

}  // namespace

const Kernel* kernelFor(const Call& call) {
  // A copy has nothing to do for an empty part, which other kernels could not bind.
  const bool takesEmpty = call.op->regions != nullptr;
  for (const Tensor* input : call.inputs) {
    if (input && (!isOnDevice(input->dtype()) || (input->shape().contains(0) && !takesEmpty))) return nullptr;
  }
  for (const Tensor& output : call.outputs) {
    if (!isOnDevice(output.dtype()) || output.shape().contains(0)) return nullptr;
  }
  for (const Kernel* kernel : kKernels) {
    if (kernel->supports(call)) return kernel;
  }
  return nullptr;
}

}  // namespace ocellus::webgpu
