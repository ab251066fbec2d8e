#include "kernels/strided_copy.h"

#include <algorithm>
#include <array>

#include "kernels/simd.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

constexpr size_t kVectorBytes = 16;

/// Strides count bytes.
struct Rows {
  const uint8_t* source;
  ptrdiff_t sourceStride;
  uint8_t* target;
  ptrdiff_t targetStride;
  size_t count;
};

template <size_t Bytes>
OCELLUS_INLINE void copyBytes(const uint8_t* source, uint8_t* target) {
  if constexpr (Bytes >= kVectorBytes) {
    OCELLUS_UNROLL
    for (size_t i = 0; i < Bytes; i += kVectorBytes) wasm_v128_store(target + i, wasm_v128_load(source + i));
  } else {
    __builtin_memcpy(target, source, Bytes);
  }
}

/// Copies `Pieces` pieces per row, the last of them overlapping the one before so as to end
/// exactly. With `Pieces` 0 the number is whatever the row needs. memory.copy would leave wasm
/// for each row, which costs more than a short row does.
template <size_t Bytes, size_t Pieces>
OCELLUS_KERNEL void copyRuns(const Rows& rows, size_t bytes) {
  const size_t last = bytes - Bytes;
  const auto [firstSource, sourceStride, firstTarget, targetStride, count] = rows;
  for (ptrdiff_t row = 0; row < static_cast<ptrdiff_t>(count); ++row) {
    const uint8_t* source = firstSource + row * sourceStride;
    uint8_t* target = firstTarget + row * targetStride;
    if constexpr (Pieces == 0) {
      for (size_t i = 0; i < last; i += Bytes) copyBytes<Bytes>(source + i, target + i);
    } else {
      OCELLUS_UNROLL
      for (size_t i = 1; i < Pieces; ++i) copyBytes<Bytes>(source + (i - 1) * Bytes, target + (i - 1) * Bytes);
    }
    copyBytes<Bytes>(source + last, target + last);
  }
}

void copyRows(const Rows& rows, size_t bytes) {
  if (bytes >= 12 * kVectorBytes) return copyRuns<4 * kVectorBytes, 0>(rows, bytes);
  if (bytes > 4 * kVectorBytes) return copyRuns<kVectorBytes, 0>(rows, bytes);
  if (bytes > 3 * kVectorBytes) return copyRuns<kVectorBytes, 4>(rows, bytes);
  if (bytes > 2 * kVectorBytes) return copyRuns<kVectorBytes, 3>(rows, bytes);
  if (bytes > kVectorBytes) return copyRuns<kVectorBytes, 2>(rows, bytes);
  if (bytes == kVectorBytes) return copyRuns<kVectorBytes, 1>(rows, bytes);
  if (bytes > 8) return copyRuns<8, 2>(rows, bytes);
  if (bytes == 8) return copyRuns<8, 1>(rows, bytes);
  if (bytes == 4) return copyRuns<4, 1>(rows, bytes);
  if (bytes > 0) copyRuns<1, 0>(rows, bytes);
}

/// Any strides, one element at a time, along whichever axis is longer.
void copyElements(const MatrixCopy& job) {
  const auto size = static_cast<ptrdiff_t>(job.elementSize);
  const auto* source = static_cast<const uint8_t*>(job.source);
  auto* target = static_cast<uint8_t*>(job.target);
  const ptrdiff_t rowStride = job.sourceRowStride * size;
  const ptrdiff_t columnStride = job.sourceColumnStride * size;
  const ptrdiff_t targetStride = job.targetRowStride * size;
  if (job.columns >= job.rows || job.columns >= 16) {
    for (ptrdiff_t row = 0; row < static_cast<ptrdiff_t>(job.rows); ++row) {
      copyRows({source + row * rowStride, columnStride, target + row * targetStride, size, job.columns}, size);
    }
  } else {
    for (ptrdiff_t column = 0; column < static_cast<ptrdiff_t>(job.columns); ++column) {
      copyRows({source + column * columnStride, rowStride, target + column * size, targetStride, job.rows}, size);
    }
  }
}

OCELLUS_KERNEL void fillFloats(const MatrixCopy& job) {
  for (ptrdiff_t row = 0; row < static_cast<ptrdiff_t>(job.rows); ++row) {
    const Float4 value = loadSplat(static_cast<const float*>(job.source) + row * job.sourceRowStride);
    float* target = static_cast<float*>(job.target) + row * job.targetRowStride;
    for (size_t i = 0; i + kLanes < job.columns; i += kLanes) store(target + i, value);
    store(target + job.columns - kLanes, value);
  }
}

/// For four or more rows and columns, with the source's rows adjacent. Edge blocks overlap.
/// Along the shorter axis one side lies far apart, often in a single set of the cache. So each
/// line of the cache on that side is finished at once, from a band along the longer axis.
template <bool IsTall>
OCELLUS_KERNEL void transposeFloats(const MatrixCopy& job) {
  constexpr size_t kBand = IsTall ? 16 : 64;
  const ptrdiff_t sourceStride = job.sourceColumnStride;
  const ptrdiff_t targetStride = job.targetRowStride;
  const size_t longer = IsTall ? job.rows : job.columns;
  const size_t shorter = IsTall ? job.columns : job.rows;
  for (size_t band = 0; band < longer; band += kBand) {
    const size_t bandEnd = std::min(band + kBand, longer);
    for (size_t j = 0; j < shorter; j += kLanes) {
      const auto across = static_cast<ptrdiff_t>(std::min(j, shorter - kLanes));
      for (size_t i = band; i < bandEnd; i += kLanes) {
        const auto along = static_cast<ptrdiff_t>(std::min(i, longer - kLanes));
        const ptrdiff_t row = IsTall ? along : across;
        const ptrdiff_t column = IsTall ? across : along;
        const float* source = static_cast<const float*>(job.source) + row + column * sourceStride;
        float* target = static_cast<float*>(job.target) + row * targetStride + column;
        Float4 block[kLanes];
        OCELLUS_UNROLL
        for (ptrdiff_t k = 0; k < 4; ++k) block[k] = load(source + k * sourceStride);
        transpose(block);
        OCELLUS_UNROLL
        for (ptrdiff_t k = 0; k < 4; ++k) store(target + k * targetStride, block[k]);
      }
    }
  }
}

/// Three planes to dense pixels, which is how every NCHW image enters. Needs four or more rows.
OCELLUS_KERNEL void interleaveThree(const MatrixCopy& job) {
  const ptrdiff_t stride = job.sourceColumnStride;
  for (size_t i = 0; i < job.rows; i += kLanes) {
    const size_t row = std::min(i, job.rows - kLanes);
    const float* source = static_cast<const float*>(job.source) + row;
    float* target = static_cast<float*>(job.target) + row * 3;
    Float4 block[kLanes] = {load(source), load(source + stride), load(source + 2 * stride), Float4{}};
    transpose(block);
    store(target, block[0]);
    store(target + 3, block[1]);
    store(target + 6, block[2]);
    storeUpTo(target + 9, block[3], 3);
  }
}

}  // namespace

void copyMatrix(const MatrixCopy& job) {
  const auto size = static_cast<ptrdiff_t>(job.elementSize);
  if (job.sourceColumnStride == 1 || job.columns == 1) {
    return copyRows({static_cast<const uint8_t*>(job.source), job.sourceRowStride * size,
                     static_cast<uint8_t*>(job.target), job.targetRowStride * size, job.rows},
                    job.columns * job.elementSize);
  }
  if (job.elementSize == sizeof(float)) {
    if (job.sourceColumnStride == 0 && job.columns >= kLanes) return fillFloats(job);
    if (job.sourceRowStride == 1 && job.rows >= kLanes) {
      if (job.columns >= kLanes)
        return job.rows >= job.columns ? transposeFloats<true>(job) : transposeFloats<false>(job);
      if (job.columns == 3 && job.targetRowStride == 3) return interleaveThree(job);
    }
  }
  copyElements(job);
}

void copyFloatRows(const float* source, size_t sourceStride, float* target, size_t targetStride, size_t rows,
                   size_t columns) {
  copyRows({reinterpret_cast<const uint8_t*>(source), static_cast<ptrdiff_t>(sourceStride * sizeof(float)),
            reinterpret_cast<uint8_t*>(target), static_cast<ptrdiff_t>(targetStride * sizeof(float)), rows},
           columns * sizeof(float));
}

void zeroFloatRows(float* target, size_t targetStride, size_t rows, size_t columns) {
  static constexpr float kZero = 0;
  copyMatrix({&kZero, 0, 0, target, static_cast<ptrdiff_t>(targetStride), rows, columns, sizeof(float)});
}

StridedCopy::StridedCopy(const Region& region, size_t elementSize) : region_(region), elementSize_(elementSize) {
  if (region.extent.contains(0)) return;
  Shape& extent = region_.extent;
  std::array strides{region.source.strides, region.target.strides};
  mergeAxes(extent, strides, 1);
  auto& [source, target] = strides;
  if (target.back() != 1) {
    extent.append(1);
    source.append(1);
    target.append(1);
  }
  if (extent.size() == 1) {
    extent = {1, extent[0]};
    source = {0, source[0]};
    target = {0, target[0]};
  }
  // An axis along which the source is contiguous becomes the rows, so that a transpose goes in blocks.
  const size_t rowAxis = extent.size() - 2;
  for (size_t axis = 0; axis < rowAxis && source.back() != 1; ++axis) {
    if (source[axis] != 1) continue;
    for (Dims* dims : {&extent, &source, &target}) std::swap((*dims)[axis], (*dims)[rowAxis]);
    break;
  }
  region_.source.strides = source;
  region_.target.strides = target;
  rows_ = static_cast<size_t>(elementCount(extent.slice(0, rowAxis + 1)));
}

void StridedCopy::run(const uint8_t* source, uint8_t* target, size_t firstRow, size_t lastRow) const {
  const auto& [input, extent, from, to] = region_;
  const auto size = static_cast<int64_t>(elementSize_);
  for (size_t row = firstRow; row < lastRow;) {
    const size_t rowAxis = extent.size() - 2;
    const auto height = static_cast<size_t>(extent[rowAxis]);
    const size_t rows = std::min(lastRow - row, height - row % height);
    copyMatrix({.source = source + (from.offset + offsetOfOrdinal(row, extent, from.strides, rowAxis + 1)) * size,
                .sourceRowStride = static_cast<ptrdiff_t>(from.strides[rowAxis]),
                .sourceColumnStride = static_cast<ptrdiff_t>(from.strides.back()),
                .target = target + (to.offset + offsetOfOrdinal(row, extent, to.strides, rowAxis + 1)) * size,
                .targetRowStride = static_cast<ptrdiff_t>(to.strides[rowAxis]),
                .rows = rows,
                .columns = static_cast<size_t>(extent.back()),
                .elementSize = elementSize_});
    row += rows;
  }
}

}  // namespace ocellus::kernels
