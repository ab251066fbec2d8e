// The parts of a picture that a tensor can show, and the ways to turn them. Coordinates are
// continuous, with the origin at the top-left corner.
#pragma once

#include "image/matrix.h"
#include "image/picture.h"
#include "image/placement.h"

namespace ocellus::image {

/// Clockwise quarter turns, from 0 to 3, and then a flip from left to right.
struct Orientation {
  int turns = 0;
  bool mirrored = false;

  bool isUpright() const { return turns == 0 && !mirrored; }
  Orientation then(Orientation next) const;
  Size turn(Size size) const { return turns % 2 ? Size{size.height, size.width} : size; }
  /// From a picture of one size to the turned picture, stretched to another.
  Matrix matrix(Size from, Size to) const;
  /// The placement which, once it is turned, is this one.
  Placement undo(Placement placement) const;
};

/// The points that become the top-left, top-right, bottom-right and bottom-left corners of a crop.
using Quadrilateral = std::array<Point, 4>;

/// The rectangle is turned clockwise about its centre.
Quadrilateral cornersOf(Point topLeft, double width, double height, double degrees);

/// The mean lengths of opposite sides, in whole pixels.
Size sizeOf(const Quadrilateral& corners);

/// Throws INVALID_INPUT unless the quadrilateral is convex.
Matrix fromUnitSquare(const Quadrilateral& corners);

}  // namespace ocellus::image
