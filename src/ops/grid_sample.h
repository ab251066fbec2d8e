// Sampling an image at points that are data.
#pragma once

#include "kernels/grid_geometry.h"
#include "ops/builder.h"

namespace ocellus::ops {

extern const Operator kGridSample;
extern const Operator kGridScatter;

/// The grid values that span an image.
enum class GridRange : uint8_t {
  /// -1 and 1 are the outer edges of the first and last pixels.
  Edges,
  /// -1 and 1 are their centres.
  Centres,
  /// 0 and 1 are their outer edges. The faces of a cube always have this range.
  UnitEdges,
};

struct GridOptions {
  GridFilter filter;
  GridBorder border;
  GridRange range;
};

/// An image [batch, (depth,) height, width, channels] and a grid [batch, ..., 2 or 3] of (x, y, z)
/// give [batch, ..., channels]. A cube is [batch, 6, height, width, channels], and a direction that
/// is zero or NaN gives zeros. Any other NaN in the grid counts as far before the first pixel.
ValueId gridSample(Builder& b, ValueId image, ValueId grid, const GridOptions& options);
/// The gradient of `gridSample` with respect to its image, given that of its result.
ValueId gridScatter(Builder& b, ValueId samples, ValueId grid, ValueId imageShape, const GridOptions& options);

/// For a call of either operator.
GridGeometry gridGeometry(const Call& call);

}  // namespace ocellus::ops
