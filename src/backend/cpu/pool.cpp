#include "ops/pool.h"

#include "backend/cpu/integer_product.h"
#include "kernels/integer_map.h"
#include "kernels/label_of_max.h"
#include "kernels/reduce.h"
#include "ops/integer_map.h"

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

/// The most pixels that a window can have.
int64_t tapsOf(const ops::WindowAxes& axes) {
  return std::min(axes[0].kernel, axes[0].input) * std::min(axes[1].kernel, axes[1].input);
}

/// Visits the spans of the output's rows, which are cut into tasks.
class PoolWalk {
 public:
  PoolWalk(const Lowering& lowering, double cyclesPerTap)
      : kind_(lowering.call.choice<ops::PoolKind>("kind")),
        axes_(ops::poolWindow(lowering.call)),
        spans_(spansOf(axes_[1], kind_)),
        channels_(static_cast<size_t>(lowering.call.shape(0)[3])),
        inputPitch_(lowering.input(0).pitch),
        outputPitch_(lowering.output().pitch),
        rows_(lowering.split(
            static_cast<size_t>(lowering.call.shape(0)[0] * axes_[0].output),
            static_cast<double>(axes_[1].output * tapsOf(axes_)) * static_cast<double>(channels_) * cyclesPerTap)) {}

  size_t tasks() const { return rows_.count(); }
  bool takesLargest() const { return kind_ == ops::PoolKind::Max; }

  /// The windows have no pointers yet, but come with their offsets. Their scale is for an average.
  void forEachSpan(size_t task,
                   FunctionRef<void(kernels::WindowReduction windows, size_t input, size_t output)> visit) const {
    const auto& [down, across] = axes_;
    const auto height = static_cast<size_t>(down.output);
    for (size_t row = rows_.first(task); row < rows_.first(task + 1); ++row) {
      const ops::PoolTaps vertical(down, static_cast<int64_t>(row % height), kind_);
      const int64_t y = static_cast<int64_t>(row / height) * down.input + vertical.first;
      for (const Span& span : spans_) {
        visit({.rows = static_cast<size_t>(vertical.count),
               .rowStride = static_cast<size_t>(down.dilation * across.input) * inputPitch_,
               .columns = static_cast<size_t>(span.taps.count),
               .columnStride = static_cast<size_t>(across.dilation) * inputPitch_,
               .channels = channels_,
               .count = span.windows,
               .inputStep = static_cast<size_t>(across.stride) * inputPitch_,
               .outputStep = outputPitch_,
               .scale = takesLargest() ? 1 : 1 / static_cast<float>(vertical.divisor * span.taps.divisor)},
              static_cast<size_t>(y * across.input + span.taps.first) * inputPitch_,
              (row * static_cast<size_t>(across.output) + span.firstWindow) * outputPitch_);
      }
    }
  }

 private:
  ops::PoolKind kind_;
  ops::WindowAxes axes_;
  std::vector<Span> spans_;
  size_t channels_;
  size_t inputPitch_;
  size_t outputPitch_;
  Blocks rows_;
};

void lower(Lowering& lowering) {
  const PoolWalk walk(lowering, 0.25);
  lowering.addStep("pool", walk.tasks(), 0,
                   [=, input = lowering.input(0).data, output = lowering.output().data](size_t task, float*) {
                     walk.forEachSpan(task, [&](kernels::WindowReduction windows, size_t from, size_t to) {
                       windows.input = input + from;
                       windows.output = output + to;
                       kernels::reduceWindows(walk.takesLargest() ? kernels::Combine::Max : kernels::Combine::Sum,
                                              windows);
                     });
                   });
}

bool supportsIntegers(const Call& call) {
  return call.op == &ops::kIntegerPool && tapsOf(ops::poolWindow(call)) < kernels::kMaxByteWindow;
}

void lowerIntegers(Lowering& lowering) {
  const Call& call = lowering.call;
  const PoolWalk walk(lowering, 0.15);
  const uint8_t flip = flipOf(call.input(0).dtype());
  const kernels::BytePool whole{.largest = walk.takesLargest(),
                                .input = bytesOf(lowering.input(0)),
                                .flip = flip,
                                .zero = static_cast<int32_t>(call.integer("input_zero") + flip),
                                .output = bytesOf(lowering.output()),
                                .levels = byteLevelsOf(call)};
  lowering.addStep("pool.integer", walk.tasks(), 0,
                   [=, scale = static_cast<float>(call.real("scale"))](size_t task, float*) {
                     walk.forEachSpan(task, [&](kernels::WindowReduction windows, size_t from, size_t to) {
                       kernels::BytePool job = whole;
                       job.input += from;
                       job.output += to;
                       windows.scale *= scale;
                       kernels::poolBytes(job, windows);
                     });
                   });
}

bool supportsLabels(const Call& call) {
  return call.op == &ops::kLabelOfMax && elementSize(call.output().dtype()) >= sizeof(uint32_t);
}

void lowerLabels(Lowering& lowering) {
  const Call& call = lowering.call;
  const ops::WindowAxes axes = ops::poolWindow(call);
  const ops::WindowAxis down = axes[0];
  const ops::WindowAxis across = axes[1];
  const kernels::LabelledWindow common{
      .image = lowering.input(0).data,
      .channels = static_cast<size_t>(call.shape(0)[3]),
      .rowStep = static_cast<size_t>(down.dilation * across.input),
      .columnStep = static_cast<size_t>(across.dilation),
      .labels = reinterpret_cast<const uint32_t*>(lowering.address(lowering.node.inputs[1])),
      .perChannel = call.shape(1)[3] != 1,
      .words = elementSize(call.output().dtype()) / sizeof(uint32_t),
      .output = reinterpret_cast<uint32_t*>(lowering.address(lowering.node.output()))};
  const auto height = static_cast<size_t>(down.output);
  const size_t rowWords = static_cast<size_t>(across.output) * common.channels * common.words;
  const Blocks rows = lowering.split(static_cast<size_t>(call.shape(0)[0]) * height, static_cast<double>(rowWords) * 4);
  lowering.addStep("pool.labels", rows.count(), 0,
                   [=, spans = spansOf(across, ops::PoolKind::Max)](size_t task, float*) {
                     kernels::LabelledWindow job = common;
                     job.output += rows.first(task) * rowWords;
                     for (size_t row = rows.first(task); row < rows.first(task + 1); ++row) {
                       const ops::PoolTaps vertical(down, static_cast<int64_t>(row % height), ops::PoolKind::Max);
                       const int64_t y = static_cast<int64_t>(row / height) * down.input + vertical.first;
                       job.rows = static_cast<size_t>(vertical.count);
                       for (const Span& span : spans) {
                         job.first = static_cast<size_t>(y * across.input + span.taps.first);
                         job.columns = static_cast<size_t>(span.taps.count);
                         for (size_t window = 0; window < span.windows; ++window) {
                           kernels::labelMaxima(job);
                           job.first += static_cast<size_t>(across.stride);
                           job.output += job.channels * job.words;
                         }
                       }
                     }
                   });
}

}  // namespace

const Kernel kPoolKernel{[](const Call& call) { return call.op == &ops::kPool; }, lower, true};
const Kernel kIntegerPoolKernel{supportsIntegers, lowerIntegers, true};
const Kernel kLabelOfMaxKernel{supportsLabels, lowerLabels, false};

}  // namespace ocellus::cpu
