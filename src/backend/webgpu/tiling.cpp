// WebGPU does not tell how large a GPU is, and a plan must not depend on timings. So tilings are
// compared on a model of a middling one. At batch 1 most layers cannot fill it, and the chain of loads
// that one thread waits for matters as much as the work.
#include "backend/webgpu/tiling.h"

#include <algorithm>
#include <cmath>

namespace ocellus::webgpu {
namespace {

constexpr double kLanes = 4096;
constexpr double kResidentThreads = 16 * kLanes;
/// From the cache that all workgroups share.
constexpr double kFoursPerCycle = 64;
constexpr double kLoadCycles = 300;
constexpr double kSharedLoadCycles = 30;
/// With its address and its bounds check.
constexpr double kInstructionsPerLoad = 6;

/// Each register tile is one more pipeline to compile, so the largest is kept for where arithmetic is most of the time.
bool suits(const Product& product, int64_t rowsPerThread) {
  if (product.rows < 3 || rowsPerThread == 1) return product.rows < 3 && rowsPerThread == 1;
  const int64_t fours = product.depthFours();
  return rowsPerThread == 4 || (fours >= 32 && product.batches * product.rows * product.columns * fours >= 1 << 23);
}

double cyclesOf(const Product& product, const Tiling& tiling, double leftCost) {
  const auto real = [](int64_t number) { return static_cast<double>(number); };
  const double groups = real(product.batches * tiling.rowTiles * tiling.columnTiles);
  const double threads = groups * Tiling::kThreads;
  const double rows = real(tiling.rowsPerThread);
  const double fours = real(product.depthFours());
  const double steps = std::ceil(fours / real(tiling.splits * product.span));
  const double chunks = std::ceil(fours / real(tiling.chunk));
  const double fetches = std::ceil(fours * real(tiling.height()) / Tiling::kThreads);

  const double instructions = steps * real(product.span) * (16 * rows + kInstructionsPerLoad * (rows + 4)) +
                              fetches * (leftCost + 1) * 2 * kInstructionsPerLoad + 100;
  // Memory comes in pieces of at least two fours. Most loads of a dear left side hit a nearer cache.
  const double traffic =
      groups * fours * (real(tiling.height()) * std::sqrt(leftCost) + 4 * real(std::max<int64_t>(tiling.across, 2)));
  const double waits = steps + (leftCost <= Tiling::kCheap ? chunks : fetches * (1 + leftCost / 16));
  const double latency = waits * kLoadCycles + (real(tiling.splits) + 4 * chunks) * kSharedLoadCycles;
  return threads * instructions / kLanes + traffic / kFoursPerCycle +
         latency * std::max(threads / kResidentThreads, 1.0);
}

}  // namespace

Tiling Tiling::choose(const Product& product, double leftCost) {
  const int64_t steps = ceilDivide(product.depthFours(), product.span);
  Tiling best{};
  double least = HUGE_VAL;
  for (const int64_t rows : {1, 4, 8}) {
    if (!suits(product, rows)) continue;
    for (int64_t widest = 1; widest <= kThreads; widest *= 2) {
      const int64_t columnTiles = ceilDivide(product.columnFours(), widest);
      const int64_t across = ceilDivide(product.columnFours(), columnTiles);
      for (int64_t splits = 1; splits * across <= kThreads && splits < 2 * steps; splits *= 2) {
        const int64_t stride = splits * product.span;
        const int64_t down =
            std::min({kThreads / (splits * across), kCapacity / (stride * rows), ceilDivide(product.rows, rows)});
        if (down == 0) break;
        const int64_t chunk = std::min(kCapacity / (down * rows * stride) * stride, steps * product.span);
        const Tiling tiling{rows, across, down, splits, chunk, ceilDivide(product.rows, down * rows), columnTiles};
        const double cycles = cyclesOf(product, tiling, leftCost);
        if (cycles >= least) continue;
        least = cycles;
        best = tiling;
      }
    }
  }
  return best;
}

}  // namespace ocellus::webgpu
