// Resizes the height and width of [batch, height, width, channels]: each output row is a blend of
// input rows, and then of that row's pixels.
#include "ops/resize.h"

#include "backend/cpu/lowering.h"
#include "kernels/blend.h"

namespace ocellus::cpu {
namespace {

bool supports(const Call& call) {
  return call.op == &ops::kResize && call.input(0).dtype() == DType::Float32 && ops::resizesPixelsOnly(call);
}

void lower(Lowering& lowering) {
  const Call& call = lowering.call;
  const auto inputHeight = static_cast<size_t>(call.shape(0)[1]);
  const auto inputWidth = static_cast<size_t>(call.shape(0)[2]);
  const auto channels = static_cast<size_t>(call.shape(0)[3]);
  const auto height = static_cast<size_t>(call.output().shape()[1]);
  const auto width = static_cast<size_t>(call.output().shape()[2]);
  const Rows input = lowering.input(0);
  const Rows output = lowering.output();
  // A row with a pitch is blended whole, with what lies between its pixels.
  const size_t rowFloats = (inputWidth - 1) * input.pitch + channels;
  const Blocks rows =
      lowering.split(static_cast<size_t>(call.shape(0)[0]) * height, static_cast<double>(width * (channels + 8)) / 2);

  lowering.addStep(
      "resize", rows.count(), rowFloats,
      [=, down = ops::resizeTaps(call, 1), across = ops::resizeTaps(call, 2)](size_t task, float* scratch) {
        for (size_t row = rows.first(task); row < rows.first(task + 1); ++row) {
          const float* image = input.at(row / height * inputHeight * inputWidth);
          const size_t entry = row % height * down.count;
          const float* source = image + down.positions[entry] * inputWidth * input.pitch;
          if (down.count > 1) {
            kernels::blend({image, inputWidth * input.pitch, &down.positions[entry], &down.weights[entry], down.count,
                            scratch, 0, 1, rowFloats});
            source = scratch;
          }
          kernels::blend({source, input.pitch, across.positions.data(), across.weights.data(), across.count,
                          output.at(row * width), output.pitch, width, channels});
        }
      });
}

}  // namespace

const Kernel kResizeKernel{supports, lower, true};

}  // namespace ocellus::cpu
