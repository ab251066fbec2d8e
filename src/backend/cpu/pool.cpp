#include "ops/pool.h"

#include "backend/cpu/lowering.h"
#include "kernels/reduce.h"

namespace ocellus::cpu {
namespace {

/// Neighbouring windows of a row that have the same taps, and so are one call of the kernel.
struct Span {
  size_t firstWindow;
  size_t windows;
  ops::PoolTaps taps;
};

std::vector<Span> spansOf(const ops::WindowAxis& axis, ops::PoolKind kind) {
  std::vector<Span> spans;
  for (int64_t window = 0; window < axis.output; ++window) {
    const ops::PoolTaps taps(axis, window, kind);
    if (!spans.empty() && taps.count == axis.kernel && spans.back().taps.count == axis.kernel) {
      ++spans.back().windows;
    } else {
      spans.push_back({static_cast<size_t>(window), 1, taps});
    }
  }
  return spans;
}

void lower(Lowering& lowering) {
  const auto kind = lowering.call.choice<ops::PoolKind>("kind");
  const ops::WindowAxes axes = ops::poolWindow(lowering.call);
  const ops::WindowAxis down = axes[0];
  const ops::WindowAxis across = axes[1];
  const auto channels = static_cast<size_t>(lowering.call.shape(0)[3]);
  const auto height = static_cast<size_t>(down.output);
  const auto width = static_cast<size_t>(across.output);
  const Blocks rows =
      lowering.split(static_cast<size_t>(lowering.call.shape(0)[0]) * height,
                     static_cast<double>(width * channels) * static_cast<double>(down.kernel * across.kernel) / 4);

  lowering.addStep(
      "pool", rows.count(), 0,
      [=, spans = spansOf(across, kind), input = lowering.input(0), output = lowering.output()](size_t task, float*) {
        const bool largest = kind == ops::PoolKind::Max;
        for (size_t row = rows.first(task); row < rows.first(task + 1); ++row) {
          const ops::PoolTaps vertical(down, static_cast<int64_t>(row % height), kind);
          const int64_t y = static_cast<int64_t>(row / height) * down.input + vertical.first;
          for (const Span& span : spans) {
            kernels::reduceWindows(
                largest ? kernels::Combine::Max : kernels::Combine::Sum,
                {.input = input.at(static_cast<size_t>(y * across.input + span.taps.first)),
                 .rows = static_cast<size_t>(vertical.count),
                 .rowStride = static_cast<size_t>(down.dilation * across.input) * input.pitch,
                 .columns = static_cast<size_t>(span.taps.count),
                 .columnStride = static_cast<size_t>(across.dilation) * input.pitch,
                 .channels = channels,
                 .count = span.windows,
                 .inputStep = static_cast<size_t>(across.stride) * input.pitch,
                 .output = output.at(row * width + span.firstWindow),
                 .outputStep = output.pitch,
                 .scale = largest ? 1 : 1 / static_cast<float>(vertical.divisor * span.taps.divisor)});
          }
        }
      });
}

}  // namespace

const Kernel kPoolKernel{[](const Call& call) { return call.op == &ops::kPool; }, lower, true};

}  // namespace ocellus::cpu
