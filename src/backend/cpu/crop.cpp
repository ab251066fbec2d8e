#include "ops/crop.h"

#include "backend/cpu/lowering.h"
#include "kernels/strided_copy.h"

namespace ocellus::cpu {
namespace {

void lower(Lowering& lowering) {
  using kernels::Accumulate;
  const Call& call = lowering.call;
  const ops::Cropper cropper(call, lowering.input(1).data,
                             call.input(2).borrowing(lowering.address(lowering.node.inputs[2])));
  const auto channels = static_cast<size_t>(call.shape(0)[3]);
  const auto fill = static_cast<float>(call.real("fill"));
  const Blocks pixels = lowering.split(call.output().count() / channels, static_cast<double>(4 * channels + 200));
  lowering.addStep("check", 1, 0, [=](size_t, float*) { cropper.check(); });
  lowering.addStep("crop", pixels.count(), channels + 3,
                   [=, images = lowering.input(0).data, output = lowering.output()](size_t task, float* sums) {
                     for (size_t pixel = pixels.first(task); pixel < pixels.first(task + 1); ++pixel) {
                       Accumulate how = Accumulate::Replace;
                       cropper.forEachSample(pixel, [&](const kernels::PixelSample& sample) {
                         kernels::accumulateSample(how, sample, images, channels, sums);
                         how = cropper.takesMax() ? Accumulate::Max : Accumulate::Add;
                       });
                       if (how == Accumulate::Replace) std::fill_n(sums, channels, fill);
                       kernels::copyFloatRows(sums, 0, output.at(pixel), 0, 1, channels);
                     }
                   });
}

}  // namespace

const Kernel kCropKernel{[](const Call& call) { return call.op == &ops::kCrop; }, lower, false};

}  // namespace ocellus::cpu
