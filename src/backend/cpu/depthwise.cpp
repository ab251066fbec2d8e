#include "kernels/depthwise.h"

#include "backend/cpu/conv.h"
#include "backend/cpu/epilogue.h"
#include "backend/cpu/pixel_table.h"
#include "ops/convolution.h"

namespace ocellus::cpu {
namespace {

size_t channelsOf(const Call& call) { return static_cast<size_t>(call.shape(1)[0]); }
size_t tapsOf(const Call& call) { return call.input(1).count() / channelsOf(call); }

bool isDepthwise(const Call& call) {
  return call.op == &ops::kConv && call.shape(1)[3] == 1 && call.integer("groups") == call.shape(1)[0] &&
         channelsOf(call) >= kernels::kMinDepthwiseChannels;
}

}  // namespace

const Packing kDepthwisePacking{
    isDepthwise,
    [](const Call& call) { return kernels::depthwisePackedSize(channelsOf(call), tapsOf(call)); },
    [](const Call& call, const float* weight, float* packed) {
      kernels::packDepthwise(weight, channelsOf(call), tapsOf(call), packed);
    },
};

void lowerDepthwise(Lowering& lowering) {
  const ops::WindowAxes axes = ops::convWindow(lowering.call);
  const ops::WindowAxis down = axes[0];
  const ops::WindowAxis across = axes[1];
  PixelTable table(lowering, axes, (down.output - 1) * down.stride + down.span(),
                   (across.output - 1) * across.stride + across.span());
  const Epilogue epilogue(lowering, false);
  const kernels::DepthwiseRow common{.pixels = nullptr,
                                     .tableStride = table.width() * static_cast<size_t>(down.dilation),
                                     .weights = packedWeightOf(lowering)->data(),
                                     .kernelRows = 0,
                                     .kernelColumns = static_cast<size_t>(across.kernel),
                                     .taps = tapsOf(lowering.call),
                                     .stride = static_cast<size_t>(across.stride),
                                     .dilation = static_cast<size_t>(across.dilation),
                                     .channels = channelsOf(lowering.call),
                                     .output = nullptr,
                                     .outputStride = epilogue.output.pitch,
                                     .width = static_cast<size_t>(across.output),
                                     .finish = epilogue.finish};
  const auto kernel =
      kernels::chooseDepthwiseKernel(common.kernelColumns, common.stride, common.dilation, common.width);
  const auto height = static_cast<size_t>(down.output);
  const Blocks parts = partsOfRow(common.width, common.channels);
  const Blocks items =
      lowering.split(static_cast<size_t>(lowering.call.shape(0)[0]) * height * parts.count(),
                     static_cast<double>(parts.maxLength() * common.channels) * static_cast<double>(common.taps) / 5);

  lowering.addStep("conv.depthwise", items.count(), epilogue.scratchFloats(),
                   [=, table = std::move(table)](size_t task, float* scratch) {
                     for (size_t item = items.first(task); item < items.first(task + 1); ++item) {
                       const size_t row = item / parts.count();
                       const size_t x = parts.first(item % parts.count());
                       const auto y = static_cast<int64_t>(row % height);
                       const ops::InsideTaps inside = down.insideTaps(y);
                       const int64_t firstTap = inside.count != 0 ? inside.first : 0;
                       kernels::DepthwiseRow job = common;
                       job.pixels = table.at(
                           row / height, static_cast<size_t>(down.position(y, firstTap) + down.before), x * job.stride);
                       job.weights += firstTap * across.kernel * 4;
                       job.kernelRows = static_cast<size_t>(std::max<int64_t>(inside.count, 1));
                       job.output = epilogue.output.at(row * common.width + x);
                       job.width = parts.length(item % parts.count());
                       kernel(job);
                       epilogue.complete(row * common.width + x, 0, job.width, job.channels, scratch);
                     }
                   });
}

}  // namespace ocellus::cpu
