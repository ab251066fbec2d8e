#include "image/geometry.h"

#include <cmath>
#include <numbers>
#include <utility>

#include "base/arithmetic.h"
#include "base/error.h"

namespace ocellus::image {
namespace {

Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
double cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }
double length(Point a) { return std::sqrt(a.x * a.x + a.y * a.y); }

void reverse(AxisPlacement& axis) { axis.offset = axis.tensor - axis.resized - axis.offset; }

}  // namespace

Orientation Orientation::then(Orientation next) const {
  return {(turns + (mirrored ? 4 - next.turns : next.turns)) % 4, mirrored != next.mirrored};
}

Matrix Orientation::matrix(Size from, Size to) const {
  constexpr Matrix kTurnUnitSquare{0, -1, 1, 1, 0, 0, 0, 0, 1};
  Matrix unit = kIdentity;
  for (int i = 0; i < turns; ++i) unit = chain(unit, kTurnUnitSquare);
  if (mirrored) unit = chain(unit, scaleThenShift(-1, 1, 1, 0));
  Matrix result = chain(unit, scaleThenShift(to.width, to.height, 0, 0));
  // Dividing last keeps a scale of 1 exact.
  for (size_t row = 0; row < 2; ++row) {
    result[row * 3] /= from.width;
    result[row * 3 + 1] /= from.height;
  }
  return result;
}

Placement Orientation::undo(Placement placement) const {
  if (mirrored) reverse(placement.x);
  for (int i = 0; i < turns; ++i) {
    reverse(placement.x);
    std::swap(placement.x, placement.y);
  }
  return placement;
}

Quadrilateral cornersOf(Point topLeft, double width, double height, double degrees) {
  const double radians = degrees * std::numbers::pi / 180;
  const double sine = std::sin(radians);
  const double cosine = std::cos(radians);
  const Matrix aboutCentre{cosine, -sine, topLeft.x + width / 2, sine, cosine, topLeft.y + height / 2, 0, 0, 1};
  Quadrilateral corners{{{-width, -height}, {width, -height}, {width, height}, {-width, height}}};
  for (Point& corner : corners) corner = project(aboutCentre, {corner.x / 2, corner.y / 2});
  return corners;
}

Size sizeOf(const Quadrilateral& corners) {
  const auto meanOf = [](Point side, Point opposite) {
    return std::max<int64_t>(saturateToInteger((length(side) + length(opposite) + 1) / 2), 1);
  };
  const auto [a, b, c, d] = corners;
  return checkedSize(meanOf(b - a, c - d), meanOf(d - a, c - b), "a region");
}

Matrix fromUnitSquare(const Quadrilateral& corners) {
  const auto [a, b, c, d] = corners;
  const double area = cross(b - c, d - c);
  for (size_t i = 0; i < corners.size(); ++i) {
    const Point corner = corners[i];
    requireInput(cross(corners[(i + 3) % 4] - corner, corners[(i + 1) % 4] - corner) * area > 0,
                 "a region is singular or not convex; its corners must go around it in order");
  }
  // Zero for a parallelogram, whose map is affine.
  const Point excess = (a - b) - (d - c);
  const double g = cross(excess, d - c) / area;
  const double h = cross(b - c, excess) / area;
  return {b.x - a.x + g * b.x, d.x - a.x + h * d.x, a.x, b.y - a.y + g * b.y, d.y - a.y + h * d.y, a.y, g, h, 1};
}

}  // namespace ocellus::image
