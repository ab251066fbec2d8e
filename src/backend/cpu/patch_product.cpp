#include "backend/cpu/patch_product.h"

#include "backend/cpu/weights.h"
#include "base/arithmetic.h"
#include "kernels/sparse_gemm.h"

namespace ocellus::cpu {
namespace {

using kernels::kGemmRowMultiple;
using kernels::kPanelWidth;

/// So many weights stay in the second cache from one block of rows to the next.
constexpr size_t kCachedWeights = 32'768;
/// The inputs and outputs of a block of rows: about the first cache.
constexpr size_t kBlockFloats = 8'192;

/// Each run skips the zeros of its input if a sample has enough. The choice is the same on any number of threads.
struct ProductStep {
  PatchProduct product;
  Epilogue epilogue;
  ProductTasks tasks;
  size_t inputPixels;
  /// Null unless it is constant.
  PackedWeight* weight;
  float densityThatGains;

  void begin() {
    const auto [data, pitch] = product.patches.input();
    const bool skips = densityThatGains > 0 && weight != nullptr &&
                       kernels::sampleDensity(data, pitch, inputPixels, product.groups * product.patches.channels()) <
                           densityThatGains &&
                       weight->isFinite();
    product.kernel = skips ? kernels::gemmSkippingZeros : kernels::gemm;
  }

  void operator()(size_t task, float* scratch) const {
    const auto [row, rowCount, column, columnCount] = tasks.block(task);
    product.run(row, rowCount, column, columnCount, {epilogue.output.at(row), epilogue.output.pitch},
                epilogue.finish.at(row, 0), scratch);
    epilogue.complete(row, column, rowCount, columnCount * product.groups, scratch);
  }
};

}  // namespace

PatchProduct PatchProduct::ofRows(Rows input, size_t rows, size_t channels, size_t outputs, const float* panels) {
  const auto count = static_cast<int64_t>(rows);
  return {Patches(input, {{{1, 1, 1, 1, 1, 0, 0}, {count, count, 1, 1, 1, 0, 0}}}, channels), 1, outputs, panels};
}

size_t PatchProduct::scratchFloats(size_t pixels) const {
  return patches.isPointwise() ? 0 : toSize(static_cast<int64_t>(pixels) * static_cast<int64_t>(patches.depth()));
}

void PatchProduct::run(size_t firstPixel, size_t pixels, size_t firstColumn, size_t columns, Rows target,
                       const kernels::Finish& finish, float* scratch) const {
  const size_t patchSize = patches.depth();
  const Slabs slabs(patchSize, outputs);
  for (size_t group = 0; group < groups; ++group) {
    Rows left{scratch, patchSize};
    if (patches.isPointwise()) {
      left = {patches.input().at(firstPixel, group * patches.channels()), patches.input().pitch};
    } else {
      patches.gather(group * patches.channels(), firstPixel, pixels, scratch);
    }
    slabs.multiply({.a = left.data,
                    .aStride = left.pitch,
                    .panels = panels + group * roundUp(outputs, kPanelWidth) * patchSize,
                    .c = target.at(0, group * outputs),
                    .cStride = target.pitch,
                    .rows = pixels,
                    .depth = patchSize,
                    .columns = outputs,
                    .finish = finish.at(0, group * outputs)},
                   firstColumn, columns, kernel);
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
  const size_t weights = product.patches.depth() * width;
  const double cycles = static_cast<double>(weights) / 8 + static_cast<double>(width);

  // Weights that do not stay in cache are read again for each block of rows, so blocks must be long.
  const size_t fewestRows = weights <= kCachedWeights ? 24 : (product.patches.isPointwise() ? 240 : 60);
  const size_t maxRows = std::max(kBlockFloats / (product.patches.depth() + width), fewestRows);
  const ProductTasks tasks(lowering, pixels, maxRows, product.outputs, cycles, product.groups == 1,
                           !product.patches.isPointwise());

  const size_t scratchFloats = std::max(product.scratchFloats(tasks.maxRows()), epilogue.scratchFloats());
  // With few rows the weights come from memory, which is quickest when they are read in order.
  constexpr size_t kFewestRowsToSkip = 12;
  const size_t inputPixels = lowering.call.input(0).count() / (product.groups * product.patches.channels());
  auto* weight = static_cast<PackedWeight*>(lowering.graph.values[lowering.node.inputs[1]].prepared.get());
  const bool maySkip = pixels >= kFewestRowsToSkip && inputPixels != 0;
  lowering.addStep(kernel, tasks.count(), scratchFloats,
                   ProductStep{product, epilogue, tasks, inputPixels, weight,
                               maySkip ? kernels::densityThatGains(product.patches.depth(), product.outputs) : 0});
}

}  // namespace ocellus::cpu
