#include "backend/cpu/slabs.h"

#include "base/arithmetic.h"

namespace ocellus::cpu {
namespace {

using kernels::kPanelWidth;

/// A tile's rows and one panel fill about half of the smallest first caches.
constexpr size_t kMaxDepth = 320;
/// The weights that all rows go through before any goes on: well inside the second cache. The longer
/// the run, the more of it the CPU fetches ahead.
constexpr size_t kChunkFloats = 65'536;
constexpr size_t kRowsOfOneTile = 4;

}  // namespace

Slabs::Slabs(size_t depth, size_t columns) : depths_(depth, ceilDivide(depth, kMaxDepth), 4), columns_(columns) {}

size_t Slabs::offset(size_t slab, size_t column) const {
  return depths_.first(slab) * roundUp(columns_, kPanelWidth) + column * depths_.length(slab);
}

void Slabs::pack(const float* source, size_t depthStride, size_t columnStride, float* packed) const {
  for (size_t slab = 0; slab < depths_.count(); ++slab) {
    kernels::packPanels(source + depths_.first(slab) * depthStride, depthStride, columnStride, depths_.length(slab),
                        columns_, packed + offset(slab, 0));
  }
}

void Slabs::join(const float* packed, size_t column, float* panel) const {
  for (size_t slab = 0; slab < depths_.count(); ++slab) {
    panel = std::copy_n(packed + offset(slab, column), depths_.length(slab) * kPanelWidth, panel);
  }
}

void Slabs::multiply(const kernels::Gemm& whole, size_t firstColumn, size_t columns, GemmKernel kernel) const {
  const bool readsOnce = whole.rows <= kRowsOfOneTile;
  const Blocks chunks(columns, readsOnce ? 1 : ceilDivide(columns, kChunkFloats / depths_.maxLength()), kPanelWidth);
  for (size_t chunk = 0; chunk < chunks.count(); ++chunk) {
    const size_t column = firstColumn + chunks.first(chunk);
    kernels::Gemm job = whole;
    job.c += column;
    job.columns = chunks.length(chunk);
    job.finish = whole.finish.at(0, column);
    for (size_t slab = 0; slab < depths_.count(); ++slab) {
      job.a = whole.a + depths_.first(slab);
      job.panels = whole.panels + offset(slab, column);
      job.depth = depths_.length(slab);
      // Only the last sums are clamped.
      job.finish.clampAs(slab + 1 == depths_.count() ? whole.finish : kernels::Finish());
      kernel(job);
      job.finish = {.residual = job.c, .residualStride = job.cStride};
    }
  }
}

}  // namespace ocellus::cpu
