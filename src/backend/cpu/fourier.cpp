#include "ops/fourier.h"

#include "backend/cpu/lowering.h"
#include "kernels/fft.h"

namespace ocellus::cpu {
namespace {

using kernels::Fft;

bool supports(const Call& call) { return call.op == &ops::kDft && call.input(0).dtype() == DType::Float32; }

void lower(Lowering& lowering) {
  const Shape& shape = lowering.call.shape(0);
  const AxisSplit split(shape, shape.size() - 2, shape.size() - 1);
  const bool inverse = lowering.call.integer("inverse") != 0;
  const Blocks signals = lowering.split(split.outer, static_cast<double>(split.size) * 20, SIZE_MAX, Fft::kSignals);
  const auto fft = std::make_shared<const Fft>(split.size);
  lowering.addStep("fft", signals.count(), fft->scratchFloats(),
                   [=, input = lowering.input(0).data, output = lowering.output().data](size_t task, float* scratch) {
                     const size_t end = signals.first(task + 1);
                     for (size_t i = signals.first(task); i < end; i += Fft::kSignals) {
                       fft->run(input + i * split.size * split.inner, split.inner, std::min(Fft::kSignals, end - i),
                                inverse, output + i * split.size * 2, scratch);
                     }
                   });
}

}  // namespace

const Kernel kFftKernel{supports, lower, false};

}  // namespace ocellus::cpu
