#include "kernels/integer_depthwise.h"

#include <cstring>

#include "backend/cpu/integer_product.h"
#include "base/arithmetic.h"

namespace ocellus::cpu {
namespace {

using Input = ops::ProductInput;

size_t channelsOf(const Call& call) { return static_cast<size_t>(call.shape(1)[0]); }
size_t tapsOf(const Call& call) { return call.input(1).count() / channelsOf(call); }

bool isDepthwise(const Call& call) {
  const Tensor* zeros = call.op == &ops::kIntegerConv ? call.inputs[Input::WeightZero] : nullptr;
  return call.op == &ops::kIntegerConv && call.shape(1)[3] == 1 && call.integer("groups") == call.shape(1)[0] &&
         (zeros == nullptr || zeros->hasData()) && hasSmallWindow(call);
}

void pack(const Call& call, const float* weight, float* packed) {
  const Tensor* zeros = call.inputs[Input::WeightZero];
  kernels::packIntegerDepthwise(
      {.bytes = reinterpret_cast<const uint8_t*>(weight),
       .flip = static_cast<uint8_t>(flipOf(call.input(1).dtype()) ^ 0x80),
       .zeros = zeros ? zeros->data() : nullptr,
       .zeroPerChannel = zeros != nullptr && zeros->count() != 1,
       .channels = channelsOf(call),
       .rows = static_cast<size_t>(call.shape(1)[1]),
       .columns = static_cast<size_t>(call.shape(1)[2]),
       .slides = call.dims("strides")[1] == 1 && call.dims("dilations")[1] == 1 && isByte(call.output().dtype())},
      reinterpret_cast<kernels::DepthwiseHeader*>(packed));
}

}  // namespace

const Packing kIntegerDepthwisePacking{
    .applies = isDepthwise,
    .floats = [](const Call& call) { return kernels::integerDepthwiseBytes(channelsOf(call), tapsOf(call)) / 4; },
    .pack = pack,
    .alsoReads = 1U << Input::WeightZero,
};

void lowerIntegerDepthwise(Lowering& lowering) {
  const Call& call = lowering.call;
  const kernels::WindowedBytes input = windowedInput(lowering, channelsOf(call));
  const IntegerFinish finish(lowering, false);
  const auto width = static_cast<size_t>(input.across.output);
  const Blocks rows =
      lowering.split(static_cast<size_t>(call.shape(0)[0] * input.down.output),
                     static_cast<double>(width * input.channels) * (static_cast<double>(tapsOf(call)) / 12 + 0.5));
  // Each task keeps its terms and its pixel of padding, and shares the rest with the epilogue.
  const size_t padded = roundUp(input.channels, kernels::kDepthwiseGroup);
  const size_t termBytes = padded / 4 * sizeof(kernels::ChannelTerms);
  const size_t keptFloats = (termBytes + padded) / 4;

  lowering.addStep("conv.integer.depthwise", rows.count(),
                   keptFloats + std::max(kernels::integerDepthwiseScratch(input) / 4, finish.epilogue.scratchFloats()),
                   [=, packed = packedWeightOf(lowering)](size_t task, float* scratch) {
                     auto* terms = reinterpret_cast<kernels::ChannelTerms*>(scratch);
                     uint8_t* padding = reinterpret_cast<uint8_t*>(scratch) + termBytes;
                     const kernels::IntegerDepthwise job{
                         input,   finish.numbers.inputFlip,
                         padding, reinterpret_cast<const kernels::DepthwiseHeader*>(packed->data()),
                         terms,   finish.output};
                     std::memset(padding, finish.numbers.padding(), padded);
                     kernels::findDepthwiseTerms(finish.numbers, *job.weights, input.channels, terms);
                     for (size_t row = rows.first(task); row < rows.first(task + 1); ++row) {
                       kernels::integerDepthwiseRow(job, row, padding + padded);
                       finish.epilogue.complete(row * width, 0, width, input.channels, scratch + keptFloats);
                     }
                   });
}

}  // namespace ocellus::cpu
