#include "kernels/quantize.h"

#include "backend/cpu/lowering.h"
#include "ops/quantization.h"

namespace ocellus::cpu {
namespace {

constexpr int64_t kMaxZero = 1 << 16;

bool supports(const Call& call) {
  if (call.op != &ops::kQuantize && call.op != &ops::kDequantize) return false;
  const Tensor& integers = call.op == &ops::kQuantize ? call.output() : call.input(0);
  if (elementSize(integers.dtype()) > 2 || call.input(1).count() != 1) return false;
  const Tensor* zero = call.inputs[2];
  if (zero == nullptr) return true;
  return zero->count() == 1 &&
         (elementSize(zero->dtype()) <= 2 || (zero->hasData() && std::abs(zero->real(0)) <= kMaxZero));
}

void lower(Lowering& lowering) {
  const Call& call = lowering.call;
  const bool quantizes = call.op == &ops::kQuantize;
  const Rows reals = quantizes ? lowering.input(0) : lowering.output();
  const Rows integers = quantizes ? lowering.output() : lowering.input(0);
  const DType dtype = (quantizes ? call.output() : call.input(0)).dtype();
  const ops::Levels levels = quantizes ? ops::levelsOf(call) : ops::Levels{};
  const bool tiesToEven = quantizes && call.choice<ops::Ties>("ties") == ops::Ties::ToEven;
  const DType zeroType = call.inputs[2] ? call.input(2).dtype() : dtype;

  // A dense tensor is one long row, which is cut into tasks instead.
  const auto width = static_cast<size_t>(densePitch(call.shape(0)));
  const bool dense = reals.pitch == width && integers.pitch == width;
  const size_t count = call.output().count();
  const Blocks blocks =
      dense ? lowering.split(count, 0.5, SIZE_MAX, 16) : lowering.split(count / width, static_cast<double>(width) / 2);
  lowering.addStep(
      quantizes ? "quantize" : "dequantize", blocks.count(), 0,
      [=, scale = lowering.input(1).data, zero = lowering.input(2).data](size_t task, float*) {
        const size_t first = blocks.first(task);
        const size_t size = elementSize(dtype);
        const kernels::Conversion job{
            .reals = reals.data + first * (dense ? 1 : reals.pitch),
            .realStride = reals.pitch,
            .integers = reinterpret_cast<uint8_t*>(integers.data) + first * size * (dense ? 1 : integers.pitch),
            .integerStride = integers.pitch,
            .rows = dense ? 1 : blocks.length(task),
            .columns = dense ? blocks.length(task) : width,
            .integerSize = size,
            .isSigned = dtype == DType::Int8 || dtype == DType::Int16,
            .scale = *scale,
            .zero = zero ? static_cast<int32_t>(loadScalar(zeroType, zero, 0).integer) : 0};
        if (!quantizes) return kernels::dequantize(job);
        kernels::quantize(job, static_cast<int32_t>(levels.lowest), static_cast<int32_t>(levels.highest), tiesToEven);
      });
}

void lowerChoice(Lowering& lowering) {
  lowering.addStep("choose.scaling", 1, 0,
                   [x = lowering.input(0).data, count = lowering.call.input(0).count(), scale = lowering.output().data,
                    zero = lowering.address(lowering.node.outputs[1])](size_t, float*) {
                     const auto [least, largest] = kernels::extremesWithZero(x, count);
                     ops::scalingForRange(least, largest, *scale, *zero);
                   });
}

}  // namespace

const Kernel kQuantizeKernel{supports, lower, true};
const Kernel kChooseScalingKernel{[](const Call& call) { return call.op == &ops::kChooseScaling; }, lowerChoice, false};

}  // namespace ocellus::cpu
