// Copies of slices whose places come from a table.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ocellus::kernels {

/// `count` indices of `length` numbers each. Number i must be in [-limits[i], limits[i]).
struct IndexList {
  const void* numbers;
  bool isInt64;
  size_t count;
  size_t length;
  const int64_t* limits;
  const int64_t* steps;
};

/// Writes each index's sum of numbers times steps. Gives the position of the first number that is out of
/// range, or SIZE_MAX.
size_t resolveIndices(const IndexList& list, uint32_t* offsets);

/// A matrix of slices, which follow each other in `packed`. In `data`, each lies at its place under the
/// strides plus its entry of `offsets`. Strides and offsets count elements.
struct IndexedCopy {
  uint8_t* data;
  size_t dataRowStride;
  size_t dataColumnStride;
  const uint32_t* offsets;
  size_t offsetRowStride;
  size_t offsetColumnStride;
  uint8_t* packed;
  size_t rows;
  size_t columns;
  size_t elementSize;
  size_t sliceLength;
};

void gatherSlices(const IndexedCopy& job);
/// These two go in order.
void scatterSlices(const IndexedCopy& job);
void addFloatSlices(const IndexedCopy& job);

}  // namespace ocellus::kernels
