// The transforms of Winograd's F(m×m, 3×3), for m = 2 and 4. A tile of m×m outputs becomes (m+2)²
// independent products, one for each "point": 2.25 or 4 times less multiplication than 3×3 taps.
#pragma once

#include "kernels/finish.h"

namespace ocellus::kernels {

struct WinogradInput {
  /// The top-left entry of the tile in a table of pixel pointers, where padding points at zeros.
  const float* const* pixels;
  size_t tableStride;
  size_t channels;
  /// Receives the channels, rounded up to four, of each point.
  float* points;
  size_t pointStride;
};

struct WinogradOutput {
  const float* points;
  size_t pointStride;
  /// At least four.
  size_t channels;
  float* output;
  size_t outputStride;
  /// Pixels from one row of the output to the next.
  size_t width;
  /// The part of the tile that is inside the output.
  size_t rows;
  size_t columns;
  Finish finish;
};

struct Winograd {
  size_t tile;
  /// From GEMM panels of depth 9 * channels to one set of panels of depth `channels` per point.
  void (*transformWeights)(const float* panels, size_t channels, size_t outputs, float* points);
  void (*transformInput)(const WinogradInput&);
  void (*transformOutput)(const WinogradOutput&);

  size_t points() const { return (tile + 2) * (tile + 2); }
};

extern const Winograd kWinograd2;
extern const Winograd kWinograd4;

}  // namespace ocellus::kernels
