// The transforms of Winograd's F(m×m, 3×3), for m = 2 and 4. A tile of m×m outputs becomes (m+2)²
// independent products, one for each "point": 2.25 or 4 times less multiplication than 3×3 taps.
//
// With a stride of 2, the even pixels of a line meet two taps and the odd ones a single tap. Both
// "phases" go through F(4, 2), so one product sums them; the single tap has no part in the last of
// its five points. That is 1.78 times less multiplication.
#pragma once

#include "kernels/finish.h"

namespace ocellus::kernels {

struct WinogradInput {
  /// The top-left entry of the tile in a table of pixel pointers, where padding points at zeros.
  const float* const* pixels;
  size_t tableStride;
  size_t channels;
  /// Receives the channels, rounded up to four, of each point: of one phase after the other.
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
  /// If it is 2, the channels must be a multiple of four.
  size_t stride;
  /// `points` has a set of GEMM panels for each point, `phasesOf` it times `channels` deep. This makes those
  /// that start at `column`, from one of depth 9 * channels.
  void (*transformWeights)(const float* panel, size_t channels, size_t outputs, size_t column, float* points);
  void (*transformInput)(const WinogradInput&);
  void (*transformOutput)(const WinogradOutput&);

  /// The pixels along one side of a tile's input.
  size_t side() const { return (tile - 1) * stride + 3; }
  size_t points() const { return stride == 1 ? side() * side() : 25; }
  size_t phasesOf(size_t point) const { return stride == 1 ? 1 : (point / 5 < 4 ? 2 : 1) * (point % 5 < 4 ? 2 : 1); }
  /// Those of all the points.
  size_t phases() const { return side() * side(); }
};

extern const Winograd kWinograd2;
extern const Winograd kWinograd4;
extern const Winograd kStridedWinograd;

}  // namespace ocellus::kernels
