// How a matrix product is shared out among workgroups and their threads.
#pragma once

#include "base/arithmetic.h"

namespace ocellus::webgpu {

/// Every convolution and matrix product is `batches` products of [rows, depth] and [depth, columns].
/// The depth is `taps` runs of `channels`, each padded with zeros to whole fours.
struct Product {
  int64_t batches = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t taps = 1;
  int64_t channels = 1;
  /// The fours of depth in one step of a thread.
  int64_t span = 1;

  int64_t foursPerTap() const { return ceilDivide<int64_t>(channels, 4); }
  int64_t depthFours() const { return taps * foursPerTap(); }
  int64_t columnFours() const { return ceilDivide<int64_t>(columns, 4); }
};

/// A workgroup is `across` × `down` × `splits` threads. Each sums `rowsPerThread` rows by four columns
/// over its share of the depth. Only `rowsPerThread` shows in a shader's text.
struct Tiling {
  static constexpr int64_t kThreads = 128;
  /// The fours that a workgroup's shared memory holds: 8 kB.
  static constexpr int64_t kCapacity = 4 * kThreads;
  /// Up to this cost, a thread fetches its four parts of the left side at once.
  static constexpr double kCheap = 2;

  /// `leftCost` is the number of loads that an element of the left side takes.
  static Tiling choose(const Product& product, double leftCost);

  int64_t rowsPerThread;
  int64_t across;
  int64_t down;
  int64_t splits;
  /// The fours of each row of the left side that are in shared memory at a time.
  int64_t chunk;
  int64_t rowTiles;
  int64_t columnTiles;

  int64_t height() const { return down * rowsPerThread; }
};

}  // namespace ocellus::webgpu
