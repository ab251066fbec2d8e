// Finding positions by their values.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ocellus::kernels {

/// `count` lines of `length` floats. The strides are within a line, and from one line to the next.
struct Lines {
  const float* data;
  size_t count;
  size_t lineStride;
  size_t length;
  size_t stride;
};

/// The position of the first largest or smallest in each line. NaN wins only by coming first.
void findExtremes(const Lines& lines, bool largest, int64_t* positions);

/// The keys of scratch memory that `findTop` needs.
size_t topScratchKeys(size_t length, size_t k);
/// Writes the positions of the best `k` of the values, best first and `positionStride` apart. NaN is the
/// largest, and of equals the earlier is better.
void findTop(const float* values, size_t length, size_t k, bool largest, int64_t* positions, size_t positionStride,
             int64_t* scratch);

/// Writes the positions of the bytes that are not zero, and gives their number. There is room for all.
size_t findNonZero(const uint8_t* bytes, size_t count, int64_t* positions);

}  // namespace ocellus::kernels
