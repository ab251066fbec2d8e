#include "backend/cpu/patch_product.h"

#include "backend/cpu/slabs.h"
#include "base/arithmetic.h"
#include "kernels/gemm.h"
#include "kernels/strided_copy.h"

namespace ocellus::cpu {
namespace {

using kernels::kGemmRowMultiple;
using kernels::kPanelWidth;

/// So many weights stay in the second cache from one block of rows to the next.
constexpr size_t kCachedWeights = 32'768;
/// The inputs and outputs of a block of rows: about the first cache.
constexpr size_t kBlockFloats = 8'192;

/// Gathers the patches of some output pixels that are in one row.
class RowGatherer {
 public:
  RowGatherer(const PatchProduct& product, int64_t firstX, int64_t lastX)
      : product_(product), across_(product.axes[1]), first_(firstX), last_(lastX) {}

  /// `source` is the input row for one row of the kernel, or null for padding.
  void gather(const float* source, float* patches) const {
    if (source == nullptr) return copy(nullptr, first_, last_, 0, across_.kernel, patches);
    // Where the whole kernel row is inside the image, its pixels are usually one run of memory.
    const bool contiguous = across_.dilation == 1 && product_.input.pitch == product_.channels;
    const int64_t from = contiguous ? firstAtOrAbove(0, 0) : last_;
    const int64_t to = std::max(from, firstAtOrAbove(across_.input, across_.kernel - 1));
    copy(source, from, to, 0, across_.kernel, patches);
    gatherByTap(source, first_, from, patches);
    gatherByTap(source, to, last_, patches);
  }

 private:
  /// The first of our output positions at which the tap reaches `position`.
  int64_t firstAtOrAbove(int64_t position, int64_t tap) const {
    return std::clamp(ceilDivide(std::max<int64_t>(position - across_.position(0, tap), 0), across_.stride), first_,
                      last_);
  }

  void gatherByTap(const float* source, int64_t from, int64_t to, float* patches) const {
    for (int64_t tap = 0; tap < across_.kernel && from < to; ++tap) {
      const int64_t inside = std::clamp(firstAtOrAbove(0, tap), from, to);
      const int64_t outside = std::clamp(firstAtOrAbove(across_.input, tap), inside, to);
      copy(nullptr, from, inside, tap, 1, patches);
      copy(source, inside, outside, tap, 1, patches);
      copy(nullptr, outside, to, tap, 1, patches);
    }
  }

  void copy(const float* source, int64_t from, int64_t to, int64_t tap, int64_t taps, float* patches) const {
    if (from >= to) return;
    const size_t depth = product_.depth();
    const size_t pitch = product_.input.pitch;
    const auto count = static_cast<size_t>(to - from);
    const size_t floats = static_cast<size_t>(taps) * product_.channels;
    float* target = patches + static_cast<size_t>(from - first_) * depth + static_cast<size_t>(tap) * product_.channels;
    if (source == nullptr) return kernels::zeroFloatRows(target, depth, count, floats);
    kernels::copyFloatRows(source + static_cast<size_t>(across_.position(from, tap)) * pitch,
                           static_cast<size_t>(across_.stride) * pitch, target, depth, count, floats);
  }

  const PatchProduct& product_;
  const ops::WindowAxis& across_;
  int64_t first_;
  int64_t last_;
};

void gatherPatches(const PatchProduct& product, size_t group, size_t firstPixel, size_t pixels, float* patches) {
  const auto& [down, across] = product.axes;
  const auto width = static_cast<size_t>(across.output);
  const auto height = static_cast<size_t>(down.output);
  for (size_t done = 0; done < pixels;) {
    const size_t x = (firstPixel + done) % width;
    const size_t row = (firstPixel + done) / width;
    const size_t count = std::min(pixels - done, width - x);
    const RowGatherer gatherer(product, static_cast<int64_t>(x), static_cast<int64_t>(x + count));
    for (int64_t tap = 0; tap < down.kernel; ++tap) {
      const int64_t y = down.position(static_cast<int64_t>(row % height), tap);
      const auto pixel = static_cast<size_t>((static_cast<int64_t>(row / height) * down.input + y) * across.input);
      gatherer.gather(down.isInside(y) ? product.input.at(pixel, group * product.channels) : nullptr,
                      patches + done * product.depth() + static_cast<size_t>(tap * across.kernel) * product.channels);
    }
    done += count;
  }
}

}  // namespace

PatchProduct PatchProduct::ofRows(Rows input, size_t rows, size_t channels, size_t outputs, const float* panels) {
  const auto count = static_cast<int64_t>(rows);
  return {input, {{{1, 1, 1, 1, 1, 0, 0}, {count, count, 1, 1, 1, 0, 0}}}, 1, channels, outputs, panels};
}

bool PatchProduct::isPointwise() const {
  return std::ranges::all_of(axes, [](const ops::WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.before == 0 && axis.output == axis.input;
  });
}

size_t PatchProduct::scratchFloats(size_t pixels) const {
  return isPointwise() ? 0 : toSize(static_cast<int64_t>(pixels) * static_cast<int64_t>(depth()));
}

void PatchProduct::run(size_t firstPixel, size_t pixels, size_t firstColumn, size_t columns, Rows target,
                       const kernels::Finish& finish, float* scratch) const {
  const size_t patchSize = depth();
  const Slabs slabs(patchSize, outputs);
  for (size_t group = 0; group < groups; ++group) {
    Rows patches{scratch, patchSize};
    if (isPointwise()) {
      patches = {input.at(firstPixel, group * channels), input.pitch};
    } else {
      gatherPatches(*this, group, firstPixel, pixels, scratch);
    }
    slabs.multiply({.a = patches.data,
                    .aStride = patches.pitch,
                    .panels = panels + group * roundUp(outputs, kPanelWidth) * patchSize,
                    .c = target.at(0, group * outputs),
                    .cStride = target.pitch,
                    .rows = pixels,
                    .depth = patchSize,
                    .columns = outputs,
                    .finish = finish.at(0, group * outputs)},
                   firstColumn, columns);
  }
}

ProductTasks::ProductTasks(const Lowering& lowering, size_t rows, size_t maxRows, size_t columns, double cycles,
                           bool mayCutColumns, bool gathers) {
  const bool byColumns = mayCutColumns && columns > rows;
  rows_ = byColumns ? Blocks(rows, ceilDivide(rows, maxRows), kGemmRowMultiple)
                    : lowering.split(rows, cycles, maxRows, kGemmRowMultiple);
  const size_t parts = byColumns ? ceilDivide(lowering.tasksFor(static_cast<double>(rows) * cycles), rows_.count()) : 1;
  columns_ = Blocks(columns, gathers ? std::min(parts, lowering.threads()) : parts, kPanelWidth);
}

ProductTasks::Block ProductTasks::block(size_t task) const {
  const size_t down = task % rows_.count();
  const size_t across = task / rows_.count();
  return {rows_.first(down), rows_.length(down), columns_.first(across), columns_.length(across)};
}

void addProductStep(Lowering& lowering, std::string_view kernel, const PatchProduct& product) {
  const Epilogue epilogue(lowering, true);
  const size_t width = product.groups * product.outputs;
  const size_t pixels = lowering.call.output().count() / width;
  const size_t weights = product.depth() * width;
  const double cycles = static_cast<double>(weights) / 8 + static_cast<double>(width);

  // Weights that do not stay in cache are read again for each block of rows, so blocks must be long.
  const size_t fewestRows = weights <= kCachedWeights ? 24 : (product.isPointwise() ? 240 : 60);
  const size_t maxRows = std::max(kBlockFloats / (product.depth() + width), fewestRows);
  const ProductTasks tasks(lowering, pixels, maxRows, product.outputs, cycles, product.groups == 1,
                           !product.isPointwise());

  const size_t scratchFloats = std::max(product.scratchFloats(tasks.maxRows()), epilogue.scratchFloats());
  lowering.addStep(kernel, tasks.count(), scratchFloats, [=](size_t task, float* scratch) {
    const auto [row, rowCount, column, columnCount] = tasks.block(task);
    product.run(row, rowCount, column, columnCount, {epilogue.output.at(row), epilogue.output.pitch},
                epilogue.finish.at(row, 0), scratch);
    epilogue.complete(row, column, rowCount, columnCount * product.groups, scratch);
  });
}

}  // namespace ocellus::cpu
