#include "backend/cpu/patches.h"

#include "base/arithmetic.h"
#include "kernels/strided_copy.h"

namespace ocellus::cpu {
namespace {

bool keepsPixels(const ops::WindowAxis& axis) {
  return axis.kernel == 1 && axis.stride == 1 && axis.before == 0 && axis.output == axis.input;
}

/// The first window in which the tap reaches `position`, or else their number.
size_t firstAtOrAbove(const ops::WindowAxis& axis, int64_t position, int64_t tap) {
  const int64_t distance = std::max<int64_t>(position - axis.position(0, tap), 0);
  return static_cast<size_t>(std::min(ceilDivide(distance, axis.stride), axis.output));
}

}  // namespace

Patches::Patches(Rows input, const ops::WindowAxes& axes, size_t channels)
    : input_(input),
      axes_(axes),
      channels_(channels),
      rowFloats_(static_cast<size_t>(axes[1].kernel) * channels),
      isPointwise_(keepsPixels(axes[0]) && keepsPixels(axes[1])),
      isContiguous_(axes[1].dilation == 1 && input.pitch == channels),
      firstWhole_(firstAtOrAbove(axes[1], 0, 0)),
      lastWhole_(std::max(firstWhole_, firstAtOrAbove(axes[1], axes[1].input, axes[1].kernel - 1))) {}

void Patches::gather(size_t firstChannel, size_t firstPixel, size_t pixels, float* patches) const {
  const auto& [down, across] = axes_;
  const auto width = static_cast<size_t>(across.output);
  const auto height = static_cast<size_t>(down.output);
  for (size_t done = 0; done < pixels;) {
    const size_t x = (firstPixel + done) % width;
    const size_t row = (firstPixel + done) / width;
    const size_t count = std::min(pixels - done, width - x);
    const auto y = static_cast<int64_t>(row % height);
    const ops::InsideTaps inside = down.insideTaps(y);
    float* target = patches + done * depth();
    if (inside.count != down.kernel) kernels::zeroFloatRows(target, 0, 1, count * depth());
    if (inside.count != 0) {
      const int64_t inputRow = static_cast<int64_t>(row / height) * down.input + down.position(y, inside.first);
      gatherInRow(input_.at(static_cast<size_t>(inputRow * across.input), firstChannel), inside, x, x + count, target);
    }
    done += count;
  }
}

void Patches::gatherInRow(const float* source, ops::InsideTaps inside, size_t first, size_t last,
                          float* patches) const {
  const ops::WindowAxis& across = axes_[1];
  const size_t patchFloats = depth();
  const auto rows = static_cast<size_t>(inside.count);
  const size_t rowStride = static_cast<size_t>(axes_[0].dilation * across.input) * input_.pitch;
  const auto sourceOf = [&](size_t x, int64_t tap) {
    return source + static_cast<size_t>(across.position(static_cast<int64_t>(x), tap)) * input_.pitch;
  };
  const auto targetOf = [&](size_t x, int64_t tap) {
    return patches + (x - first) * patchFloats + static_cast<size_t>(inside.first * across.kernel + tap) * channels_;
  };

  for (size_t x = first; x < last;) {
    const bool isWhole = x >= firstWhole_ && x < lastWhole_;
    const size_t count = isWhole ? std::min(last, lastWhole_) - x : 1;
    const ops::InsideTaps taps =
        isWhole ? ops::InsideTaps{0, across.kernel} : across.insideTaps(static_cast<int64_t>(x));
    if (!isWhole) kernels::zeroFloatRows(targetOf(x, 0), 0, 1, rows * rowFloats_);
    const int64_t tapsInRun = isContiguous_ ? taps.count : 1;
    const size_t floats = static_cast<size_t>(tapsInRun) * channels_;
    for (int64_t tap = taps.first; tap < taps.first + taps.count; tap += tapsInRun) {
      const float* from = sourceOf(x, tap);
      float* to = targetOf(x, tap);
      if (count == 1) kernels::copyFloatRows(from, rowStride, to, rowFloats_, rows, floats);
      for (size_t row = 0; row < rows && count != 1; ++row, from += rowStride, to += rowFloats_) {
        kernels::copyFloatRows(from, static_cast<size_t>(across.stride) * input_.pitch, to, patchFloats, count, floats);
      }
    }
    x += count;
  }
}

}  // namespace ocellus::cpu
