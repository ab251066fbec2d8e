#include "kernels/gemm.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/arithmetic.h"
#include "kernels/simd.h"
#include "kernels/strided_copy.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

// V8 on x64 has 15 vector registers. A 6×8 tile takes 12, with 2 for the panel and 1 for the
// left-hand value. Without a fused multiply-add the product needs one more, so 4×8 is the largest.
constexpr size_t kSafeTileRows = 4;
constexpr size_t kMaxTileRows = kRelaxed ? 6 : kSafeTileRows;
size_t tileRows = kSafeTileRows;

/// Computes `tiles` tiles of `Rows` rows, each across all `job.columns`, which must be whole vectors.
/// A tile of several panels takes one from each equal share of the columns, so that the weights are
/// read as a few long runs, which the CPU fetches ahead. Neighbouring panels come from memory 40% slower.
template <size_t Rows, size_t Vectors>
OCELLUS_KERNEL void multiplyTiles(const Gemm& job, size_t firstRow, size_t tiles) {
  constexpr size_t kPanelVectors = kPanelWidth / kLanes;
  const size_t aStride = job.aStride;
  const size_t share = job.columns / ceilDivide(Vectors, kPanelVectors);
  const size_t shareFloats = share * job.depth;
  const auto columnOf = [share](size_t v) { return v / kPanelVectors * share + v % kPanelVectors * kLanes; };
  for (size_t row = firstRow; tiles != 0; --tiles, row += Rows) {
    const float* panel = job.panels;
    for (size_t column = 0; column < share; column += kPanelWidth) {
      Float4 sums[Rows][Vectors];
      OCELLUS_UNROLL
      for (size_t v = 0; v < Vectors; ++v) {
        const Float4 bias = job.finish.bias ? load(job.finish.bias + column + columnOf(v)) : Float4{};
        OCELLUS_UNROLL
        for (size_t r = 0; r < Rows; ++r) sums[r][v] = bias;
      }
      if (const float* residual = job.finish.residual) {
        const size_t stride = job.finish.residualStride;
        OCELLUS_UNROLL
        for (size_t r = 0; r < Rows; ++r) {
          OCELLUS_UNROLL
          for (size_t v = 0; v < Vectors; ++v) sums[r][v] += load(residual + (row + r) * stride + column + columnOf(v));
        }
      }

      const float* a = job.a + row * aStride;
      const float* const end = a + job.depth;
      do {
        Float4 b[Vectors];
        OCELLUS_UNROLL
        for (size_t v = 0; v < Vectors; ++v)
          b[v] = load(panel + v / kPanelVectors * shareFloats + v % kPanelVectors * kLanes);
        OCELLUS_UNROLL
        for (size_t r = 0; r < Rows; ++r) {
          const Float4 x = loadSplat(a + r * aStride);
          OCELLUS_UNROLL
          for (size_t v = 0; v < Vectors; ++v) sums[r][v] = multiplyAdd(x, b[v], sums[r][v]);
        }
        panel += kPanelWidth;
      } while (++a != end);

      const Float4 low = loadSplat(&job.finish.low);
      const Float4 high = loadSplat(&job.finish.high);
      const size_t cStride = job.cStride;
      float* c = job.c + row * cStride + column;
      OCELLUS_UNROLL
      for (size_t r = 0; r < Rows; ++r) {
        OCELLUS_UNROLL
        for (size_t v = 0; v < Vectors; ++v) store(c + r * cStride + columnOf(v), clamp(sums[r][v], low, high));
      }
    }
  }
}

using TileKernel = void (*)(const Gemm&, size_t, size_t);

template <size_t Vectors, size_t... Row>
constexpr std::array<TileKernel, kMaxTileRows> tileKernels(std::index_sequence<Row...> /*rows*/) {
  return {multiplyTiles<Row + 1, Vectors>...};
}

/// Spreads the rows evenly over tiles, since a tile of one or two rows leaves most of the CPU idle.
template <size_t Vectors>
void multiplyRows(const Gemm& job) {
  static constexpr auto kKernels = tileKernels<Vectors>(std::make_index_sequence<kMaxTileRows>());
  const size_t tiles = ceilDivide(job.rows, tileRows);
  const size_t rows = job.rows / tiles;
  const size_t taller = job.rows % tiles;
  if (taller != 0) kKernels[rows](job, 0, taller);
  kKernels[rows - 1](job, taller * (rows + 1), tiles - taller);
}

/// One or two rows go through several panels at once, or there would be too few sums to hide the latency
/// of an addition. Gives the number of columns that it has done.
size_t multiplyFewRows(const Gemm& job) {
  if (job.rows > 2) return 0;
  Gemm part = job;
  part.columns -= part.columns % ((job.rows == 1 ? 4 : 2) * kPanelWidth);
  job.rows == 1 ? multiplyTiles<1, 8>(part, 0, 1) : multiplyTiles<2, 4>(part, 0, 1);
  return part.columns;
}

/// The most depth that `multiplyColumn` has room for.
constexpr size_t kMaxColumnDepth = 1024;

/// One column, with the vectors along the depth, four rows at a time. Masks and heat maps end in
/// layers of one or two outputs, for which a tile would be mostly empty.
OCELLUS_KERNEL void multiplyColumn(const Gemm& job, size_t column) {
  float weights[kMaxColumnDepth + kLanes];
  store(weights + job.depth, Float4{});
  copyFloatRows(job.panels + column, kPanelWidth, weights, 1, job.depth, 1);
  const size_t whole = job.depth / kLanes * kLanes;
  const Int4 inside = firstLanes(job.depth - whole);
  const Finish finish = job.finish.at(0, column);
  const Float4 bias = finish.bias ? loadSplat(finish.bias) : Float4{};
  for (size_t first = 0; first < job.rows; first += kLanes) {
    // Past the end, the last row is done again.
    size_t rows[kLanes];
    const float* a[kLanes];
    Float4 sums[kLanes] = {};
    OCELLUS_UNROLL
    for (size_t r = 0; r < kLanes; ++r) {
      rows[r] = std::min(first + r, job.rows - 1);
      a[r] = job.a + rows[r] * job.aStride;
    }
    for (size_t k = 0; k < whole; k += kLanes) {
      const Float4 b = load(weights + k);
      OCELLUS_UNROLL
      for (size_t r = 0; r < kLanes; ++r) sums[r] = multiplyAdd(load(a[r] + k), b, sums[r]);
    }
    if (whole != job.depth) {
      const Float4 b = load(weights + whole);
      OCELLUS_UNROLL
      for (size_t r = 0; r < kLanes; ++r)
        sums[r] = multiplyAdd(as<Float4>(as<Int4>(load(a[r] + whole)) & inside), b, sums[r]);
    }
    transpose(sums);
    Float4 total = (sums[0] + sums[1]) + (sums[2] + sums[3]) + bias;
    if (const float* residual = finish.residual) {
      const size_t stride = finish.residualStride;
      total += Float4{residual[rows[0] * stride], residual[rows[1] * stride], residual[rows[2] * stride],
                      residual[rows[3] * stride]};
    }
    total = clamp(total, splat(finish.low), splat(finish.high));
    OCELLUS_UNROLL
    for (size_t r = 0; r < kLanes; ++r) job.c[rows[r] * job.cStride + column] = total[r];
  }
}

/// A last panel that is not whole vectors goes through a small buffer.
void multiplyRaggedPanel(const Gemm& job) {
  constexpr size_t kRows = 48;
  float buffer[kRows * kPanelWidth];
  Gemm part = job;
  part.c = buffer;
  part.cStride = kPanelWidth;
  part.columns = roundUp(job.columns, kLanes);
  for (size_t row = 0; row < job.rows; row += kRows) {
    part.a = job.a + row * job.aStride;
    part.rows = std::min(kRows, job.rows - row);
    part.finish = job.finish.at(row, 0);
    part.columns == kLanes ? multiplyRows<1>(part) : multiplyRows<2>(part);
    copyFloatRows(buffer, kPanelWidth, job.c + row * job.cStride, job.cStride, part.rows, job.columns);
  }
}

}  // namespace

bool usesRelaxedSimd() { return kRelaxed; }

void useTallTiles() { tileRows = kMaxTileRows; }

bool usesTallTiles() { return tileRows != kSafeTileRows; }

size_t packedSize(size_t depth, size_t columns) {
  const auto padded = static_cast<int64_t>(roundUp(columns, kPanelWidth));
  return toSize(checkedMultiply(padded * 4, static_cast<int64_t>(depth))) / 4;
}

void packPanels(const float* source, size_t depthStride, size_t columnStride, size_t depth, size_t columns,
                float* panels) {
  for (size_t column = 0; column < columns; column += kPanelWidth, panels += depth * kPanelWidth) {
    const size_t width = std::min(kPanelWidth, columns - column);
    if (width < kPanelWidth) zeroFloatRows(panels, 0, 1, depth * kPanelWidth);
    copyMatrix({.source = source + column * columnStride,
                .sourceRowStride = static_cast<ptrdiff_t>(depthStride),
                .sourceColumnStride = static_cast<ptrdiff_t>(columnStride),
                .target = panels,
                .targetRowStride = kPanelWidth,
                .rows = depth,
                .columns = width,
                .elementSize = sizeof(float)});
  }
}

void gemm(const Gemm& job) {
  const size_t whole = job.columns / kPanelWidth * kPanelWidth;
  const size_t done = whole > kPanelWidth ? multiplyFewRows(job) : 0;
  Gemm part = job.fromColumn(done);
  part.columns = whole - done;
  if (part.columns != 0) multiplyRows<2>(part);
  if (whole == job.columns) return;
  part = job.fromColumn(whole);
  if (part.columns <= 2 && job.depth <= kMaxColumnDepth) {
    for (size_t column = 0; column < part.columns; ++column) multiplyColumn(part, column);
  } else {
    part.columns == kLanes ? multiplyRows<1>(part) : multiplyRaggedPanel(part);
  }
}

}  // namespace ocellus::kernels
